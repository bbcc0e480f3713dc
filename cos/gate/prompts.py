"""A person has written to the agent. It may be a reply, a follow-up or a new task."""

from __future__ import annotations

from cos.gate import approval, course, messages
from cos.gate.events import Prompted
from cos.gate.outcome import CompleteLoad, LoadRequest, Outcome, RecordLoad, Tell
from cos.gate.state import Anchored, Granted, Unanchored, Undeclared
from cos.gate.tasks import in_mode
from cos.model import Task

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cos.gate.facts import Facts


def on_prompt(outcome: Outcome, event: Prompted, facts: Facts) -> Outcome:
    outcome = approval.confirm(outcome.having(restores=0), facts)
    state = outcome.state
    if state.awaits_reply:
        outcome = approval.on_reply(outcome, facts)
    elif state.declared_task and (state.name != "overflow" or facts.must_anchor()):
        outcome = _recall_the_target(outcome, state.declared_task, facts)
    elif facts.has_rules():
        outcome = _with_no_task(outcome, facts)
    if event.is_an_answer:
        outcome = approval.on_answer(outcome)
    if event.commands:
        from cos.gate import ahead

        outcome = ahead.bring(outcome, Task(commands=event.commands), facts)
    return outcome


def _recall_the_target(outcome: Outcome, task: Task, facts: Facts) -> Outcome:
    if outcome.state.shell == "none":
        return outcome  # It could not anchor again.
    if facts.must_anchor():
        outcome = course.note_prompt(outcome)
    return outcome.plus(Tell(messages.reminder(task, facts.cos())))


def _with_no_task(outcome: Outcome, facts: Facts) -> Outcome:
    if not facts.must_anchor():
        return _take_the_prompt_as_the_task(outcome, facts)
    if isinstance(outcome.state.stage, Unanchored) or outcome.state.shell == "none":
        return outcome
    from cos.gate import starts

    # The rules or the settings have changed, and now there is something to choose.
    return starts.ask_for_an_anchor(outcome.having(stage=Unanchored()), facts)


def _take_the_prompt_as_the_task(outcome: Outcome, facts: Facts) -> Outcome:
    """There is nothing to choose. The load is empty, and puts the intent on the record."""
    task = Task(intent=facts.prompt_as_intent())
    outcome = outcome.having(stage=Anchored(task, Granted(), Undeclared()))
    request = LoadRequest(facts.new_key(), "prompt", in_mode(task, facts.is_unattended), {}, 0)
    return outcome.plus(RecordLoad(request), CompleteLoad(request.id, facts.can_prove()))
