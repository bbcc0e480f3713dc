"""Commands for many agents in one repository."""

import os
import time
from typing import Annotated, Any

from typer import Argument, Option

from cos import caller, project
from cos.cli.options import AsJson, OneSession, Session, rule_ids
from cos.delivery import roots
from cos.model import UsageError, some
from cos.sandbox import relay
from cos.store.index import Index
from cos.terminal import CONTROLS, ago, print_json, print_table, say

_TABLES = {
    "agents": ("consumer", "agent", "state", "mode", "target"),
    "claims": ("session", "pattern", "lease", "target"),
    "slots": ("id", "path", "from", "to", "note"),
    "blocked": ("session", "path", "by"),
}


def _errand(name: str, session: str, as_json: bool, **arguments: object) -> None:
    index = Index(project.find())
    relay.run(name, index, caller.identify(index.project, session=session), as_json, arguments)


def _in_project(path: str) -> str:
    found = roots.project_paths(Index(project.find(), thorough=False), [path], os.getcwd())
    if not found:
        raise UsageError(f"{path} is outside the project")
    return found[0]


def claim(
    what: Annotated[
        list[str],
        Argument(
            metavar="GLOB-OR-ID...",
            help="An id claims the paths that it and its children govern.",
            autocompletion=rule_ids,
        ),
    ],
    minutes: Annotated[
        float, Option(min=0, max=100_000, metavar="N", help="The lease.", show_default="30")
    ] = 0,
    session: Session = "",
    json_: AsJson = False,
) -> None:
    """Become the one owner of some paths. Other agents' edits there are denied.

    Example: `cos claim 'src/billing/**'`
    """
    _errand("claim", session, json_, typed=what, cwd=os.getcwd(), minutes=minutes)


def release(
    what: Annotated[
        list[str] | None, Argument(metavar="GLOB-OR-ID", help="By default all.")
    ] = None,
    session: Session = "",
    json_: AsJson = False,
) -> None:
    """Give up claims."""
    _errand("release", session, json_, typed=what or [])


def slot(
    path: Annotated[
        str, Argument(metavar="PATH", help="A path that another agent owns, or will.")
    ] = "",
    note: Annotated[str, Argument(metavar="NOTE", help="What you need changed, and why.")] = "",
    close: Annotated[
        int | None, Option(min=1, max=999_999_999, metavar="N", help="Close this slot instead.")
    ] = None,
    session: Session = "",
    json_: AsJson = False,
) -> None:
    """Leave a note for the owner of a path, or close one.

    Example: `cos slot src/billing/tax.py "I need a rate for Norway"`
    """
    if bool(path) == bool(close):
        raise UsageError("give a path and a note, or --close N")
    if close:
        _errand("slot --close", session, json_, number=close)
    else:
        _errand("slot", session, json_, path=_in_project(path), note=note)


def site(
    path: Annotated[
        str, Argument(metavar="PATH", help="Also show who last changed it, under which rules.")
    ] = "",
    session: OneSession = "",
    json_: AsJson = False,
) -> None:
    """Show the board: agents and their targets, claims, open slots, and who is blocked."""
    from cos.insight.site import board

    found = board(Index(project.find()), session, path and _in_project(path))
    if json_:
        print_json(found)
        return
    _print_board(found)
    if found["last_change"]:
        _print_last_change(found["last_change"])
    elif path:
        print(f"No session is known to have changed {path}.")
    elif not any(found.values()):
        say("Nobody is here.")


def _print_board(board: dict[str, Any]) -> None:
    for one in board["claims"]:
        minutes_left = max(0, one["expires"] - time.time()) / 60
        one["lease"] = f"{minutes_left:.0f} min"
    for agent in board["agents"]:
        # With nothing to choose there is no target, and the prompt stands for it.
        agent["target"] = agent["target"] or agent["intent"]
    for name, columns in _TABLES.items():
        rows = []
        for row in board[name]:
            rows.append([row[column] or "" for column in columns])
        if rows:
            print_table(name.capitalize(), columns, rows)


def _print_last_change(last: dict[str, Any]) -> None:
    author = f"{last['consumer']} session {last['session']}"
    print(f"{last['path']} was last changed {ago(last['at'])} by {author} ({last['kind']}).")
    if last["intent"]:
        print(f"Intent: {last['intent'].translate(CONTROLS)}")
    print(f"Target: {last['target'].translate(CONTROLS) or 'none'}")
    print(f"Rules: {some(last['rules'], 40) or 'none'}")
