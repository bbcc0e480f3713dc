"""The board as data. The terminal, the page and the JSON all show this."""

from __future__ import annotations

from typing import Any

from cos.board import last_change, night, sessions
from cos.claims import leases, slots
from cos.project import Project
from cos.store import names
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
    is_whole = not (session or path)
    return {
        **tables,
        "night": night.tasks(project) if is_whole else [],
        "candidates": night.candidates(project) if is_whole else [],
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
    blocked = [{"session": one["session"]} | one["obstacle"] for one in mains if one["obstacle"]]
    for agent in agents:
        del agent["obstacle"]
    return {
        "agents": agents,
        "claims": _claims(index.project, ledger, path),
        "slots": _slots(index.project, ledger, path),
        "blocked": blocked,
        "shared": [row for row in _shared(mains) if path in ("", row["path"])],
    }


def _concerns(row: Row, start: str) -> bool:
    named = [row.get("session"), row.get("from"), row.get("to"), *row.get("sessions", ())]
    return any(session and session.startswith(start) for session in named)


def _claims(project: Project, ledger: Ledger, path: str) -> list[Row]:
    # A pattern with braces is stored as several globs, and is shown once.
    rows = {}
    for claim in leases.live(ledger):
        if path and not leases.covers(project, claim, path):
            continue
        rows[claim.session, claim.pattern] = {
            "session": claim.session,
            "name": names.of(ledger, claim.session),
            "pattern": claim.pattern,
            "target": leases.target_of(ledger, claim.session),
            "expires": claim.expires,
        }
    return list(rows.values())


def _slots(project: Project, ledger: Ledger, path: str) -> list[Row]:
    rows = []
    for slot in slots.open_slots(ledger):
        if not path or slot.path == path:
            row = slots.as_json(project, ledger, slot)
            row["from_name"] = names.of(ledger, row["from"])
            row["to_name"] = row["to"] and names.of(ledger, row["to"])
            rows.append(row)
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
            ids = [one["session"] for one in sharers]
            rows.append({"path": path, "sessions": ids, "names": [one["name"] for one in sharers]})
    return rows
