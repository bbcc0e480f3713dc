"""The ledger, read from a snapshot into sessions."""

from __future__ import annotations

import json
import sqlite3
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple

from cos.model import UsageError, seconds
from cos.project import Project
from cos.store.facts import USES
from cos.store.ledger import Ledger

DECLARED = ("anchor", "add", "late")  # The other kinds of load repeat what one of these has declared.


def moment(text: str) -> float:
    """`7d` for seven days ago, or an ISO date or time."""
    if (age := seconds(text)) is not None:
        return time.time() - age
    try:
        return datetime.fromisoformat(text.strip()).timestamp()
    except ValueError:
        raise UsageError(
            f"{text} is no time", "write an age such as 12h, 7d or 4w, or a date such as 2027-01-31"
        ) from None


@dataclass(frozen=True)
class Selection:
    since: str = ""
    until: str = ""
    consumer: str = ""
    session: str = ""  # A prefix is enough.

    def where(self) -> tuple[str, list[Any]]:
        times = [moment(self.since) if self.since else 0, moment(self.until) if self.until else float("inf")]
        sql = "at >= ?1 AND at < ?2 AND ?3 IN ('', consumer) AND substr(session, 1, length(?4)) = ?4"
        return sql, [*times, self.consumer, self.session]


class Entry(NamedTuple):
    """One rule of a load."""

    rule: str
    via: str
    source: str
    bytes: str


class Load(NamedTuple):
    at: float
    agent: str
    kind: str
    intent: str
    target: str
    mode: str
    roots: list[str]
    routed: int
    proof: str
    bytes: int
    ids: str  # Its rules and its entries stay joined: a million of them must not become objects.
    lines: str

    def entries(self) -> list[Entry]:
        return [Entry(*line.split(" ")) for line in self.lines.splitlines()]

    def entry(self, rule: str) -> Entry | None:
        lines = f"\n{self.lines}\n"
        at = lines.find(f"\n{rule} ") + 1
        return Entry(*lines[at : lines.index("\n", at)].split(" ")) if at else None


class Fact(NamedTuple):
    at: float
    agent: str
    kind: str
    subject: str
    detail: str


@dataclass
class Session:
    consumer: str
    session: str
    window: int = 0
    loads: list[Load] = field(default_factory=list)
    facts: list[Fact] = field(default_factory=list)

    @property
    def at(self) -> float:
        return min([load.at for load in self.loads[:1]] + [fact.at for fact in self.facts[:1]])

    @cached_property
    def used(self) -> set[str]:
        return {fact.subject for fact in self.facts if fact.kind in USES}

    def has(self, rule: str) -> bool:
        return rule in self.used or any(load.entry(rule) for load in self.loads)


def tally(loads: Iterable[Load]) -> Counter[Entry]:
    """How often each rule came in each way."""
    lines: Counter[str] = Counter()
    for load in loads:
        lines.update(load.lines.splitlines())
    return Counter({Entry(*line.split(" ")): number for line, number in lines.items()})


def snapshot(project: Project) -> sqlite3.Connection | None:
    ledger = Ledger.existing(project)
    return ledger.snapshot() if ledger else None


def sessions(project: Project, selection: Selection) -> list[Session]:
    """Oldest first."""
    found: dict[tuple[str, str], Session] = {}
    where, values = selection.where()
    if (db := snapshot(project)) is None:
        return []
    for key, load in _loads(db, where, values):
        (found.get(key) or found.setdefault(key, Session(*key))).loads.append(load)
    for row in db.execute(
        f"SELECT consumer, session, {', '.join(Fact._fields)} FROM facts WHERE {where} ORDER BY at", values
    ):
        (found.get(row[:2]) or found.setdefault(row[:2], Session(*row[:2]))).facts.append(Fact(*row[2:]))
    for consumer, session, window in db.execute("SELECT consumer, session, window FROM agents WHERE agent = session"):
        if one := found.get((consumer, session)):
            one.window = window
    db.close()
    for one in found.values():
        one.loads.sort()
    return sorted(found.values(), key=lambda one: one.at)


def _loads(db: sqlite3.Connection, where: str, values: list[Any]) -> Iterator[tuple[tuple[str, str], Load]]:
    sql = f"""SELECT consumer, session, at, agent, kind, intent, target, mode, roots, routed, proof, loads.bytes,
            group_concat(rule, ' '), group_concat(rule || ' ' || via || ' ' || source || ' ' || load_rules.bytes, '\n')
        FROM loads LEFT JOIN load_rules ON load = id WHERE {where} GROUP BY id"""
    for row in db.execute(sql, values):
        yield row[:2], Load._make((*row[2:8], json.loads(row[8]), *row[9:12], row[12] or "", row[13] or ""))
