"""The `always` rules, where a host's further handlers put them into a new context."""

from __future__ import annotations

from cos.gate import messages, offering, proof, sending
from cos.gate.outcome import CompleteLoad, ForgetParts, LoadRequest, Outcome, RecordLoad
from cos.gate.state import Arrival
from cos.gate.tasks import in_mode
from cos.model import Task

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cos.gate.facts import Facts


def collect(outcome: Outcome, facts: Facts, before_a_call: bool) -> Outcome:
    """Those handlers ran beside the gate's, so only the next event can see what they gave."""
    outcome = outcome.having(awaits_parts=False).plus(ForgetParts())
    expected = outcome.state.expected_rules()
    delivery = facts.parts(expected)
    text = facts.parts_handed_over()
    if not (delivery and all(proof.has_arrived(page, text) for page in delivery.pages)):
        outcome = sending.send(outcome, facts, "restore" if outcome.state.task else "start")
        return offering.offer(outcome, facts, messages.STILL_MISSING, before_a_call=before_a_call)
    chunks = [chunk for page in delivery.pages for chunk in page.chunks]
    arrival = Arrival.of((), chunks)
    task = outcome.state.task or Task()
    always = in_mode(Task(unattended=task.unattended), facts.is_unattended)
    request = LoadRequest(facts.new_key(), "start", always, expected, 0)
    outcome = outcome.having(arrivals=(arrival, *outcome.state.arrivals))
    return outcome.plus(RecordLoad(request), CompleteLoad(request.id, is_proven=True))
