"""The board as data. The terminal, the page and the JSON all show this."""

from __future__ import annotations

from typing import Any

from cos.board import last_change, night, sessions
from cos.claims import leases, slots
from cos.project import Project
from cos.store import names, presence
from cos.store.index import Index
from cos.store.ledger import Ledger

Row = dict[str, Any]

_OF_THE_LEDGER = ("agents", "claims", "slots", "blocked", "shared")


def board(index: Index, session: str, path: str) -> Row:
    """With a session or a path, only what concerns it."""
    project = index.project
    ledger = Ledger.existing(project)
    tables: dict[str, list[Row]] = {name: [] for name in _OF_THE_LEDGER}
    if ledger:
        tables = _tables(index, ledger, path)
    if session:
        start = names.session_of(project, session)
        for name, rows in tables.items():
            tables[name] = [row for row in rows if _concerns(row, start)]
    named = [one for rows in tables.values() for row in rows for one in _sessions_in(row)]
    is_whole = not (session or path)
    checkouts = night.checkouts(project, ledger) if is_whole else []
    return {
        **tables,
        "names": {one: names.of(ledger, one) for one in named} if ledger else {},
        "night": night.tasks(project) if is_whole else [],
        "questions": night.questions(project, checkouts),
        "candidates": night.candidates(project, checkouts),
        "last_change": last_change.find(project, ledger, path) if path else None,
    }


def main_agents(found: Row) -> list[Row]:
    """One row for each session."""
    by_session: dict[str, Row] = {}
    for row in found["agents"]:
        if row["agent"] == row["session"] or row["session"] not in by_session:
            by_session[row["session"]] = row
    return list(by_session.values())


def _tables(index: Index, ledger: Ledger, path: str) -> dict[str, list[Row]]:
    agents = sessions.rows(index, ledger)
    mains = main_agents({"agents": agents})
    return {
        "agents": agents,
        "claims": _claims(index.project, ledger, path),
        "slots": _slots(index.project, ledger, path),
        "blocked": [row for agent in mains for row in _obstacles(index.project, ledger, agent)],
        "shared": [row for row in _shared(mains) if path in ("", row["path"])],
    }


def _obstacles(project: Project, ledger: Ledger, agent: Row) -> list[Row]:
    """Also the claims that it has met and gone around."""
    session = agent["session"]
    rows = []
    if agent["gate"] == "waiting":
        rows.append({"session": session, "path": "", "by": "your reply to its target"})
    for path in presence.denied_by_claims(ledger, session):
        if owner := leases.owner(project, ledger, path, session):
            rows.append({"session": session, "path": path, "by": owner.session})
    if agent["blocked"]:
        rows.append({"session": session, "path": "", "by": agent["blocked"]})
    return rows


def _sessions_in(row: Row) -> list[str]:
    named = [row.get("session"), row.get("from"), row.get("to"), *row.get("sessions", ())]
    return list(filter(None, named))


def _concerns(row: Row, start: str) -> bool:
    return any(session.startswith(start) for session in _sessions_in(row))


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
            rows.append(slots.as_json(project, ledger, slot))
    return rows


def _shared(mains: list[Row]) -> list[Row]:
    """The files that more than one session has changed."""
    by_path: dict[str, list[Row]] = {}
    for agent in mains:
        for path in agent["changed"]:
            by_path.setdefault(path, []).append(agent)
    rows = []
    for path, sharers in sorted(by_path.items()):
        if len(sharers) > 1:
            rows.append({"path": path, "sessions": [one["session"] for one in sharers]})
    return rows
