"""`cos hook HOST --part N`: one part of the `always` rules, for a context that begins.

These handlers run beside the gate's own, in any order. So they leave the agent's state alone, and
only note what they gave. `cos.gate.parts` reads those notes at the agent's next event.
"""

from __future__ import annotations

from cos import caller
from cos.delivery import parts
from cos.events import Event, Reply, Start
from cos.hook import projects, translation
from cos.hosts.base import Host
from cos.model import Delivery
from cos.store import agents, deliveries
from cos.store.agents import Agent, Who
from cos.store.index import Index
from cos.store.ledger import HOOK_PATIENCE, Ledger

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection


def hand_over(host: Host, event: Event, number: int) -> Reply:
    index = projects.speaking(host, event)
    if index is None or not isinstance(event.what, Start):
        return Reply()
    expected = {}
    if index.has_agent_files:
        from cos.delivery import by_host

        expected = by_host.at_the_start(index, host, event).rules
    if number > max(parts.count(index, mode, expected) for mode in (False, True)):
        return Reply()
    ledger = Ledger(index.project, HOOK_PATIENCE)
    who = Who(host.name, event.session, event.agent)
    if _still_holds_them(ledger, who, event.what):
        return Reply()
    lead = agents.find(ledger, who.but(agent=who.session))
    delivery = for_event(index, event, lead, expected)
    if delivery is None or number > len(delivery.pages):
        return Reply()
    text = delivery.pages[number - 1].text
    with ledger:
        deliveries.note_part(ledger, who, number, text)
    return Reply(context=text)


def for_event(
    index: Index, event: Event, lead: Agent | None, expected: Collection[str]
) -> Delivery | None:
    """The parts as each handler cuts them, and the gate expects them. `lead` is the main agent."""
    is_unattended = caller.is_unattended()
    if lead and not translation.begins_anew(event):
        is_unattended = is_unattended or lead.works_alone
    return parts.delivery(index, is_unattended, expected)


def _still_holds_them(ledger: Ledger, who: Who, start: Start) -> bool:
    """The answer is the same before and after the gate's handler has run."""
    if start.source not in ("resume", "subagent"):
        return False
    agent = agents.find(ledger, who)
    return bool(agent and not agent.gate.takes_parts)
