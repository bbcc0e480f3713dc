"""Short questions to the ledger about what agents have done."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import NamedTuple

from cos.model import Task
from cos.store import writes
from cos.store.agents import Who
from cos.store.ledger import Ledger

_RECENT_EDITS = 50


class Edit(NamedTuple):
    fact: str
    at: float
    who: Who
    kind: str
    path: str


def recent_edits(ledger: Ledger, path: str) -> list[Edit]:
    """Newest first, of a file or of all below a folder, and of the folders around it.

    A `changed-during` fact is none, since nothing shows who made that change.
    """
    first = last = path
    if path.endswith("/"):
        first = path.removeprefix("./")
        last = f"{first}\U0010ffff"
    parts = path.split("/")
    # A folder that a command has made was recorded before it was known to be one.
    around = ["/".join(parts[:depth]) + end for depth in range(1, len(parts)) for end in ("", "/")]
    sql = """
        SELECT key, at, consumer, session, agent, kind, subject FROM facts
        WHERE (subject BETWEEN ? AND ? OR subject IN (SELECT value FROM json_each(?)))
            AND kind IN ('edit', 'early-edit', 'slipped')
        ORDER BY at DESC LIMIT ?"""
    edits = []
    for row in ledger.rows(sql, first, last, json.dumps(around), _RECENT_EDITS):
        key, at, consumer, session, agent, kind, file = row
        if key not in writes.not_yet_made(ledger, session):
            edits.append(Edit(key, at, Who(consumer, session, agent), kind, file))
    return edits


def rules_loaded_until(ledger: Ledger, who: Who, at: float) -> list[str]:
    sql = """
        SELECT DISTINCT rule FROM load_rules
        WHERE load IN (
            SELECT id FROM loads WHERE session = ? AND agent = ? AND at <= ? AND proof != 'pending'
        )"""
    return ledger.column(sql, who.session, who.agent, at)


def task_at(ledger: Ledger, who: Who, at: float) -> Task:
    """The intent and the target of the agent's last load up to that time.

    A `start` load belongs to no task, though it may come in the middle of one.
    """
    sql = """
        SELECT intent, target FROM loads
        WHERE session = ? AND agent = ? AND at <= ? AND kind != 'start'
        ORDER BY at DESC LIMIT 1"""
    rows = ledger.rows(sql, who.session, who.agent, at)
    return Task(*rows[0]) if rows else Task()


def rules_for_a_target(ledger: Ledger, target: str, until: float) -> list[str]:
    """Those of the last session that had this target by that time."""
    sql = """
        SELECT DISTINCT rule FROM load_rules WHERE load IN (
            SELECT id FROM loads WHERE at <= ?2 AND session = (
                SELECT session FROM loads WHERE target = ?1 AND at <= ?2 ORDER BY id DESC LIMIT 1
            )
        )"""
    return ledger.column(sql, target, until)


def waived_files(ledger: Ledger, session: str, rule: str, since: float) -> list[str]:
    sql = """
        SELECT DISTINCT detail FROM facts
        WHERE subject = ? AND kind = 'waived' AND session = ? AND at >= ?"""
    return ledger.column(sql, rule, session, since)


def was_ever_loaded(ledger: Ledger, rule: str) -> bool:
    return bool(ledger.rows("SELECT 1 FROM load_rules WHERE rule = ? LIMIT 1", rule))


def size_of_texts(ledger: Ledger, hashes: Iterable[str]) -> int:
    """In bytes."""
    sql = """
        SELECT total(length(CAST(text AS BLOB))) FROM texts
        WHERE hash IN (SELECT value FROM json_each(?))"""
    (size,) = ledger.column(sql, json.dumps(list(hashes)))
    return int(size)
