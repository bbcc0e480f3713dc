"""Commands that set up a project and its hosts."""

import shutil
from typing import Annotated

from typer import Argument, Option, confirm

from cos import project
from cos.cli.options import AsJson
from cos.setup import install as installer
from cos.setup.places import PROGRAMS, HostName, Scope
from cos.terminal import can_ask, print_json, print_table, say

Host = Annotated[HostName, Argument(metavar="HOST", case_sensitive=False, help=", ".join(HostName))]
Where = Annotated[
    Scope,
    Option(case_sensitive=False, help="project: you, here. team: committed. user: everywhere."),
]


def init(json_: AsJson = False) -> None:
    """Write cos.toml and a starter corpus, and offer the hooks."""
    from cos.setup.init import initialise

    written = initialise(project.find())
    if json_:
        print_json({"written": written})
    say(
        "\n".join(f"Wrote {name}" for name in written)
        or "This project has its cos.toml and its rules already."
    )
    for host in HostName:
        interactive = can_ask() and not json_
        if (
            interactive
            and shutil.which(PROGRAMS[host])
            and confirm(f"Install the hooks for {host}?", default=True)
        ):
            install(host)
    say(
        f"`cos install HOST` raises the gate in {', '.join(HostName)}; `cos doctor` shows where it is up."
    )


def install(host: Host, scope: Where = Scope.project, json_: AsJson = False) -> None:
    """Add the cos hooks to a host's settings. Everything else in them stays.

    Example: `cos install claude-code --scope team`
    """
    _show(installer.install(project.find(), host, scope), "The hooks were in place already.", json_)


def uninstall(host: Host, scope: Where = Scope.project, json_: AsJson = False) -> None:
    """Take the cos hooks out of a host's settings."""
    _show(
        installer.uninstall(project.find(), host, scope),
        "There were no cos hooks to remove.",
        json_,
    )


def _show(outcome: installer.Outcome, unchanged: str, as_json: bool) -> None:
    if as_json:
        print_json(vars(outcome))
    else:
        say(
            "\n".join(
                [*([f"Changed {path}" for path in outcome.changed] or [unchanged]), *outcome.advice]
            )
        )


def doctor(json_: AsJson = False) -> int:
    """Tell, for each host, whether the hooks are configured, trusted and firing. Exits 1 on a fault."""
    from cos.setup.doctor import examine

    findings = examine(project.find())
    if json_:
        print_json({"findings": [vars(finding) for finding in findings]})
    else:
        print_table(
            "",
            ("", "check", "result", "detail", "fix"),
            [list(vars(one).values()) for one in findings],
        )
    return int(any(finding.result == "no" for finding in findings))


def hook(host: Annotated[str, Argument(help="claude-code, codex or pi.")]) -> int:
    """Answer one hook event from standard input. Always exits 0."""
    from cos.hook.boundary import run

    return run([host])
