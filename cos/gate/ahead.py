"""Rules that come before the call that will need them, so that it need not be denied."""

from __future__ import annotations

from cos.events import Pushed
from cos.gate import offering, sending
from cos.gate.outcome import Outcome, Tell
from cos.model import Task, size_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cos.gate.facts import Facts

_ROOM_FOR_OTHERS = 400  # Bytes of a reply that a page leaves to what else the hook has to say.


def bring(outcome: Outcome, likely: Task, facts: Facts, before_a_call: bool = False) -> Outcome:
    """`likely` has governed files that the agent has read, or commands that the user has named."""
    if outcome.state.name == "overflow" or not facts.room:
        return outcome
    if likely.paths or likely.commands:
        page_size = outcome.state.page_size or facts.page_size()
        if not isinstance(facts.channel, Pushed):
            page_size = min(page_size, facts.most_room - _ROOM_FOR_OTHERS)
        outcome = sending.add(outcome, facts, "ahead", likely, page_size)
    return _hand_over(outcome, facts, before_a_call)


def count_told(outcome: Outcome, facts: Facts) -> Outcome:
    """The step has ended, so the pages that came beside its calls are in the next request."""
    from cos.gate import receiving

    outcome, pending, delivery = sending.under_way(outcome, facts)
    texts = [delivery.pages[number - 1].text for number in pending.told]
    return receiving.settle(outcome, facts, "\n".join(texts))


def _hand_over(outcome: Outcome, facts: Facts, before_a_call: bool) -> Outcome:
    """As many of these pages as the reply can carry. The others come with later results."""
    from cos.gate import receiving

    pending = outcome.state.pending
    if not (pending and pending.ahead and facts.room):
        return outcome
    outcome, pending, delivery = sending.under_way(outcome, facts)
    numbers = [number for number in pending.unsent if number in pending.ahead]
    if isinstance(facts.channel, Pushed):
        # A host that has cut a page would also cut several in one reply.
        return offering.push(outcome, facts, numbers[:1] if outcome.state.page_size else numbers)
    for number in numbers:
        text = delivery.pages[number - 1].text
        pending = outcome.state.pending
        if pending is None or size_of(text) >= outcome.room_left(facts.room):
            break
        outcome = outcome.plus(Tell(text))
        if before_a_call:
            # An edit in the same step was written without it.
            told = pending.but(pushed=(*pending.pushed, number), told=(*pending.told, number))
            outcome = outcome.having(pending=told)
        else:
            outcome = receiving.settle(outcome, facts, text)
    return outcome
