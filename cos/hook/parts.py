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
from cos.store import agents, deliveries
from cos.store.agents import Who
from cos.store.ledger import HOOK_PATIENCE, Ledger


def hand_over(host: Host, event: Event, number: int) -> Reply:
    index = projects.speaking(host, event)
    if index is None or not isinstance(event.what, Start):
        return Reply()
    if number > max(parts.count(index, mode) for mode in (False, True)):
        return Reply()
    ledger = Ledger(index.project, HOOK_PATIENCE)
    who = Who(host.name, event.session, event.agent)
    if _still_holds_them(ledger, who, event.what):
        return Reply()
    is_unattended = caller.is_unattended()
    if not translation.begins_anew(event):
        lead = agents.find(ledger, who.but(agent=who.session))
        is_unattended = is_unattended or bool(lead and lead.works_alone)
    delivery = parts.delivery(index, is_unattended)
    if delivery is None or number > len(delivery.pages):
        return Reply()
    text = delivery.pages[number - 1].text
    with ledger:
        deliveries.note_part(ledger, who, number, text)
    return Reply(context=text)


def _still_holds_them(ledger: Ledger, who: Who, start: Start) -> bool:
    """The answer is the same before and after the gate's handler has run."""
    if start.source not in ("resume", "subagent"):
        return False
    agent = agents.find(ledger, who)
    return bool(agent and not agent.gate.takes_parts)
