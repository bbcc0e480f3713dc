"""`cos site`: who is here, what each owns, who waits for whom, and who last changed a path."""

from __future__ import annotations

import os
from typing import Any

from cos.claims import leases, slots
from cos.insight import status
from cos.store import agents
from cos.store.index import Index
from cos.store.ledger import Ledger

_RECENT_FACTS = 5_000


def board(index: Index, session: str, path: str) -> dict[str, Any]:
    """With a session or a path, only what concerns it."""
    ledger = Ledger.existing(index.project)
    if ledger is None:
        return {"agents": [], "claims": [], "slots": [], "blocked": [], "last_change": None}
    claims = {
        (one.session, one.pattern): one
        for one in leases.live(ledger)
        if not path or one.covers(path)
    }
    sessions = status.sessions(index)
    found: dict[str, Any] = {
        "agents": sessions,
        "claims": [
            {
                "session": one.session,
                "pattern": one.pattern,
                "target": leases.target_of(ledger, one.session),
                "expires": one.expires,
            }
            for one in claims.values()
        ],
        "slots": [
            slot_json(ledger, slot) for slot in slots.open_slots(ledger) if path in ("", slot.path)
        ],
        "blocked": [*_blocked(ledger), *_blocked_by_their_own_word(sessions)],
    }
    for name, rows in found.items() if session else ():
        found[name] = [
            row
            for row in rows
            if any(str(row.get(key)).startswith(session) for key in ("session", "from", "to"))
        ]
    return found | {"last_change": _last_change(index, ledger, path) if path else None}


def slot_json(ledger: Ledger, slot: slots.Slot) -> dict[str, Any]:
    owner = leases.owner(ledger, slot.path)
    return {
        "id": slot.id,
        "path": slot.path,
        "note": slot.note,
        "from": slot.author,
        "to": owner and owner.session,
    }


def _blocked(ledger: Ledger) -> list[dict[str, str]]:
    live = status.live_agents(ledger)
    found = [
        {"session": a.who.session, "path": "", "by": "your reply to its target"}
        for a in live
        if a.state == "waiting"
    ]
    sql = """SELECT DISTINCT session, subject FROM facts
        WHERE rowid > (SELECT max(rowid) FROM facts) - ? AND kind = 'denial' AND detail = 'claimed'"""
    for session, path in ledger.rows(sql, _RECENT_FACTS):
        if any(agent.who.session == session for agent in live) and (
            owner := leases.owner(ledger, path, session)
        ):
            found.append({"session": session, "path": path, "by": owner.session})
    return found


def _blocked_by_their_own_word(sessions: list[dict[str, Any]]) -> list[dict[str, str]]:
    return [
        {"session": one["session"], "path": "", "by": one["blocked"]}
        for one in sessions
        if one["blocked"] and one["agent"] == one["session"]
    ]


def _last_change(index: Index, ledger: Ledger, path: str) -> dict[str, Any] | None:
    sql = """SELECT at, consumer, session, agent, kind FROM facts
        WHERE subject = ? AND kind IN ('edit', 'early-edit', 'slipped') ORDER BY at DESC LIMIT 50"""
    for at, consumer, session, agent, kind in ledger.rows(sql, path):
        known = agents.find(ledger, agents.Who(consumer, session, agent))
        file = os.path.join(known.root if known else index.project.root, path)
        if os.path.exists(file) and os.stat(file).st_ctime < at - 2:
            continue  # The gate let the edit through, but the user or the tool refused it.
        loads = "FROM loads WHERE session = ? AND agent = ? AND at <= ?"
        rules = ledger.column(
            f"SELECT DISTINCT rule FROM load_rules WHERE load IN (SELECT id {loads})",
            session,
            agent,
            at,
        )
        target = "".join(
            ledger.column(f"SELECT target {loads} ORDER BY at DESC LIMIT 1", session, agent, at)
        )
        return {
            "path": path,
            "at": at,
            "consumer": consumer,
            "session": session,
            "kind": kind,
            "target": target,
            "rules": rules,
        }
    return None
