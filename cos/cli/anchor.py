"""`cos anchor`. It works without writing. The hook runs outside any sandbox, and moves the gate."""

from __future__ import annotations

import os

from cos import api, caller, hosts, project
from cos.delivery import plan, render
from cos.model import AnchorCall, CosError
from cos.routing import anchor_call
from cos.store import loads
from cos.store.agents import Agent, Who
from cos.store.index import Index
from cos.store.ledger import Ledger, LedgerError
from cos.terminal import print_json, say

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Annotated

    from typer import Option

    from cos.cli.options import AsJson, DryRun, Paths, Roots, Session, Topics, Unattended


def anchor(
    roots: Roots = None,
    *,
    intent: Annotated[str, Option(metavar="TEXT", help="What the user wants.")] = "",
    target: Annotated[
        str, Option(metavar="TEXT", help="What will be true when the work is done.")
    ] = "",
    topics: Topics = None,
    path: Paths = None,
    add: Annotated[
        bool, Option("--add", help="Add to the present task; its target and approval stay.")
    ] = False,
    none: Annotated[
        bool, Option("--none", help="No root applies; `always` and path rules still load.")
    ] = False,
    unattended: Unattended = False,
    page: Annotated[
        int, Option(metavar="N", help="Print this page of the delivery.", show_default=False)
    ] = 0,
    consumer: Annotated[
        str, Option(metavar="NAME", help="Who reads the rules; by default the host.")
    ] = "",
    session: Session = "",
    agent: Annotated[str, Option(hidden=True)] = "",
    pin: Annotated[str, Option(hidden=True)] = "",
    dry_run: DryRun = False,
    json_: AsJson = False,
) -> int:
    """Deliver the closure of some roots, and record it.

    Example: `cos anchor --topics "retries backoff" --intent "Retry mail" --target "It is retried"`
    """
    here = project.find()
    who, known = caller.identify(here, consumer, session, agent)
    index = caller.rules_of(here, who, known)
    is_paged = bool(who.consumer in hosts.NAMES or page or pin) and not (json_ or dry_run)
    if is_paged:
        from cos.cli import anchor_pages

        if (page or pin) and anchor_pages.print_stored(index, known, pin, page or 1, roots or []):
            return 0
    options = anchor_call.AnchorOptions(
        intent=intent,
        target=target,
        topics=topics,
        path=path,
        add=add,
        none=none,
        unattended=unattended or caller.is_unattended(known),
    )
    call, warnings = anchor_call.resolve(index, os.getcwd(), roots or [], options)
    for warning in warnings + api.unread_warnings(index):
        say(f"cos: {warning}")
    if known and known.is_unattended and not dry_run:
        _refuse_a_new_target(index, known, call)
    if is_paged and known:
        anchor_pages.print_for_the_hook(index, known, call, page or 1)
        return 0
    if is_paged:
        load = anchor_pages.print_without_hooks(index, who, call, pin, page or 1)
        if page < 2 and not pin:
            _record(index, load)
        return 0
    if known and known.is_unattended:
        call = call.but(task=call.task.but(unattended=True))
    return _print_whole(index, who, call, as_json=json_, dry_run=dry_run)


def _refuse_a_new_target(index: Index, agent: Agent, call: AnchorCall) -> None:
    from cos.cli.anchor_pages import launcher
    from cos.gate import anchoring, messages

    if kept := anchoring.kept_task(agent.gate, call, bool(agent.away), agent.is_unattended):
        raise CosError(messages.target_is_kept(kept, launcher(index)))


def _print_whole(index: Index, who: Who, call: AnchorCall, as_json: bool, dry_run: bool) -> int:
    load = plan.asked_for(plan.load(index, loads.new_key(), who, "anchor", call.task, {}), call)
    if not dry_run:
        _record(index, load)
    if as_json:
        print_json(render.closure_json(call.task, load.closure))
    else:
        print(render.whole(call.task, load.closure))
    return 1 if load.closure.problems else 0


def _record(index: Index, load: loads.Load) -> None:
    try:
        with Ledger(index.project) as ledger:
            loads.record(ledger, load, "none")
    except LedgerError as error:
        say(f"cos: nothing was recorded: {error}")
