"""The typer application: every command, grouped by job."""

import inspect
import io
import os
import re
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import wraps
from importlib.metadata import version
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from cos import arguments
from cos.cli import (
    adopt,
    anchor,
    authoring,
    away,
    check,
    claims,
    continuity,
    corpus,
    curating,
    insight,
    loop,
    options,
    route,
    setup,
    site,
    statusline,
    verify,
    waive,
)
from cos.model import UsageError

GROUPS: dict[str, list[Callable[..., int | None]]] = {
    "Set up": [setup.init, adopt.adopt, setup.install, setup.uninstall, setup.doctor],
    "Load rules": [anchor.anchor, route.route, corpus.index],
    "Look at the rules": [corpus.list_, corpus.show, corpus.why, corpus.impact, corpus.graph],
    "Keep the rules sound": [
        check.check,
        authoring.freeze,
        authoring.rename,
        authoring.propose,
        authoring.review,
    ],
    "Hold the work to the rules": [verify.verify, waive.waive],
    "Make the rules cheaper": [curating.replay, curating.curate, curating.move],
    "See what happened": [
        insight.status,
        insight.report,
        insight.export,
        insight.import_,
        insight.prune,
    ],
    "Long work": [continuity.state, continuity.transcript],
    "Many agents": [claims.claim, claims.release, claims.slot, site.site],
    "Unattended work": [away.away, away.back, loop.loop, loop.scaffold],
    "Called by hosts": [setup.hook, statusline.statusline],
}


def _version(asked: bool) -> None:
    if asked:
        print(f"cos {version('cos-anchor')}")
        raise typer.Exit


def _main(
    folder: Annotated[
        str, typer.Option("-C", metavar="DIR", help="Run as if started in DIR.")
    ] = ".",
    _: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Give a coding agent the rules its task needs, and prove that they arrived.

    Start with `cos install HOST`.
    """
    os.chdir(folder)


class _Command(TyperCommand):
    """A command that refuses empty arguments."""

    def invoke(self, ctx: Any) -> Any:
        for parameter in self.params:
            name = parameter.name or ""
            source = ctx.get_parameter_source(name)
            if source is None or source.name != "COMMANDLINE":
                continue
            given = ctx.params.get(name)
            values = given if isinstance(given, list | tuple) else [given]
            if any(arguments.is_wrongly_blank(name, value) for value in values):
                label = parameter.opts[0]
                if not label.startswith("-"):
                    label = "an argument"
                raise UsageError(f"{label} is empty", "is a shell variable unset? Nothing was done")
        return super().invoke(ctx)


def _registrable(command: Callable[..., int | None]) -> Callable[..., None]:
    """The command with its annotations resolved, and with its result as the exit status."""

    @wraps(command)
    def call(**arguments: Any) -> None:
        raise typer.Exit(command(**arguments) or 0)

    names = {**vars(options), "Option": typer.Option, "Argument": typer.Argument}
    signature = inspect.signature(command, locals=names, eval_str=True)
    call.__signature__ = signature  # type: ignore[attr-defined]
    call.__annotations__ = {
        name: parameter.annotation for name, parameter in signature.parameters.items()
    }
    del call.__wrapped__
    return call


def build(first_word: str = "") -> typer.Typer:
    """If the word names a command, only that one is built, so that it starts sooner."""
    app = typer.Typer(
        no_args_is_help=True,
        rich_markup_mode="markdown",
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_main)
    known = {}
    for group, commands in GROUPS.items():
        for command in commands:
            known[command.__name__.rstrip("_")] = (group, command)
    for name, (group, command) in known.items():
        if name == first_word or first_word not in known:
            app.command(name, cls=_Command, rich_help_panel=group)(_registrable(command))
    return app


def run(words: list[str]) -> int:
    if os.environ.get("_COS_COMPLETE") == "complete_bash":
        return _complete_for_bash(words)
    return _run(words)


def _complete_for_bash(words: list[str]) -> int:
    """bash splits an id at its colon, and puts a completion in the place of the last part alone."""
    up_to_the_cursor = int(os.environ["COMP_CWORD"]) + 1
    typed = os.environ["COMP_WORDS"].split("\n")[:up_to_the_cursor]
    joined = re.sub(r"\n:\n?", ":", "\n".join(typed))
    not_begun = up_to_the_cursor - len(typed)  # 1 if the cursor stands after a space.
    os.environ["COMP_WORDS"] = joined
    os.environ["COMP_CWORD"] = str(joined.count("\n") + not_begun)
    with redirect_stdout(io.StringIO()) as printed:
        status = _run(words)
    kept = joined.rpartition("\n")[2].rfind(":") + 1
    print("\n".join(line[kept:] for line in printed.getvalue().splitlines()))
    return status


def _run(words: list[str]) -> int:
    try:
        build(*words[:1])(words, prog_name="cos")
    except SystemExit as done:
        return done.code if isinstance(done.code, int) else 1
    return 0
