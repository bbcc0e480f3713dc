"""The gate's one function."""

from __future__ import annotations

from cos.events import Pushed
from cos.gate import approval
from cos.gate.events import Call, Event, Observed, Prompted, Returned, Started, Stopped
from cos.gate.outcome import Allow, Effect, Outcome, Verdict
from cos.gate.state import Asked, State
from cos.model import Task

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cos.gate.facts import Facts


def step(state: State, event: Event, facts: Facts) -> tuple[State, Verdict, tuple[Effect, ...]]:
    """Each part is imported when it is needed, since a hook pays for every import."""
    outcome = Outcome(state)
    verdict: Verdict = Allow()
    if not isinstance(event, Started):
        outcome = _catch_up(outcome, event, facts)
    match event:
        case Call():
            from cos.gate import denials

            if event.follows_an_answer:
                outcome = approval.on_answer(outcome)
            outcome, verdict = denials.judge(outcome, event, facts)
            if isinstance(verdict, Allow):
                outcome = _beside_a_call(outcome, event, facts)
        case Returned():
            outcome = _after_tools(outcome, event, facts)
        case Started():
            from cos.gate import starts

            outcome = starts.start(outcome, event, facts)
        case Prompted():
            outcome = _end_of_message(outcome, facts)
            if event.by_a_person:
                from cos.gate import prompts

                outcome = prompts.on_prompt(outcome.having(was_answered=False), event, facts)
        case Stopped():
            outcome = approval.on_stop(_end_of_message(outcome, facts)).having(was_answered=False)
            if outcome.state.expected and not event.is_the_end:
                from cos.gate import expecting

                outcome = expecting.confirm(outcome, facts)  # For the record, also with no edit.
        case Observed():
            pass  # Catching up was all.
    return outcome.state, verdict, outcome.effects


def _catch_up(outcome: Outcome, event: Event, facts: Facts) -> Outcome:
    """Take in what has changed without an event of its own."""
    if outcome.state.awaits_parts:
        from cos.gate import parts

        outcome = parts.collect(outcome, facts, before_a_call=isinstance(event, Call))
    pending = outcome.state.pending
    if pending and pending.pushed and isinstance(facts.channel, Pushed):
        from cos.gate import receiving

        outcome = receiving.witness(outcome, facts)
    if facts.is_away != outcome.state.away and facts.room:
        from cos.gate import away

        outcome = away.announce(outcome, event, facts)
    return outcome


def _beside_a_call(outcome: Outcome, call: Call, facts: Facts) -> Outcome:
    """Where a step's results have little room for rules, each of its calls carries some too."""
    if not outcome.state.anchor_is_running:
        outcome = _expect(outcome, call.reads, facts, before_a_call=True)
    state = outcome.state
    if isinstance(facts.channel, Pushed) or not (call.reads or state.pending):
        return outcome
    if state.task is None or state.anchor_is_running or state.is_frozen or state.is_in_doubt:
        return outcome  # `cos anchor` would print the same rules again.
    from cos.gate import ahead

    return ahead.bring(outcome, Task(paths=call.reads), facts, before_a_call=True)


def _expect(outcome: Outcome, reads: tuple[str, ...], facts: Facts, before_a_call: bool) -> Outcome:
    if not (reads and facts.loads_with_reads):
        return outcome
    from cos.gate import expecting

    return expecting.with_reads(outcome, reads, facts, before_a_call)


def _after_tools(outcome: Outcome, event: Returned, facts: Facts) -> Outcome:
    if outcome.state.pending and outcome.state.pending.told:
        from cos.gate import ahead

        outcome = ahead.count_told(outcome, facts)
    state = outcome.state
    if event.did_other_work and state.name != "loading":
        outcome = outcome.having(restores=0)  # The rules have left room to work in.
    if state.shell == "told":
        outcome = outcome.having(shell="none")
    if event.has_an_answer:
        outcome = approval.on_answer(outcome)
    if event.anchors or state.pending:
        from cos.gate import receiving

        outcome = receiving.after_tools(outcome, event, facts)
    outcome = _expect(_end_of_message(outcome, facts), event.reads, facts, before_a_call=False)
    reads = () if outcome.state.is_frozen else event.reads
    if reads or outcome.state.pending:
        from cos.gate import ahead

        outcome = ahead.bring(outcome, Task(paths=reads), facts)
    return outcome


def _end_of_message(outcome: Outcome, facts: Facts) -> Outcome:
    """The calls of a message have returned. Or they never will, if the user interrupted them."""
    pending = outcome.state.pending
    if pending and not isinstance(facts.channel, Pushed):
        # A page in a denial that has not arrived by now is lost.
        outcome = outcome.having(pending=pending.but(pushed=(), told=()))
    if outcome.state.course and isinstance(outcome.state.course.focus, Asked):
        from cos.gate import course

        outcome = course.end_step(outcome)
    expected = tuple(one.but(is_to_come=False) for one in outcome.state.expected)
    return outcome.having(anchor_is_running=False, expected=expected)
