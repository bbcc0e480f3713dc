"""`cos route`."""

from __future__ import annotations

from cos import api, caller
from cos.model import UsageError, count
from cos.store import audiences
from cos.terminal import print_json, say

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Annotated

    from typer import Argument, Option

    from cos.cli.options import AsJson, Paths, Topics, Unattended


def route(
    intent: Annotated[
        list[str] | None, Argument(metavar="INTENT", help="The task, in plain words.")
    ] = None,
    *,
    topics: Topics = None,
    path: Paths = None,
    budget: Annotated[
        int,
        Option(metavar="BYTES", help="The most that the closure may hold.", show_default="28000"),
    ] = 0,
    unattended: Unattended = False,
    json_: AsJson = False,
) -> int:
    """Suggest independent roots for an intent, whose closure fits a budget.

    Example: `cos route "retry failed mail jobs" --topics "retries backoff" --path src/jobs/mail.py`
    """
    if (intent is None and topics is None and path is None) or budget < 0:
        raise UsageError(
            "route needs an intent or --topics, and a budget above 0",
            'try: cos route "what you want to do"',
        )
    found = api.for_commands(audiences.of_consumer(caller.consumer())).route(
        " ".join(intent or ()),
        topics=topics or (),
        paths=path or (),
        budget=budget or None,
        unattended=unattended or caller.is_unattended(),
    )
    for warning in found.warnings:
        say(f"cos: {warning}")
    if json_:
        roots = [root.fields() for root in found.roots]
        rules = [rule.id for rule in found.closure.rules]
        print_json({"roots": roots, "rules": rules, "bytes": found.closure.size})
    elif found.roots:
        _print_roots(found)
    else:
        print("No rule fits this intent. `cos list --files` shows what there is.")
    return 0


def _print_roots(found: api.Route) -> None:
    width = max(len(root.id) for root in found.roots)
    for root in found.roots:
        print(f"{root.score:.2f}  {root.id:{width}}  +{root.bytes:>6,} B  {root.why}")
    rules = count(len(found.closure.rules), "rule")
    print(f"{rules}, {found.closure.size:,} of {found.budget:,} bytes")
