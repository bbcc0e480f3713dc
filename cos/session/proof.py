"""Learning what the model has really seen, and what it has lost since."""

from __future__ import annotations

from cos.delivery import gate
from cos.model import Delivery, Pending
from cos.session.visit import Visit
from cos.store import agents

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection


def pending_delivery(visit: Visit) -> Delivery | None:
    pending = gate.pending_of(visit.gate)
    if pending and (visit.delivery is None or visit.delivery.pin != pending.pin):
        visit.delivery = agents.delivery(visit.ledger, pending.pin)
    return visit.delivery if pending else None


def owed_notes(visit: Visit) -> tuple[tuple[str, str], ...]:
    pending, delivery = gate.pending_of(visit.gate), pending_delivery(visit)
    return delivery.owed_notes(pending.missing) if pending and delivery else ()


def settle(visit: Visit, seen: list[str]) -> None:
    """A page has arrived once every rule on it stands, whole, in what the model was sent."""
    pending, delivery = gate.pending_of(visit.gate), pending_delivery(visit)
    if not (pending and delivery):
        return
    text = "\n".join(seen)

    def has_arrived(number: int) -> bool:
        page = delivery.pages[number - 1]
        return all(page.text[chunk.start : chunk.end] in text for chunk in page.chunks)

    _arrived(visit, pending, delivery, list(filter(has_arrived, pending.missing)))


def accept(visit: Visit, numbers: Collection[int]) -> None:
    """Where no proof can be had, pages count as delivered and the load is recorded as unverified."""
    pending, delivery = gate.pending_of(visit.gate), pending_delivery(visit)
    if pending and delivery:
        _arrived(visit, pending.but(proven=False), delivery, numbers)


def _arrived(visit: Visit, pending: Pending, delivery: Delivery, numbers: Collection[int]) -> None:
    from cos.store import loads

    if not numbers:
        return
    missing = tuple(number for number in pending.missing if number not in numbers)
    partial = {chunk.name for number in missing for chunk in delivery.pages[number - 1].chunks}
    chunks = (chunk for number in numbers for chunk in delivery.pages[number - 1].chunks)
    whole = {
        chunk.name: [chunk.hash, visit.event.turn]
        for chunk in chunks
        if chunk.hash and chunk.name not in partial
    }
    visit.hold(visit.held | whole)
    pushed = tuple(number for number in pending.pushed if number in missing)
    visit.change(gate=gate.progressed(visit.gate, pending.but(missing=missing, pushed=pushed)))
    if not missing:
        visit.later(
            loads.prove,
            pending.pin.partition(".")[0],
            "verified" if pending.proven else "unverified",
        )


def witness(visit: Visit) -> int:
    """Look in the host's own record for the pages that the hook has pushed. Returns one that was cut, or 0."""
    from cos.delivery.pages import HEADER

    pending = gate.pending_of(visit.gate)
    assert pending
    seen = [
        text for text in visit.host.witnessed(visit.event, pending.offset) if pending.pin in text
    ]
    settle(visit, seen)
    still = gate.pending_of(visit.gate)
    begun = (
        n
        for n in (still.pushed if still else ())
        if f"{HEADER} {pending.pin} page {n} of" in "".join(seen)
    )
    return next(begun, 0)


def check_approval(visit: Visit) -> None:
    """A prompt that the agent scheduled for itself approves nothing. Only the transcript tells, and it lags."""
    if turn := visit.agent.marks.approved_in:
        visit.mark(approved_in="")
        if visit.host.was_scheduled(visit.event, turn):
            visit.change(gate=gate.unapproved(visit.gate))


def notice_rewind(visit: Visit) -> bool:
    """At a prompt's first edit, drop the rules whose turn is no longer an ancestor. Returns whether any went."""
    marks, turn = visit.agent.marks, visit.event.turn
    if marks.checked == turn:
        return False
    turns = {arrived for _, arrived in visit.held.values()} - {"", turn}
    kept, landmark = (
        visit.host.surviving(visit.event, turns, marks.landmark)
        if turns
        else (turns, marks.landmark)
    )
    visit.mark(checked=turn, landmark=landmark)
    if kept != turns:
        visit.hold(
            {rule: entry for rule, entry in visit.held.items() if entry[1] not in turns - kept}
        )
    return kept != turns
