"""Rules that the host loads by itself. They are not sent, and count once its record shows them."""

from __future__ import annotations

from cos.gate.outcome import CompleteLoad, LoadRequest, Outcome, RecordLoad
from cos.gate.state import Arrival, Expected
from cos.gate.tasks import in_mode
from cos.model import Task

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cos.gate.facts import Facts


def with_reads(
    outcome: Outcome, reads: tuple[str, ...], facts: Facts, before_a_call: bool
) -> Outcome:
    state = outcome.state
    rules = facts.loaded_with(reads, state.held_or_expected())
    if not rules:
        return outcome
    expected = Expected(rules, {}, facts.transcript_size(), facts.turn, reads, before_a_call)
    return outcome.having(expected=(*state.expected, expected))


def confirm(outcome: Outcome, facts: Facts) -> Outcome:
    """What the record does not show is missing like any other rule, and the next edit brings it."""
    expectations = outcome.state.expected
    outcome = outcome.having(expected=tuple(one for one in expectations if one.is_to_come))
    for expected in expectations:
        if expected.is_to_come:
            continue
        shown = facts.shown_as_loaded(expected)
        # Where no record can exist, the host is taken at its documented word.
        loaded = shown or expected
        if loaded.rules:
            outcome = _count(outcome, facts, loaded, is_proven=shown is not None)
        if headless := expected.heads.keys() - loaded.heads.keys():
            outcome = _forget(outcome, facts, headless)
    return outcome


def look_for(outcome: Outcome, missing: set[str], facts: Facts) -> Outcome:
    """A host takes more things for a read than can be foretold, such as a search in one file."""
    rules = facts.loaded_unasked(missing.difference(outcome.state.expected_rules()))
    if not rules:
        return outcome
    return _count(outcome, facts, Expected(rules, turn=facts.turn), is_proven=True)


def _forget(outcome: Outcome, facts: Facts, rules: set[str]) -> Outcome:
    """Only the ends of these were sent, and the host has not given their beginnings."""
    from cos.gate import sending

    arrivals = []
    for arrival in outcome.state.arrivals:
        kept = {rule: text for rule, text in arrival.rules.items() if rule not in rules}
        arrivals.append(arrival.but(rules=kept))
    outcome = outcome.having(arrivals=tuple(arrivals))
    if outcome.state.pending:
        return sending.cut_anew(outcome, facts)
    return outcome


def _count(outcome: Outcome, facts: Facts, expected: Expected, is_proven: bool) -> Outcome:
    declared = outcome.state.task or Task()
    task = Task(declared.intent, declared.target, paths=expected.paths)
    task = in_mode(task, facts.is_unattended or declared.unattended)
    request = LoadRequest(facts.new_key(), "host", task, {}, 0, by_host=tuple(expected.rules))
    arrivals = (*outcome.state.arrivals, Arrival((expected.turn,), expected.rules))
    outcome = outcome.having(arrivals=arrivals)
    return outcome.plus(RecordLoad(request), CompleteLoad(request.id, is_proven))
