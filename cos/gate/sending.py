"""Deciding on a delivery, and getting its pages on their way."""

from __future__ import annotations

from cos.events import Pushed
from cos.gate import messages, tasks
from cos.gate.outcome import (
    AmendLoad,
    LoadRequest,
    Outcome,
    RecordLoad,
    SaveDelivery,
    SupersedeLoad,
    Tell,
)
from cos.gate.state import Anchored, Approval, Awaited, Granted, Pending, State, Unanchored
from cos.model import AnchorCall, Delivery, Notes, Task, size_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from cos.gate.facts import Facts
    from cos.model import LoadKind


def key_of(delivery_id: str) -> str:
    """The key of a delivery's load, which stays when its pages are cut anew."""
    return delivery_id.partition(".")[0]


def pending_delivery(outcome: Outcome, facts: Facts) -> Delivery | None:
    pending = outcome.state.pending
    if pending is None:
        return None
    for effect in outcome.effects:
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


def _owed_notes(outcome: Outcome, facts: Facts) -> Notes:
    pending = outcome.state.pending
    delivery = pending_delivery(outcome, facts)
    if pending and delivery:
        return delivery.owed_notes(pending.missing)
    return ()


def anchored(state: State, call: AnchorCall, asks: bool, turn: str) -> Anchored:
    """The stage to which `cos anchor` leads. `asks` says whether a new target waits for a reply."""
    task = tasks.after(state.task, call)
    approval: Approval = Awaited(turn)
    # `--unattended` is the agent's own word, so it cannot end a wait that has begun.
    if not asks or (task.unattended and not state.awaits_reply):
        approval = Granted()
    elif not (isinstance(state.stage, Unanchored) or tasks.is_new(state.stage.task, call)):
        approval = state.stage.approval
    return Anchored(task, approval)


def request_of(
    state: State,
    stage: Anchored,
    key: str,
    call: AnchorCall,
    is_unattended: bool,
    page_size: int,
    notes: Notes,
) -> LoadRequest:
    """What `cos anchor` delivers. The command prints it and the hook expects it, so both ask."""
    is_addition = call.add and stage.task != call.task
    return LoadRequest(
        id=key,
        kind="add" if is_addition else "anchor",
        task=tasks.in_mode(stage.task, is_unattended),
        held=state.held(),
        page_size=state.page_size or page_size,
        awaits_reply=isinstance(stage.approval, Awaited),
        notes=notes,
        call=call,
    )


def anchor(outcome: Outcome, key: str, call: AnchorCall, facts: Facts) -> Outcome:
    """The agent has run `cos anchor`."""
    state = outcome.state
    stage = anchored(state, call, facts.asks(), facts.turn)
    notes = _owed_notes(outcome, facts)
    request = request_of(state, stage, key, call, facts.is_unattended, facts.page_size(), notes)
    outcome = _supersede(outcome, facts).having(stage=stage, restores=0)
    return _begin(outcome.plus(RecordLoad(request)), facts.plan(request))


def send(
    outcome: Outcome, facts: Facts, kind: LoadKind, notes: Notes = (), lacking: tuple[str, ...] = ()
) -> Outcome:
    """A delivery that cos starts by itself. With no task, it holds the `always` rules."""
    notes = tuple(dict(_owed_notes(outcome, facts) + notes).items())
    outcome = _supersede(outcome, facts)
    request = _request(outcome.state, facts, facts.new_key(), kind, notes).but(lacking=lacking)
    delivery = facts.plan(request)
    if outcome.state.task or delivery.has_rules():
        outcome = outcome.plus(RecordLoad(request))
    elif not notes:
        return outcome
    return _begin(outcome, delivery)


def cut_anew(outcome: Outcome, facts: Facts) -> Outcome:
    """New pages for what has not arrived, since they must be smaller or have changed."""
    state = outcome.state
    assert state.pending
    key, _, cuts = state.pending.id.partition(".")
    delivery_id = f"{key}.{int(cuts or 0) + 1}"
    kind: LoadKind = "add" if state.task else "start"
    request = _request(state, facts, delivery_id, kind, _owed_notes(outcome, facts))
    outcome = outcome.plus(AmendLoad(request))
    return _begin(outcome, facts.plan(request), state.pending.is_proven)


def _request(
    state: State, facts: Facts, delivery_id: str, kind: LoadKind, notes: Notes
) -> LoadRequest:
    return LoadRequest(
        id=delivery_id,
        kind=kind,
        task=tasks.in_mode(state.task or Task(), facts.is_unattended),
        held=state.held(),
        page_size=state.page_size or facts.page_size(),
        awaits_reply=state.awaits_reply and facts.asks(),
        notes=notes,
    )


def _begin(outcome: Outcome, delivery: Delivery, is_proven: bool = True) -> Outcome:
    numbers = tuple(range(1, len(delivery.pages) + 1))
    pending = Pending(delivery.id, numbers, is_proven=is_proven)
    return outcome.having(pending=pending).plus(SaveDelivery(delivery))


def _supersede(outcome: Outcome, facts: Facts) -> Outcome:
    """Give up the pending delivery. The record keeps only the rules that did arrive."""
    delivery = pending_delivery(outcome, facts)
    if delivery:
        held = outcome.state.held()
        chunks = [chunk for page in delivery.pages for chunk in page.chunks]
        arrived = tuple(chunk.name for chunk in chunks if held.get(chunk.name) == chunk.hash)
        outcome = outcome.plus(SupersedeLoad(key_of(delivery.id), arrived))
    return outcome.having(pending=None)


def offer(
    outcome: Outcome, facts: Facts, lead: str, printed: str = "", before_a_call: bool = False
) -> Outcome:
    """Hand over what is pending if the reply can carry it, or else name its pages.

    `printed` is what the agent's commands have just shown it. `before_a_call` says that the model
    has written a call already, so that nothing which it is told now was in that call's request.
    """
    from cos.gate import receiving

    if not (outcome.state.pending and facts.room):
        return outcome
    outcome, pending, delivery = under_way(outcome, facts)
    unsent = [number for number in pending.missing if number not in pending.pushed]
    room = outcome.room_left(facts.room)
    if len(delivery.pages) == 1:
        text = delivery.pages[0].text
        if isinstance(facts.channel, Pushed):
            return push(outcome, facts, unsent, before_a_call)
        if not (printed or before_a_call) and size_of(text) < room:
            # Hook context of this size reaches the model whole, and no setting lowers the limit.
            return receiving.settle(outcome.plus(Tell(text)), facts, text)
    command = messages.page_command(facts.cos(), pending.id)
    if all(f"{command} {number}\n" in printed for number in unsent):
        return outcome
    commands = messages.page_commands(facts.cos(), pending.id, unsent, room - size_of(lead))
    return outcome.plus(Tell(f"{lead} {commands}"))


def push(
    outcome: Outcome, facts: Facts, numbers: Sequence[int], before_a_call: bool = False
) -> Outcome:
    """The hook hands pages over itself."""
    from cos.gate import receiving

    can_prove = facts.can_prove()
    if not numbers or (before_a_call and not can_prove):
        return outcome
    outcome, pending, delivery = under_way(outcome, facts)
    for number in numbers:
        outcome = outcome.plus(Tell(delivery.pages[number - 1].text))
    if not can_prove:
        return receiving.take_on_trust(outcome, facts, numbers)
    if not pending.pushed:
        pending = pending.but(offset=facts.transcript_size())
    pushed = tuple(sorted({*pending.pushed, *numbers}))
    return outcome.having(pending=pending.but(pushed=pushed))
