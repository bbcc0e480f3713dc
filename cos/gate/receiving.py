"""Learning which pages have reached the model, and what to do about those that have not."""

from __future__ import annotations

from cos.events import Pushed
from cos.gate import anchoring, messages, offering, proof, sending
from cos.gate.events import Fetch, Returned
from cos.gate.outcome import CompleteLoad, Notify, Outcome
from cos.gate.state import Arrival, Pending
from cos.model import Delivery, size_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    from cos.gate.facts import Facts


def settle(outcome: Outcome, facts: Facts, text: str) -> Outcome:
    """Count the missing pages that stand in a text which the model was sent."""
    outcome, pending, delivery = sending.under_way(outcome, facts)
    arrived = []
    for number in pending.missing:
        if proof.has_arrived(delivery.pages[number - 1], text):
            arrived.append(number)
    return _count(outcome, pending, delivery, arrived, facts.turn)


def take_on_trust(outcome: Outcome, facts: Facts, numbers: Collection[int]) -> Outcome:
    """Where no proof can be had, pages count all the same, and the load is called unverified."""
    outcome, pending, delivery = sending.under_way(outcome, facts)
    return _count(outcome, pending.but(is_proven=False), delivery, numbers, facts.turn)


def _count(
    outcome: Outcome, pending: Pending, delivery: Delivery, numbers: Collection[int], turn: str
) -> Outcome:
    if not numbers:
        return outcome
    missing = tuple(number for number in pending.missing if number not in numbers)
    turns = tuple(dict.fromkeys((*pending.turns, turn)))
    # A long rule is continued on further pages, and is held only when they have all come.
    incomplete = {chunk.name for chunk in delivery.chunks(missing)}
    chunks = [one for one in delivery.chunks(numbers) if one.hash and one.name not in incomplete]
    if chunks:
        outcome = outcome.having(arrivals=(*outcome.state.arrivals, Arrival.of(turns, chunks)))
    still_open = pending.but(missing=missing).open_loads()
    for key in pending.open_loads():
        if key not in still_open:
            outcome = outcome.plus(CompleteLoad(key, pending.is_proven))
    if not missing:
        return outcome.having(pending=None)
    pushed = tuple(number for number in pending.pushed if number in missing)
    return outcome.having(pending=pending.but(missing=missing, pushed=pushed, turns=turns))


def witness(outcome: Outcome, facts: Facts) -> Outcome:
    """Look in the host's own record for the pages that the hook has pushed."""
    pending = outcome.state.pending
    assert pending
    if not facts.can_prove():
        # They went out at the start, before the host's record could show that it proves nothing.
        return take_on_trust(outcome, facts, pending.pushed)
    text = "\n".join(seen for seen in facts.witnessed(pending.offset) if pending.id in seen)
    if not text:
        return outcome
    outcome = settle(outcome, facts, text)
    still_pending = outcome.state.pending
    for number in still_pending.pushed if still_pending else ():
        if proof.has_begun(pending.id, number, text):
            return _shrink(outcome, facts, number)
    return outcome


def after_tools(outcome: Outcome, event: Returned, facts: Facts) -> Outcome:
    """Take up the agent's `cos anchor` commands, and see which pages they brought."""
    for position, (key, call) in enumerate(event.anchors):
        if position:
            call = call.but(add=True)  # One message declares one task.
        outcome = anchoring.anchor(outcome, key, call, facts)
    if outcome.state.pending is None:
        return outcome  # The anchor was refused.
    outcome, pending, delivery = sending.under_way(outcome, facts)
    fetches = _fetches_of(pending, event)
    is_pushed = isinstance(facts.channel, Pushed)
    if not is_pushed:
        outcome = settle(outcome, facts, "\n".join(event.outputs))
    if outcome.state.pending is None:
        return outcome
    missing = [delivery.pages[number - 1] for number in outcome.state.pending.missing]
    if fetches and not event.anchors and facts.is_outdated(missing):
        outcome = sending.cut_anew(outcome, facts)
    elif is_pushed:
        outcome = offering.push(outcome, facts, sorted({fetch.page for fetch in fetches}))
    else:
        outcome = _learn_from_failures(outcome, event, fetches, facts)
    if event.anchors or fetches or (is_pushed and len(delivery.pages) == 1):
        outcome = offering.offer(outcome, facts, messages.STILL_MISSING, event.printed)
    return outcome


def _fetches_of(pending: Pending, event: Returned) -> list[Fetch]:
    """The commands that asked for missing pages of this delivery, each with its page."""
    found = []
    for fetch in event.fetches:
        if not fetch.page and len(event.anchors) == 1:
            # The command that starts a load asks for its first page.
            fetch = fetch.but(page=pending.unsent[0])
        if fetch.delivery in ("", pending.id) and fetch.page in pending.missing:
            found.append(fetch)
    return found


def _learn_from_failures(
    outcome: Outcome, event: Returned, fetches: list[Fetch], facts: Facts
) -> Outcome:
    """A page that was sent properly and did not arrive was cut, or altered, by the host."""
    pending = outcome.state.pending
    assert pending
    attempts = {fetch.page: fetch.output for fetch in fetches if fetch.is_unfiltered}
    for number in pending.pushed:  # These went out in denials.
        for output in event.outputs:
            if proof.has_begun(pending.id, number, output):
                attempts[number] = output
    for number, output in attempts.items():
        if number not in pending.missing:
            continue
        if proof.was_cut(pending.id, number, output):
            return _shrink(outcome, facts, number)
        # A new delivery's first page may differ because the command knew less than the hook.
        if proof.has_begun(pending.id, number, output) and not event.anchors:
            # Asking again would give the same, for ever.
            outcome = take_on_trust(outcome, facts, [number])
            outcome = outcome.plus(Notify(messages.altered(number)))
    return outcome


def _shrink(outcome: Outcome, facts: Facts, number: int) -> Outcome:
    """The host has cut this page."""
    outcome, pending, delivery = sending.under_way(outcome, facts)
    if delivery.page_size <= proof.SMALLEST_PAGE:
        outcome = outcome.plus(Notify(messages.CUTS_EVERYTHING))
        return take_on_trust(outcome, facts, pending.missing)
    half = size_of(delivery.pages[number - 1].text) // 2
    page_size = max(min(half, facts.shell_output_size()), proof.SMALLEST_PAGE)
    return sending.cut_anew(outcome.having(page_size=page_size), facts)
