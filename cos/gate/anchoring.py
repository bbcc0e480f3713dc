"""The agent has run `cos anchor`: its task, whether it waits, and its delivery."""

from __future__ import annotations

from cos.events import Pushed
from cos.gate import course, messages, sending, tasks
from cos.gate.outcome import (
    LoadRequest,
    Notify,
    Outcome,
    RecordLoad,
    Tell,
)
from cos.gate.state import (
    Anchored,
    Approval,
    Awaited,
    Course,
    Granted,
    OnTarget,
    State,
    Unanchored,
    Unasked,
)
from cos.model import AnchorCall, Notes, Task

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cos.gate.facts import Facts, Terms


def anchor(outcome: Outcome, key: str, call: AnchorCall, facts: Facts) -> Outcome:
    """The agent has run `cos anchor`."""
    state = outcome.state
    if kept := kept_task(state, call, facts.is_away, facts.is_unattended):
        return outcome.plus(Tell(f"cos: {messages.target_is_kept(kept, facts.cos())}"))
    stage = anchored(state, call, facts)
    if facts.is_unattended and call.task.target not in ("", stage.task.target):
        outcome = outcome.plus(Tell(f"cos: {messages.target_is_kept(stage.task, facts.cos())}"))
    notes = sending.owed_notes(outcome, facts)
    request = request_of(state, stage, key, call, facts.is_unattended, facts.page_size(), notes)
    outcome = outcome.having(stage=stage, restores=0)
    if isinstance(stage.approval, Unasked) and call.task.target and not call.add:
        outcome = outcome.plus(Notify(messages.goes_ahead(stage.task)))
    if _reads_have_brought_rules(outcome, facts):
        outcome, request = sending.behind_what_is_pending(outcome, facts, request)
        return sending.join(outcome, request, facts.plan(request))
    outcome = sending.supersede(outcome, facts)
    return sending.begin(outcome.plus(RecordLoad(request)), facts.plan(request))


def kept_task(state: State, call: AnchorCall, is_away: bool, is_unattended: bool) -> Task | None:
    """The task that the agent has to keep, if the call would start another with nobody there."""
    former = state.declared_task
    if former is None or not (is_unattended and (former.target or former.intent)):
        return None
    if state.is_in_doubt and not is_away:
        return None  # Whoever runs this session has sent it a new prompt.
    if not former.target and call.task.intent == former.intent:
        return None  # It states the target that it had left out.
    is_other_work = tasks.is_new(former, call) or tasks.has_only_a_new_intent(former, call)
    return former if is_other_work else None


def anchored(state: State, call: AnchorCall, terms: Terms) -> Anchored:
    """The stage to which `cos anchor` leads."""
    former = state.declared_task
    if former and state.is_in_doubt and tasks.has_only_a_new_intent(former, call):
        former = None
    task = tasks.after(former, call)
    is_new = former is None or tasks.is_new(former, call)
    so_far = Course()
    if not is_new:
        so_far = state.course or so_far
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
        held=state.held_or_expected(),
        page_size=state.page_size or page_size,
        approval=stage.approval,
        notes=notes,
        call=call,
        heads=state.expected_heads(),
        arrived=state.arrivals,
    )


def _reads_have_brought_rules(outcome: Outcome, facts: Facts) -> bool:
    """A host that reports each call alone may report a step's reads before its `cos anchor`."""
    pending = outcome.state.pending
    if pending is None or pending.unsent or outcome.state.is_loading:
        return False
    return isinstance(facts.channel, Pushed) and bool(sending.pending_delivery(outcome, facts))
