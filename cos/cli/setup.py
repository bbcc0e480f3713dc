"""Commands that set up a project and its hosts."""

import shutil
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, confirm

from cos import hosts, project
from cos.cli.options import AsJson
from cos.hosts.installing.places import Scope
from cos.model import UsageError
from cos.terminal import can_ask, print_json, print_table, say

if TYPE_CHECKING:
    from cos.hosts.installing.base import Outcome

    HostName = str
else:
    # typer takes choices as an enum. Its members are strings, which is all that mypy needs to know.
    HostName = StrEnum("HostName", {name: name for name in hosts.NAMES})

_HOSTS = ", ".join(hosts.NAMES)
Host = Annotated[HostName, Argument(metavar="HOST", case_sensitive=False, help=_HOSTS)]
HostOrNone = Annotated[
    HostName | None, Argument(metavar="[HOST]", case_sensitive=False, help=_HOSTS)
]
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
    for name in written:
        say(f"Wrote {name}")
    if not written:
        say("This project has its cos.toml and its rules already.")
    if can_ask() and not json_:
        _offer_hooks(Scope.project)
    say(f"`cos install HOST` raises the gate in {_HOSTS}; `cos doctor` shows where it is up.")


def _on_this_machine() -> list[str]:
    return [name for name in hosts.NAMES if shutil.which(hosts.named(name).program)]


def _offer_hooks(scope: Scope) -> None:
    for name in _on_this_machine():
        if confirm(f"Install the hooks for {name}?", default=True):
            install(name, scope)


def install(host: HostOrNone = None, scope: Where = Scope.project, json_: AsJson = False) -> None:
    """Add the cos hooks to a host's settings. Everything else in them stays.

    With no HOST, it offers those that it finds on your PATH.

    Example: `cos install claude-code --scope team`
    """
    from cos.setup import install as installing

    if host is None:
        found = _on_this_machine()
        if not found:
            raise UsageError("no host's client is on your PATH", f"name one of {_HOSTS}")
        if json_ or not can_ask():
            commands = ", ".join(f"`cos install {name}`" for name in found)
            raise UsageError("name a host", f"for those on your PATH, run {commands}")
        _offer_hooks(scope)
        return
    outcome = installing.install(project.find(), host, scope)
    _show(outcome, "The hooks were in place already.", json_)


def uninstall(host: Host, scope: Where = Scope.project, json_: AsJson = False) -> None:
    """Take the cos hooks out of a host's settings."""
    from cos.setup import install as installing

    outcome = installing.uninstall(project.find(), host, scope)
    _show(outcome, "No cos hooks were removed.", json_)


def _show(outcome: "Outcome", unchanged: str, as_json: bool) -> None:
    if as_json:
        print_json(vars(outcome))
        return
    for path in outcome.changed:
        say(f"Changed {path}")
    if not outcome.changed:
        say(unchanged)
    for line in outcome.advice:
        say(line)


def doctor(json_: AsJson = False) -> int:
    """Tell, for each host, whether the hooks are configured, trusted and firing.

    Exits 1 on a fault.
    """
    from cos.setup.doctor import examine

    findings = [vars(finding) for finding in examine(project.find())]
    if json_:
        print_json({"findings": findings})
    else:
        rows = [list(finding.values()) for finding in findings]
        print_table("", ("", "check", "result", "detail", "fix"), rows)
    return int(any(finding["result"] == "no" for finding in findings))


def hook(host: Annotated[str, Argument(help=f"One of {_HOSTS}.")]) -> int:
    """Answer one hook event from standard input. Always exits 0."""
    from cos.hook.boundary import run

    return run([host])
