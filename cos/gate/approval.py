"""Waiting for the user's reply to a target. Only a person's message is a reply."""

from __future__ import annotations

from cos.gate.outcome import Outcome, Tell
from cos.gate.state import Approval, Awaited, Granted, State, Unanchored, Unconfirmed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cos.gate.facts import Facts


def _of(outcome: Outcome) -> Approval | None:
    stage = outcome.state.stage
    if isinstance(stage, Unanchored):
        return None
    return stage.approval


def _with(outcome: Outcome, approval: Approval) -> Outcome:
    return outcome.having(stage=outcome.state.stage.but(approval=approval))


def on_prompt(outcome: Outcome, facts: Facts) -> Outcome:
    from cos.gate import messages

    outcome = confirm(outcome, facts)
    task = outcome.state.task
    if task is None:
        return outcome
    match _of(outcome):
        case Awaited(turn) if turn and facts.joined_turn(turn):
            return outcome  # The user typed it before the agent had shown its target.
        case Awaited():
            outcome = _with(outcome, Unconfirmed(facts.turn))
            return outcome.plus(Tell(messages.replied(task, facts.cos())))
        case _ if task.target:
            return outcome.plus(Tell(messages.reminder(task)))
    return outcome


def on_stop(outcome: Outcome) -> Outcome:
    if isinstance(_of(outcome), Awaited):
        return _with(outcome, Awaited(turn=""))
    return outcome


def confirm(outcome: Outcome, facts: Facts) -> Outcome:
    """A prompt that the agent scheduled for itself is no reply."""
    approval = _of(outcome)
    if not isinstance(approval, Unconfirmed):
        return outcome
    if facts.was_scheduled(approval.turn):
        return _with(outcome, Awaited(turn=""))
    return _with(outcome, Granted())


def waive_if_nobody_can_reply(outcome: Outcome, facts: Facts) -> Outcome:
    """The user has left, or the session was resumed without a terminal."""
    if outcome.state.awaits_reply and not facts.asks():
        return _with(outcome, Granted())
    return outcome


def is_outstanding(state: State, facts: Facts) -> bool:
    """Whether an agent would have to wait if it sent an edit now. Its subagents wait with it."""
    if isinstance(state.stage, Unanchored):
        return facts.asks()  # Otherwise handing the work to a subagent would skip the reply.
    return waive_if_nobody_can_reply(confirm(Outcome(state), facts), facts).state.awaits_reply
