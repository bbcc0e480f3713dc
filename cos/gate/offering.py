"""Getting the pages of a delivery on their way: in a reply, or as commands to run."""

from __future__ import annotations

from cos.events import Pushed
from cos.gate import messages, sending
from cos.gate.outcome import (
    Outcome,
    Tell,
)
from cos.model import size_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from cos.gate.facts import Facts


def offer(
    outcome: Outcome, facts: Facts, lead: str, printed: str = "", before_a_call: bool = False
) -> Outcome:
    """Hand over what is pending if the reply can carry it, or else name its pages.

    `printed` is what the agent's commands have just shown it. `before_a_call` says that the model
    has written a call already, so that nothing which it is told now was in that call's request.
    """
    from cos.gate import receiving

    if not (outcome.state.pending and facts.room):
        return outcome
    outcome, pending, delivery = sending.under_way(outcome, facts)
    unsent = [number for number in pending.unsent if number not in pending.ahead]
    if not unsent:
        return outcome
    room = outcome.room_left(facts.room)
    if len(delivery.pages) == 1:
        text = delivery.pages[0].text
        if isinstance(facts.channel, Pushed):
            return push(outcome, facts, unsent, before_a_call)
        if not (printed or before_a_call) and size_of(text) < room:
            # Hook context of this size reaches the model whole, and no setting lowers the limit.
            return receiving.settle(outcome.plus(Tell(text)), facts, text)
    if outcome.state.shell == "none":
        return outcome  # The denial of its first edit brings them.
    command = messages.page_command(facts.cos(), pending.id)
    if all(f"{command} {number}\n" in printed for number in unsent):
        return outcome
    commands = messages.page_commands(facts.cos(), pending.id, unsent, room - size_of(lead))
    return outcome.plus(Tell(f"{lead} {commands}"))


def push(
    outcome: Outcome, facts: Facts, numbers: Sequence[int], before_a_call: bool = False
) -> Outcome:
    """The hook hands pages over itself."""
    from cos.gate import receiving

    can_prove = facts.can_prove()
    if not numbers or (before_a_call and not can_prove):
        return outcome
    outcome, pending, delivery = sending.under_way(outcome, facts)
    for number in numbers:
        outcome = outcome.plus(Tell(delivery.pages[number - 1].text))
    if not can_prove:
        return receiving.take_on_trust(outcome, facts, numbers)
    if not pending.pushed:
        pending = pending.but(offset=facts.transcript_size())
    pushed = tuple(sorted({*pending.pushed, *numbers}))
    return outcome.having(pending=pending.but(pushed=pushed))
