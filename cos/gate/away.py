"""The user has run `cos away` or `cos back` since the agent last heard."""

from __future__ import annotations

from cos.gate import denials, messages, offering, sending
from cos.gate.events import Call, Event
from cos.gate.outcome import Outcome, Tell
from cos.gate.state import Anchored

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cos.gate.facts import Facts


def announce(outcome: Outcome, event: Event, facts: Facts) -> Outcome:
    before_a_call = isinstance(event, Call)
    if facts.is_away:
        return _withdraw(outcome.having(away=True), facts, before_a_call)
    if isinstance(event, Call) and event.is_shell and not event.paths:
        return outcome  # The rules that return can come with this command's result.
    outcome = outcome.having(away=False).plus(Tell(messages.BACK))
    state = outcome.state
    if not (isinstance(state.stage, Anchored) and denials.missing_rules(state, Call(), facts)):
        return outcome
    outcome = sending.send(outcome, facts, "restore")
    return offering.offer(outcome, facts, messages.RETURNING_RULES, before_a_call=before_a_call)


def _withdraw(outcome: Outcome, facts: Facts, before_a_call: bool) -> Outcome:
    withdrawn, abridged = facts.withheld_among(outcome.state.held())
    outcome = outcome.plus(Tell(messages.away(withdrawn, abridged, facts.cos())))
    if outcome.state.pending is None:
        return outcome
    outcome = sending.cut_anew(outcome, facts)
    return offering.offer(outcome, facts, messages.PAGES_CHANGED, before_a_call=before_a_call)
