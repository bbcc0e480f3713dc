"""`cos anchor`."""

from __future__ import annotations

import os

from cos import project
from cos.model import Task, UsageError
from cos.preflight import render
from cos.preflight import roots as typed
from cos.preflight.closure import closure
from cos.store import loads
from cos.store.index import Index
from cos.store.ledger import Ledger, LedgerError
from cos.terminal import print_json, say

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Annotated

    from typer import Option

    from cos.commands.options import AsJson, DryRun, Paths, Roots, Session, Unattended


def anchor(
    roots: Roots = None,
    *,
    intent: Annotated[str, Option(metavar="TEXT", help="What the user wants.")] = "",
    target: Annotated[str, Option(metavar="TEXT", help="What will be true when the work is done.")] = "",
    path: Paths = None,
    none: Annotated[bool, Option("--none", help="No root applies; `always` and path rules still load.")] = False,
    unattended: Unattended = False,
    consumer: Annotated[str, Option(metavar="NAME", help="Who reads the rules; by default the host.")] = "",
    session: Session = "",
    dry_run: DryRun = False,
    json_: AsJson = False,
) -> int:
    """Deliver the closure of some roots, and record it."""
    if not (roots or path or none):
        raise UsageError("nothing to anchor on", "give a root, --path or --none")
    index = Index(project.find())
    unattended = unattended or os.environ.get("COS_MODE") == "unattended"
    paths = typed.project_paths(index, path or (), os.getcwd())
    task = Task(intent, target, tuple(typed.resolve(index, roots or ())), tuple(paths), (), unattended)
    found = closure(index, task)
    if not dry_run:
        who = loads.Who(consumer or "manual", session or "manual", session or "manual")
        try:
            with Ledger(index.project) as ledger:
                loads.record(
                    ledger,
                    loads.Load(os.urandom(6).hex(), who, "anchor", task, found, found.rules, found.roots),
                    "none",
                )
        except LedgerError as error:
            say(f"cos: nothing was recorded: {error}")
    if json_:
        print_json(render.closure_json(task, found))
    else:
        print(render.whole(task, found))
    return int(bool(found.problems))
