"""The ledger's claims on paths, and the notes that are left for their owners."""

from __future__ import annotations

import time

from cos.record import Record
from cos.store.index import Index
from cos.store.ledger import Ledger


class Claim(Record):
    """One brace-free glob of a claimed pattern."""

    session: str
    pattern: str
    glob: str
    folder: str  # Every match starts with this; it is empty or ends in a slash.
    suffix: str
    regex: str
    lease: float  # Seconds.
    expires: float
    named: str  # What the agent typed: the pattern, or a rule's id.


class Slot(Record):
    id: int
    at: float
    path: str
    note: str
    author: str
    told: str  # The last session that was given it.


def _claims(ledger: Ledger, condition: str, *values: str) -> list[Claim]:
    rows = ledger.rows(f"SELECT * FROM claims WHERE {condition} ORDER BY rowid", *values)
    return [Claim(*row) for row in rows]


def of_all(ledger: Ledger) -> list[Claim]:
    return _claims(ledger, "1")


def of_session(ledger: Ledger, session: str) -> list[Claim]:
    return _claims(ledger, "session = ?", session)


def of_others(ledger: Ledger, session: str) -> list[Claim]:
    return _claims(ledger, "session != ?", session)


def near(ledger: Ledger, path: str, other_than: str) -> list[Claim]:
    """The claims of other sessions that could cover a path, by any spelling of it."""
    if path.endswith("/") or not path.isascii():
        return of_others(ledger, other_than)
    # SQLite's `lower` knows only ASCII, so a folder with other characters is always returned.
    is_above = "instr(lower(?), lower(folder)) = 1 OR folder GLOB '*[^ -~]*'"
    return _claims(ledger, f"session != ? AND ({is_above})", other_than, path)


def replace_all(ledger: Ledger, claims: list[Claim]) -> None:
    ledger.rows("DELETE FROM claims")
    rows = [tuple(claim.fields().values()) for claim in claims]
    ledger.many("INSERT OR REPLACE INTO claims VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)


def restart_leases(ledger: Ledger, claims: list[Claim], start: float) -> None:
    rows = [(start, claim.session, claim.pattern, claim.glob) for claim in claims]
    ledger.many(
        "UPDATE claims SET expires = ? + lease WHERE session = ? AND pattern = ? AND glob = ?", rows
    )


def delete(ledger: Ledger, session: str, patterns: list[str]) -> None:
    rows = [(session, pattern) for pattern in patterns]
    ledger.many("DELETE FROM claims WHERE session = ? AND pattern = ?", rows)


def delete_session(ledger: Ledger, session: str) -> None:
    ledger.rows("DELETE FROM claims WHERE session = ?", session)


def running_transcripts(ledger: Ledger, session: str) -> list[str]:
    return ledger.column("SELECT transcript FROM agents WHERE session = ? AND NOT ended", session)


def last_target(ledger: Ledger, session: str) -> str:
    query = "SELECT target FROM loads WHERE session = ? ORDER BY id DESC LIMIT 1"
    return "".join(ledger.column(query, session))


def rule_patterns(index: Index) -> list[tuple[str, str]]:
    """Each rule with each pattern of its `Paths:` line."""
    return index.rows("SELECT DISTINCT rule, pattern FROM globs")


def open_slots(ledger: Ledger) -> list[Slot]:
    rows = ledger.rows("SELECT id, at, path, note, author, told FROM slots WHERE closed IS NULL")
    return [Slot(*row) for row in rows]


def add_slot(ledger: Ledger, path: str, note: str, author: str) -> int | None:
    query = "INSERT INTO slots VALUES (NULL, ?, ?, ?, ?, '', NULL)"
    return ledger.insert(query, time.time(), path, note, author)


def close_slot(ledger: Ledger, number: int) -> bool:
    """Whether it was open."""
    query = "UPDATE slots SET closed = ? WHERE id = ? AND closed IS NULL"
    return bool(ledger.change(query, time.time(), number))


def mark_told(ledger: Ledger, slot: Slot, session: str) -> None:
    ledger.rows("UPDATE slots SET told = ? WHERE id = ?", session, slot.id)
