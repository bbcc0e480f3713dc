"""Who is at work, and on which files. Each query uses an index, so that no hook waits for it."""

from __future__ import annotations

import json

from cos.record import Record
from cos.store import writes
from cos.store.agents import Agent
from cos.store.ledger import Ledger

LIVE = 3_600  # Seconds. For the other agents, a session that is silent for longer has gone.
SILENCE = 86_400  # Seconds. A host that is killed reports no end.
LATELY = 4 * 86_400  # Seconds. What the person still has to see must outlast a weekend.

# The index `facts_of_work` has this very condition, and serves only queries that repeat it.
_OF_WORK = "kind IN ('edit', 'early-edit', 'slipped', 'denial', 'broken', 'mended', 'waived')"
_EDITS = "kind IN ('edit', 'early-edit', 'slipped')"


class Presence(Record):
    """What the hooks remember of a session's main agent, for the board."""

    is_at_work: bool = False  # Its turn is running.
    folder: str = ""  # In which its client was started.
    last_message: str = ""  # With which its last turn ended, masked.
    tokens: int = 0  # The size of its context then, where the host sends that along.


def of(agent: Agent) -> Presence:
    return Presence(**agent.memory.get(Presence.__name__, {}))


class Peer(Record):
    """Another session that is live."""

    session: str
    target: str  # Or its intent, where it has no target.
    paths: tuple[str, ...]  # Those that it anchored on.


def _others(but: str, seen_after: float) -> tuple[str, tuple[str, float]]:
    return "FROM agents WHERE seen > ?2 AND NOT ended AND session != ?1", (but, seen_after)


def has_peers(ledger: Ledger, session: str, seen_after: float) -> bool:
    where, values = _others(session, seen_after)
    return bool(ledger.rows(f"SELECT 1 {where} LIMIT 1", *values))


def peers(ledger: Ledger, session: str, seen_after: float) -> list[Peer]:
    """A session whose subagent was seen is live, though it has itself been silent."""
    where, values = _others(session, seen_after)
    sql = f"""
        SELECT session, json_extract(state, '$.stage.task') FROM agents
        WHERE agent = session AND session IN (SELECT session {where}) ORDER BY started"""
    found = []
    for other, stored in ledger.rows(sql, *values):
        task = json.loads(stored or "{}")
        target = task.get("target") or task.get("intent", "")
        found.append(Peer(other, target, tuple(task.get("paths", ()))))
    return found


def edited(ledger: Ledger, session: str, since: float = 0) -> list[str]:
    """The files that a session and its subagents have changed, the latest first."""
    return list(dict.fromkeys(edits(ledger, session, since).values()))


def edits(ledger: Ledger, session: str, since: float) -> dict[str, str]:
    """The path of each, by the key of its fact. The latest comes first."""
    sql = f"""
        SELECT key, subject FROM facts WHERE session = ? AND at > ? AND {_OF_WORK} AND {_EDITS}
        ORDER BY at DESC"""
    found = dict(ledger.rows(sql, session, since))
    for fact in writes.not_yet_made(ledger, session):
        found.pop(fact, None)
    return found


def outcomes(ledger: Ledger, session: str) -> list[tuple[str, str, str]]:
    """The kind, rule and file of each violation and each mending, oldest first."""
    sql = f"""
        SELECT kind, subject, detail FROM facts
        WHERE session = ? AND {_OF_WORK} AND kind IN ('broken', 'mended', 'waived') ORDER BY at"""
    return ledger.rows(sql, session)


def stopped_by_a_claim(ledger: Ledger, session: str) -> str:
    """The path at which a claim has denied its last try to edit. Empty if that went through."""
    sql = f"""
        SELECT kind, subject FROM facts
        WHERE session = ? AND {_OF_WORK} AND ({_EDITS} OR (kind = 'denial' AND detail = 'claimed'))
        ORDER BY at DESC LIMIT 1"""
    return "".join(path for kind, path in ledger.rows(sql, session) if kind == "denial")


def denied_by_claims(ledger: Ledger, session: str) -> list[str]:
    """The paths."""
    return _denied(ledger, session, "claimed")


def denied_by_checks(ledger: Ledger, session: str) -> list[str]:
    """The rules."""
    return _denied(ledger, session, "violation")


def _denied(ledger: Ledger, session: str, reason: str) -> list[str]:
    sql = f"""
        SELECT DISTINCT subject FROM facts
        WHERE session = ? AND {_OF_WORK} AND kind = 'denial' AND detail = ?"""
    return ledger.column(sql, session, reason)


def lately_seen(ledger: Ledger, seen_after: float) -> list[tuple[str, str, str]]:
    """The session, root and gate of each, without the rounds of a loop."""
    sql = """
        SELECT session, root, gate FROM agents
        WHERE seen > ? AND agent = session AND round = ''"""
    return ledger.rows(sql, seen_after)
