"""Waiting for the user's reply to a target. Only a person's message is a reply."""

from __future__ import annotations

from cos.gate.outcome import Outcome, Tell
from cos.gate.state import Approval, Awaited, Granted, State, Unanchored, Unasked, Unconfirmed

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


def on_reply(outcome: Outcome, facts: Facts) -> Outcome:
    """A prompt has come while the agent waits."""
    from cos.gate import messages

    awaited = _of(outcome)
    task = outcome.state.task
    assert isinstance(awaited, Awaited) and task
    if awaited.turn and facts.joined_turn(awaited.turn):
        return outcome  # The user typed it before the agent had shown its target.
    outcome = _with(outcome, Unconfirmed(facts.turn))
    if outcome.state.shell == "none":
        return outcome.plus(Tell(messages.REPLIED_WITHOUT_A_SHELL))
    return outcome.plus(Tell(messages.replied(task, facts.cos())))


def on_answer(outcome: Outcome) -> Outcome:
    """The user has approved a plan or answered a question. That holds for the whole turn."""
    outcome = outcome.having(was_answered=True)
    if _of(outcome) is None:
        return outcome
    return _with(outcome, Granted())


def on_growth(outcome: Outcome, facts: Facts) -> Outcome:
    """A small task has turned large."""
    if isinstance(_of(outcome), Unasked):
        return _with(outcome, Awaited(facts.turn))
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


def is_outstanding(state: State, facts: Facts, is_large: bool) -> bool:
    """Whether a subagent of this agent has to wait."""
    if state.was_answered:
        return False
    if isinstance(_of(Outcome(state)), Unasked | None):
        # Otherwise handing the work to a subagent would skip the reply.
        return facts.asks() and (is_large or facts.all_are_large)
    return waive_if_nobody_can_reply(confirm(Outcome(state), facts), facts).state.awaits_reply
