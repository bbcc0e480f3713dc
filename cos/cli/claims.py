"""Commands for many agents in one repository."""

import os
from typing import Annotated

from typer import Argument, Option

from cos import caller, project
from cos.cli.options import AsJson, Session, rule_ids
from cos.delivery import roots
from cos.model import UsageError
from cos.sandbox import relay
from cos.store.index import Index


def _errand(name: str, session: str, as_json: bool, **arguments: object) -> None:
    index = Index(project.find())
    relay.run(name, index, caller.identify(index.project, session=session), as_json, arguments)


def in_project(path: str) -> str:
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
        float | None, Option(max=100_000, metavar="N", help="The lease.", show_default="30")
    ] = None,
    session: Session = "",
    json_: AsJson = False,
) -> None:
    """Become the one owner of some paths. Other agents' edits there are denied.

    Example: `cos claim 'src/billing/**'`
    """
    if minutes is not None and not minutes > 0:
        raise UsageError("--minutes has to be more than 0", "`cos release` ends a claim")
    _errand("claim", session, json_, typed=what, cwd=os.getcwd(), minutes=minutes or 0)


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
        _errand("slot", session, json_, path=in_project(path), note=note)
