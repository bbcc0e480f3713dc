"""When agents' commands ran that could write unseen, and which names they showed."""

from __future__ import annotations

import json

from cos.record import Record
from cos.store.agents import Who
from cos.store.ledger import Ledger

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

_KEPT_SECONDS = 86_400


class Call(Record):
    agent: str  # `Who.key`
    started: float
    ended: float
    gate_was_shut: bool
    file_names: set[str]  # As fingerprints, since a command may hold credentials.


def begin(
    ledger: Ledger, who: Who, call: str, root: str, at: float, is_shut: bool, names: Iterable[str]
) -> None:
    sql = "INSERT OR REPLACE INTO calls VALUES (?, ?, ?, ?, NULL, ?, ?)"
    ledger.rows(sql, who.key, call, root, at, is_shut, " ".join(names))


def end(ledger: Ledger, who: Who, calls: list[str], at: float) -> None:
    sql = """UPDATE calls SET ended = ?
        WHERE agent = ? AND call IN (SELECT value FROM json_each(?))"""
    ledger.rows(sql, at, who.key, json.dumps(calls))


def since(ledger: Ledger, root: str, start: float, now: float) -> list[Call]:
    """Every agent's calls in a checkout that ran at some time after `start`."""
    sql = """SELECT agent, started, coalesce(ended, ?1), shut, words FROM calls
        WHERE root = ?2 AND coalesce(ended, ?1) >= ?3 ORDER BY started"""
    found = []
    for agent, started, ended, shut, words in ledger.rows(sql, now, root, start):
        found.append(Call(agent, started, ended, bool(shut), set(words.split())))
    return found


def drop_old(ledger: Ledger, now: float) -> None:
    ledger.rows("DELETE FROM calls WHERE started < ?", now - _KEPT_SECONDS)
