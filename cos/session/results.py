"""Tools have run: take up the agent's orders, see which pages arrived, and name those that did not."""

from __future__ import annotations

from cos.delivery import gate
from cos.events import Pushed, Result, Results
from cos.model import Open, Raised, Waiting
from cos.session import audit, course
from cos.session.visit import Visit

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cos.session.orders import Call


def after_tools(visit: Visit, results: Results) -> None:
    visit.mark(announced=False)
    audit.calls_ended(visit, [result.call for result in results.results])
    loading = [
        r
        for r in results.results
        if r.command and ("anchor" in r.command or "COS_DELIVERY" in r.output)
    ]
    if len(loading) < len(results.results) and isinstance(visit.gate, Raised | Open | Waiting):
        visit.mark(rounds=0)
    for result in results.results:
        if "cos" in result.command and " show " in result.command:
            from cos.session.evidence import collect_lookups

            collect_lookups(visit, result.command)
    course.tell_state_changes(
        visit, visit.told + "".join(result.output for result in results.results if result.command)
    )
    course.watch_context(visit)
    if loading or gate.pending_of(visit.gate):
        _deliver(visit, results, loading)


def _deliver(visit: Visit, results: Results, loading: list[Result]) -> None:
    from cos.session import orders, proof, sending

    anchors = [(result, orders.calls(result.command, visit.event.cwd)) for result in loading]
    anchors = [
        (result, [call for call in calls if call.anchor_arguments()]) for result, calls in anchors
    ]
    if loading:
        visit.index.refresh()
    new = [found for result, calls in anchors for found in orders.new_orders(visit, result, calls)]
    for number, (key, order) in enumerate(new):
        sending.obey(
            visit, key, order.but(add=order.add or number > 0)
        )  # One message declares one task.
    pending, delivery = gate.pending_of(visit.gate), proof.pending_delivery(visit)
    if not (pending and delivery):
        return
    asked = [
        (result, call, _page(call, pending.pin, len(new)))
        for result, calls in anchors
        for call in calls
    ]
    asked = [(result, call, page) for result, call, page in asked if page in pending.missing]
    if not isinstance(visit.host.channel, Pushed):
        proof.settle(visit, [result.output for result in results.results])
        pending = gate.pending_of(visit.gate)
    if pending and asked and not new and sending.is_outdated(visit, delivery, pending.missing):
        sending.recut(visit, pending)
    elif isinstance(visit.host.channel, Pushed):
        sending.push(visit, sorted({page for _, _, page in asked}))
    elif pending:
        _judge_failures(
            visit, [(result, page) for result, call, page in asked if call.alone], bool(new)
        )
    if new or asked or (isinstance(visit.host.channel, Pushed) and len(delivery.pages) == 1):
        listed = "\n".join(result.output for result in loading) + "\n"
        sending.offer(
            visit, "cos: some rules have not reached you, and edits wait for them.", listed
        )


def _page(call: Call, pin: str, new: int) -> int:
    """The page of the pending delivery that a call asked for; 0 if it meant another delivery."""
    _, options = call.anchor_arguments() or ([], {})
    if (
        options.get("json_")
        or options.get("pin", pin) != pin
        or not (new == 1 or options.get("page"))
    ):
        return 0
    return int(options.get("page") or 1)


def _judge_failures(visit: Visit, asked: list[tuple[Result, int]], is_new: bool) -> None:
    """A page that was asked for properly and did not arrive was cut, or altered, by the host."""
    from cos.delivery.pages import FOOTER, HEADER
    from cos.session import proof, sending

    for result, page in asked:
        pending = gate.pending_of(visit.gate)
        if pending is None or page not in pending.missing:
            continue
        begun = f"{HEADER} {pending.pin} page {page} of" in result.output
        ended = f"{FOOTER} page {page} of" in result.output
        if (begun or "<persisted-output>" in result.output) and (
            not ended or " truncated" in result.output
        ):
            sending.shrink(visit, page)
            return
        if begun and not is_new:  # Asking again would give the same, for ever.
            visit.tell_user(
                f"the host altered page {page} of the rules, so this delivery is recorded as unverified"
            )
            proof.accept(visit, [page])
