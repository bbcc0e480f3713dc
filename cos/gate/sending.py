"""Deciding on a delivery, and getting its pages on their way."""

from __future__ import annotations

from cos.events import Pushed
from cos.gate import course, messages, tasks
from cos.gate.outcome import (
    AmendLoad,
    LoadRequest,
    Notify,
    Outcome,
    RecordLoad,
    SaveDelivery,
    SupersedeLoad,
    Tell,
)
from cos.gate.state import (
    Anchored,
    Approval,
    Awaited,
    Course,
    Granted,
    Joined,
    OnTarget,
    Pending,
    State,
    Unanchored,
    Unasked,
)
from cos.model import AnchorCall, Delivery, Notes, Task, size_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from cos.gate.facts import Facts, Terms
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


def _owed_notes(outcome: Outcome, facts: Facts) -> Notes:
    pending = outcome.state.pending
    delivery = pending_delivery(outcome, facts)
    if pending and delivery:
        return delivery.owed_notes(pending.missing)
    return ()


def anchored(state: State, call: AnchorCall, terms: Terms) -> Anchored:
    """The stage to which `cos anchor` leads."""
    former = state.declared_task
    task = tasks.after(former, call)
    is_new = former is None or tasks.is_new(former, call)
    so_far = Course()
    if not is_new:
        so_far = course.of(state) or so_far
    is_large = (
        so_far.is_large
        or terms.all_are_large
        or course.names_much(call)
        or terms.size_of_roots(task) > course.MOST_ROOT_BYTES
    )
    approval = _approval_of(state, task, is_new, is_large, terms)
    return Anchored(task, approval, so_far.but(is_large=is_large, focus=OnTarget()))


def _approval_of(state: State, task: Task, is_new: bool, is_large: bool, terms: Terms) -> Approval:
    if state.was_answered or not terms.asks():
        return Granted()
    stage = state.stage
    # The agent's own word cannot end a wait that has begun: no smaller target, no `--unattended`.
    if state.awaits_reply and not isinstance(stage, Unanchored):
        return Awaited(terms.turn) if is_new else stage.approval
    if task.unattended:
        return Granted()
    if not (is_new or isinstance(stage, Unanchored) or isinstance(stage.approval, Unasked)):
        return stage.approval
    return Awaited(terms.turn) if is_large else Unasked()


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
        approval=stage.approval,
        notes=notes,
        call=call,
    )


def anchor(outcome: Outcome, key: str, call: AnchorCall, facts: Facts) -> Outcome:
    """The agent has run `cos anchor`."""
    state = outcome.state
    stage = anchored(state, call, facts)
    notes = _owed_notes(outcome, facts)
    request = request_of(state, stage, key, call, facts.is_unattended, facts.page_size(), notes)
    outcome = outcome.having(stage=stage, restores=0)
    if isinstance(stage.approval, Unasked) and call.task.target and not call.add:
        outcome = outcome.plus(Notify(messages.goes_ahead(stage.task)))
    if _reads_have_brought_rules(outcome, facts):
        outcome, request = _behind_what_is_pending(outcome, facts, request)
        return _join(outcome, request, facts.plan(request))
    outcome = _supersede(outcome, facts)
    return _begin(outcome.plus(RecordLoad(request)), facts.plan(request))


def _reads_have_brought_rules(outcome: Outcome, facts: Facts) -> bool:
    """A host that reports each call alone may report a step's reads before its `cos anchor`."""
    pending = outcome.state.pending
    if pending is None or pending.unsent or outcome.state.is_loading:
        return False
    return isinstance(facts.channel, Pushed) and bool(pending_delivery(outcome, facts))


def send(outcome: Outcome, facts: Facts, kind: LoadKind, notes: Notes = ()) -> Outcome:
    """A delivery that cos starts by itself. With no task, it holds the `always` rules."""
    notes = tuple(dict(_owed_notes(outcome, facts) + notes).items())
    outcome = _supersede(outcome, facts)
    request = _request(outcome.state, facts, facts.new_key(), kind, notes)
    delivery = facts.plan(request)
    if outcome.state.declared_task or delivery.has_rules():
        outcome = outcome.plus(RecordLoad(request))
    elif not notes:
        return outcome
    return _begin(outcome, delivery)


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
    outcome, request = _behind_what_is_pending(outcome, facts, request)
    delivery = facts.plan(request)
    if not any(chunk.hash for chunk in delivery.chunks(_new_pages(request, delivery))):
        return outcome
    return _join(outcome, request, delivery)


def _behind_what_is_pending(
    outcome: Outcome, facts: Facts, request: LoadRequest
) -> tuple[Outcome, LoadRequest]:
    outcome, coming = rules_on_their_way(outcome, facts)
    former = pending_delivery(outcome, facts)
    return outcome, request.but(held=request.held | coming, joins=former)


def _new_pages(request: LoadRequest, delivery: Delivery) -> tuple[int, ...]:
    first = len(request.joins.pages) + 1 if request.joins else 1
    return tuple(range(first, len(delivery.pages) + 1))


def _join(outcome: Outcome, request: LoadRequest, delivery: Delivery) -> Outcome:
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
    request = _request(state, facts, delivery_id, kind, _owed_notes(outcome, facts))
    later_loads = [other for other in state.pending.open_loads() if other != key]
    outcome = _give_up(outcome, facts, later_loads).plus(AmendLoad(request))
    return _begin(outcome, facts.plan(request), state.pending.is_proven)


def _request(
    state: State, facts: Facts, delivery_id: str, kind: LoadKind, notes: Notes
) -> LoadRequest:
    held = state.held()
    if state.awaits_parts and (parts := facts.parts()):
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
    )


def _begin(outcome: Outcome, delivery: Delivery, is_proven: bool = True) -> Outcome:
    numbers = tuple(range(1, len(delivery.pages) + 1))
    pending = Pending(delivery.id, numbers, is_proven=is_proven)
    return outcome.having(pending=pending).plus(SaveDelivery(delivery))


def _supersede(outcome: Outcome, facts: Facts) -> Outcome:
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
    unsent = [number for number in pending.unsent if number not in pending.ahead]
    if not unsent:
        return outcome
    room = outcome.room_left(facts.room)
    if len(delivery.pages) == 1:
        text = delivery.pages[0].text
        if isinstance(facts.channel, Pushed):
            return push(outcome, facts, unsent, before_a_call)
        if not (printed or before_a_call) and size_of(text) < room:
            # Hook context of this size reaches the model whole, and no setting lowers the limit.
            return receiving.settle(outcome.plus(Tell(text)), facts, text)
    if outcome.state.shell == "none":
        return outcome  # The denial of its first edit brings them.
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
