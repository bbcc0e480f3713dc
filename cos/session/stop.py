"""A turn or a session ends."""

from __future__ import annotations

from cos.delivery import gate
from cos.events import End, Stop
from cos.session import audit, evidence
from cos.session.visit import Visit
from cos.store import agents
from cos.store.ledger import Ledger


def on_stop(visit: Visit, what: Stop | End) -> None:
    visit.mark(announced=False, anchored_in="")
    audit.end_of_turn(visit)
    evidence.collect_citations(visit, what.message if isinstance(what, Stop) else "")
    if isinstance(what, End) or visit.who.is_subagent:
        visit.change(ended=True)
        if gate.pending_of(visit.gate) is None:
            visit.later(agents.drop_deliveries, visit.who)
    if isinstance(what, End):
        children = "UPDATE agents SET ended = 1 WHERE session = ? AND agent != session"
        visit.later(Ledger.rows, children, visit.who.session)
