"""Deciding on a delivery: which rules it holds, and what becomes of the one before."""

from __future__ import annotations

from cos.gate import tasks
from cos.gate.outcome import (
    AmendLoad,
    LoadRequest,
    Outcome,
    RecordLoad,
    SaveDelivery,
    SupersedeLoad,
)
from cos.gate.state import (
    Approval,
    Awaited,
    Granted,
    Joined,
    Pending,
    State,
)
from cos.model import Delivery, Notes, Task

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cos.gate.facts import Facts
    from cos.model import LoadKind


def pending_delivery(outcome: Outcome, facts: Facts) -> Delivery | None:
    pending = outcome.state.pending
    if pending is None:
        return None
    for effect in reversed(outcome.effects):
        if isinstance(effect, SaveDelivery) and effect.delivery.id == pending.id:
            return effect.delivery  # It was planned in this very step.
    return facts.delivery(pending.id)


def under_way(outcome: Outcome, facts: Facts) -> tuple[Outcome, Pending, Delivery]:
    """The pending delivery. If its pages are no longer stored, they are planned again."""
    if pending_delivery(outcome, facts) is None:
        outcome = cut_anew(outcome, facts)
    delivery = pending_delivery(outcome, facts)
    assert outcome.state.pending and delivery
    return outcome, outcome.state.pending, delivery


def rules_on_their_way(outcome: Outcome, facts: Facts) -> tuple[Outcome, dict[str, str]]:
    """The id of each rule on the missing pages, with its hash."""
    if outcome.state.pending is None:
        return outcome, {}
    outcome, pending, delivery = under_way(outcome, facts)
    return outcome, {chunk.name: chunk.hash for chunk in delivery.chunks(pending.missing)}


def owed_notes(outcome: Outcome, facts: Facts) -> Notes:
    pending = outcome.state.pending
    delivery = pending_delivery(outcome, facts)
    if pending and delivery:
        return delivery.owed_notes(pending.missing)
    return ()


def send(outcome: Outcome, facts: Facts, kind: LoadKind, notes: Notes = ()) -> Outcome:
    """A delivery that cos starts by itself. With no task, it holds the `always` rules."""
    notes = tuple(dict(owed_notes(outcome, facts) + notes).items())
    outcome = supersede(outcome, facts)
    request = _request(outcome.state, facts, facts.new_key(), kind, notes)
    delivery = facts.plan(request)
    if outcome.state.declared_task or delivery.has_rules():
        outcome = outcome.plus(RecordLoad(request))
    elif not notes:
        return outcome
    return begin(outcome, delivery)


def add(
    outcome: Outcome,
    facts: Facts,
    kind: LoadKind,
    task: Task,
    page_size: int,
    lacking: tuple[str, ...] = (),
) -> Outcome:
    """The rules of `task` that are neither held nor on their way, behind those that are."""
    request = _request(outcome.state, facts, facts.new_key(), kind, ())
    task = task.but(
        intent=request.task.intent, target=request.task.target, unattended=request.task.unattended
    )
    request = request.but(task=task, page_size=page_size, lacking=lacking)
    outcome, request = behind_what_is_pending(outcome, facts, request)
    delivery = facts.plan(request)
    if not any(chunk.hash for chunk in delivery.chunks(_new_pages(request, delivery))):
        return outcome
    return join(outcome, request, delivery)


def behind_what_is_pending(
    outcome: Outcome, facts: Facts, request: LoadRequest
) -> tuple[Outcome, LoadRequest]:
    outcome, coming = rules_on_their_way(outcome, facts)
    former = pending_delivery(outcome, facts)
    return outcome, request.but(held=request.held | coming, joins=former)


def _new_pages(request: LoadRequest, delivery: Delivery) -> tuple[int, ...]:
    first = len(request.joins.pages) + 1 if request.joins else 1
    return tuple(range(first, len(delivery.pages) + 1))


def join(outcome: Outcome, request: LoadRequest, delivery: Delivery) -> Outcome:
    numbers = _new_pages(request, delivery)
    if pending := outcome.state.pending:
        joined = (*pending.joined, Joined(request.id, numbers[0]))
        pending = pending.but(missing=pending.missing + numbers, joined=joined)
    else:
        pending = Pending(delivery.id, numbers)
    if request.kind == "ahead":
        pending = pending.but(ahead=pending.ahead + numbers)
    return outcome.having(pending=pending).plus(RecordLoad(request), SaveDelivery(delivery))


def cut_anew(outcome: Outcome, facts: Facts) -> Outcome:
    """New pages for what has not arrived, since they must be smaller or have changed."""
    state = outcome.state
    assert state.pending
    key, _, cuts = state.pending.id.partition(".")
    delivery_id = f"{key}.{int(cuts or 0) + 1}"
    kind: LoadKind = "add" if state.task else "start"
    request = _request(state, facts, delivery_id, kind, owed_notes(outcome, facts))
    later_loads = [other for other in state.pending.open_loads() if other != key]
    outcome = _give_up(outcome, facts, later_loads).plus(AmendLoad(request))
    return begin(outcome, facts.plan(request), state.pending.is_proven)


def _request(
    state: State, facts: Facts, delivery_id: str, kind: LoadKind, notes: Notes
) -> LoadRequest:
    held = state.held_or_expected()
    if state.awaits_parts and (parts := facts.parts(state.expected_rules())):
        held |= {chunk.name: chunk.hash for page in parts.pages for chunk in page.chunks}
    approval: Approval = Granted()
    if state.awaits_reply and facts.asks():
        approval = Awaited(facts.turn)
    return LoadRequest(
        id=delivery_id,
        kind=kind,
        task=tasks.in_mode(state.task or Task(), facts.is_unattended),
        held=held,
        page_size=state.page_size or facts.page_size(),
        approval=approval,
        notes=notes,
        heads=state.expected_heads(),
        arrived=state.arrivals,
    )


def begin(outcome: Outcome, delivery: Delivery, is_proven: bool = True) -> Outcome:
    numbers = tuple(range(1, len(delivery.pages) + 1))
    pending = Pending(delivery.id, numbers, is_proven=is_proven)
    return outcome.having(pending=pending).plus(SaveDelivery(delivery))


def supersede(outcome: Outcome, facts: Facts) -> Outcome:
    if pending := outcome.state.pending:
        outcome = _give_up(outcome, facts, pending.open_loads())
    return outcome.having(pending=None)


def _give_up(outcome: Outcome, facts: Facts, keys: list[str]) -> Outcome:
    """The record of these loads keeps only the rules that did arrive."""
    delivery = pending_delivery(outcome, facts)
    if delivery is None:
        return outcome
    held = outcome.state.held()
    chunks = [chunk for page in delivery.pages for chunk in page.chunks]
    arrived = tuple(chunk.name for chunk in chunks if held.get(chunk.name) == chunk.hash)
    return outcome.plus(*(SupersedeLoad(key, arrived) for key in keys))
