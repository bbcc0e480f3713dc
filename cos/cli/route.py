"""`cos route`."""

from __future__ import annotations

import os

from cos import caller, project
from cos.delivery import roots as typed
from cos.delivery.closure import closure
from cos.model import Task, UsageError, count
from cos.routing.suggestion import suggest
from cos.store.index import Index
from cos.terminal import print_json, say

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Annotated

    from typer import Argument, Option

    from cos.cli.options import AsJson, Paths, Unattended


def route(
    intent: Annotated[
        list[str] | None, Argument(metavar="INTENT", help="The task, in plain words.")
    ] = None,
    *,
    path: Paths = None,
    budget: Annotated[
        int,
        Option(metavar="BYTES", help="The most that the closure may hold.", show_default="28000"),
    ] = 0,
    unattended: Unattended = False,
    json_: AsJson = False,
) -> int:
    """Suggest independent roots for an intent, whose closure fits a budget.

    Example: `cos route "retry failed mail jobs" --path src/jobs/mail.py`
    """
    if (intent is None and path is None) or budget < 0:
        raise UsageError(
            "route needs an intent, and a budget above 0", 'try: cos route "what you want to do"'
        )
    index = Index(project.find())
    paths = tuple(typed.project_paths(index, path or (), os.getcwd()))
    task = Task(
        " ".join(intent or ()), paths=paths, unattended=unattended or caller.is_unattended()
    )
    budget = budget or index.settings.route_budget
    roots = suggest(index, task, budget)
    found = closure(index, task.but(roots=tuple(root.id for root in roots)))
    if found.size > budget:
        say(
            f"cos: the `always` and path rules alone take {found.size:,} bytes, which is over the budget"
        )
    if json_:
        print_json(
            {
                "roots": [r.fields() for r in roots],
                "rules": [rule.id for rule in found.rules],
                "bytes": found.size,
            }
        )
    elif roots:
        width = max(len(root.id) for root in roots)
        print(
            "\n".join(
                f"{root.score:.2f}  {root.id:{width}}  +{root.bytes:>6,} B  {root.why}"
                for root in roots
            )
        )
        print(f"{count(len(found.rules), 'rule')}, {found.size:,} of {budget:,} bytes")
    else:
        print("No rule fits this intent. `cos list --files` shows what there is.")
    return 0
