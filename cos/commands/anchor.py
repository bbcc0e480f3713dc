"""`cos anchor`. It works without writing: the hook, which runs outside any sandbox, moves the gate."""

from __future__ import annotations

import os

from cos import caller, hosts, project
from cos.delivery import plan, render
from cos.delivery import roots as typed
from cos.model import Order, Task, UsageError, some
from cos.store import loads
from cos.store.index import Index
from cos.store.ledger import Ledger, LedgerError
from cos.terminal import print_json, say

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Annotated, Any

    from typer import Option

    from cos.cli.options import AsJson, DryRun, Paths, Roots, Session, Unattended
    from cos.model import Delivery


def anchor(
    roots: Roots = None,
    *,
    intent: Annotated[str, Option(metavar="TEXT", help="What the user wants.")] = "",
    target: Annotated[
        str, Option(metavar="TEXT", help="What will be true when the work is done.")
    ] = "",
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

    Example: `cos anchor net:retry --intent "Retry mail" --target "Mail is retried" --path src/mail.py`
    """
    from cos.commands import paging

    index = Index(project.find())
    who, state = caller.identify(index.project, consumer, session, agent)
    if (
        (page or pin)
        and not (json_ or dry_run)
        and paging.print_stored(index, state, pin, page or 1, roots or [])
    ):
        return 0
    order = order_from(
        index,
        os.getcwd(),
        roots,
        intent=intent,
        target=target,
        path=path,
        add=add,
        none=none,
        unattended=unattended,
    )
    _warn_of_unread_files(index)
    if len(order.task.paths) < len(path or ()):
        say("cos: a --path lies outside the project, where no rule governs")
    if (who.consumer in hosts.NAMES or page) and not (json_ or dry_run):
        load, delivery = paging.print_new(index, who, state, order, pin, page or 1)
        if page < 2 and not pin:
            _record(index, load, delivery)
        return 0
    task = order.task.but(unattended=order.task.unattended or bool(state and state.is_alone))
    load = plan.ordered(index, loads.new_key(), who, order, task, {})
    found = load.closure
    if not dry_run:
        _record(index, load)
    if json_:
        print_json(render.closure_json(order.task, found))
    else:
        print(render.whole(order.task, found))
    return int(bool(found.problems))


def order_from(index: Index, cwd: str, roots: list[str] | None = None, **options: Any) -> Order:
    """The command's arguments, resolved. The hook calls this too, for a command whose output it did not see."""
    intent, target = (_stated(options.get(name, "")) for name in ("intent", "target"))
    paths = typed.project_paths(index, options.get("path") or (), cwd)
    if roots and options.get("none"):
        raise UsageError(
            "--none says that no root applies, but roots are given", "leave out one or the other"
        )
    if not (roots or intent or options.get("path") or options.get("none") or options.get("add")):
        raise UsageError(
            "nothing to anchor on",
            "give a root (`cos list` shows them), --intent, --path or --none",
        )
    unattended = bool(options.get("unattended")) or caller.is_unattended()
    task = Task(
        intent, target, tuple(typed.resolve(index, roots or ())), tuple(paths), (), unattended
    )
    if roots or not intent or options.get("none"):
        asked = tuple(root for root in map(typed.bare, roots or ()) if root in task.roots)
        return Order(task, bool(options.get("add")), asked=asked)
    from cos.routing.suggestion import suggest

    routed = tuple(root.id for root in suggest(index, task, index.settings.route_budget))
    if not routed:
        say("cos: no root fits this intent, so only `always` and path rules load")
    return Order(task.but(roots=routed), bool(options.get("add")), routed=True)


def _stated(text: str) -> str:
    """Credentials are masked here, so that they reach neither the ledger nor any output."""
    if not text:
        return ""
    from cos.masking import masked

    return " ".join(masked(text).split())


def _record(index: Index, load: loads.Load, delivery: Delivery | None = None) -> None:
    from cos.store import agents

    try:
        with Ledger(index.project) as ledger:
            loads.record(ledger, load, "none")
            if delivery:
                agents.save_delivery(ledger, load.who, delivery)
    except LedgerError as error:
        if delivery is None:  # Otherwise the hook records it.
            say(f"cos: nothing was recorded: {error}")


def _warn_of_unread_files(index: Index) -> None:
    """They stop no closure, but may hold rules that it should have had."""
    if unread := index.unread_files() + [fields["file"] for fields in index.note("walk") or ()]:
        say(f"cos: not read: {some(unread)}; `cos check` says why")
