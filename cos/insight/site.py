"""`cos site`: who is here, what each owns, who waits for whom, and who last changed a path."""

from __future__ import annotations

import os
from typing import Any

from cos.claims import leases, slots
from cos.insight import status
from cos.project import Project
from cos.store import activity, agents
from cos.store.index import Index
from cos.store.ledger import Ledger

Row = dict[str, Any]

_CLOCK_SLACK = 2  # Seconds. Some file systems keep times no more exactly.


def board(index: Index, session: str, path: str) -> Row:
    """With a session or a path, only what concerns it."""
    ledger = Ledger.existing(index.project)
    if ledger is None:
        return {"agents": [], "claims": [], "slots": [], "blocked": [], "last_change": None}
    live = status.sessions(index)
    tables = {
        "agents": live,
        "claims": _claims(index.project, ledger, path),
        "slots": _slots(index.project, ledger, path),
        "blocked": _blocked_by_the_gate(index.project, ledger) + _blocked_by_their_own_word(live),
    }
    if session:
        for name, rows in tables.items():
            tables[name] = [row for row in rows if _concerns(row, session)]
    last_change = _last_change(index, ledger, path) if path else None
    return {**tables, "last_change": last_change}


def slot_json(project: Project, ledger: Ledger, slot: slots.Slot) -> Row:
    owner = leases.owner(project, ledger, slot.path)
    return {
        "id": slot.id,
        "path": slot.path,
        "note": slot.note,
        "from": slot.author,
        "to": owner and owner.session,
    }


def _concerns(row: Row, session: str) -> bool:
    """A slot names two sessions, and every other row one."""
    return any(str(row.get(key)).startswith(session) for key in ("session", "from", "to"))


def _claims(project: Project, ledger: Ledger, path: str) -> list[Row]:
    # A pattern with braces is stored as several globs, and is shown once.
    rows = {}
    for claim in leases.live(ledger):
        if path and not leases.covers(project, claim, path):
            continue
        rows[claim.session, claim.pattern] = {
            "session": claim.session,
            "pattern": claim.pattern,
            "target": leases.target_of(ledger, claim.session),
            "expires": claim.expires,
        }
    return list(rows.values())


def _slots(project: Project, ledger: Ledger, path: str) -> list[Row]:
    rows = []
    for slot in slots.open_slots(ledger):
        if not path or slot.path == path:
            rows.append(slot_json(project, ledger, slot))
    return rows


def _blocked_by_the_gate(project: Project, ledger: Ledger) -> list[Row]:
    rows = []
    live_sessions = set()
    for agent in status.live_agents(ledger):
        session = agent.who.session
        live_sessions.add(session)
        if agent.state == "waiting":
            rows.append({"session": session, "path": "", "by": "your reply to its target"})
    for session, path in activity.recent_denials_by_claims(ledger):
        if session not in live_sessions:
            continue
        owner = leases.owner(project, ledger, path, session)
        if owner:  # Otherwise the claim has ended since.
            rows.append({"session": session, "path": path, "by": owner.session})
    return rows


def _blocked_by_their_own_word(live: list[Row]) -> list[Row]:
    rows = []
    for agent in live:
        # The reason is the session's, so its subagents would only repeat it.
        if agent["blocked"] and agent["agent"] == agent["session"]:
            rows.append({"session": agent["session"], "path": "", "by": agent["blocked"]})
    return rows


def _last_change(index: Index, ledger: Ledger, path: str) -> Row | None:
    for edit in activity.recent_edits(ledger, path):
        agent = agents.find(ledger, edit.who)
        worktree = agent.root if agent else index.project.root
        file = os.path.join(worktree, path)
        if os.path.exists(file) and os.stat(file).st_ctime < edit.at - _CLOCK_SLACK:
            continue  # The gate let the edit through, but the user or the tool refused it.
        task = activity.task_at(ledger, edit.who, edit.at)
        return {
            "path": path,
            "at": edit.at,
            "consumer": edit.who.consumer,
            "session": edit.who.session,
            "kind": edit.kind,
            "intent": task.intent,
            "target": task.target,
            "rules": activity.rules_loaded_until(ledger, edit.who, edit.at),
        }
    return None
