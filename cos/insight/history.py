"""The ledger, read from a snapshot into sessions."""

from __future__ import annotations

import json
import re
import sqlite3
import sys
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple

from cos.model import CosError, UsageError, seconds, some
from cos.project import Project
from cos.store.facts import USES
from cos.store.index import Index
from cos.store.ledger import Ledger

DECLARED = (
    "anchor",
    "add",
    "late",
)  # The other kinds of load repeat what one of these has declared.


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

    def where(self, db: sqlite3.Connection | None) -> tuple[str, list[Any]]:
        times = [
            moment(self.since) if self.since else 0,
            moment(self.until) if self.until else float("inf"),
        ]
        names = [
            _known(db, column, typed)
            for column, typed in (("consumer", self.consumer), ("session", self.session))
        ]
        return "at >= ?1 AND at < ?2 AND ?3 IN ('', consumer) AND ?4 IN ('', session)", [
            *times,
            *names,
        ]


def _known(db: sqlite3.Connection | None, column: str, typed: str) -> str:
    """The one consumer or session that a prefix stands for."""
    if not typed:
        return ""
    sql = " UNION ".join(
        f"SELECT {column} FROM {table} WHERE instr({column}, ?1) = 1"
        for table in ("loads", "facts")
    )
    found = [name for (name,) in db.execute(sql, [typed])] if db else []
    if typed not in found and len(found) != 1:
        remedy = (
            f"did you mean one of {some(found)}?"
            if found
            else f"`cos report --view {column}s` lists them"
        )
        raise CosError(f"the ledger has no {'single ' * bool(found)}{column} {typed}", remedy)
    return typed if typed in found else str(found[0])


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


def sessions(index: Index, selection: Selection) -> list[Session]:
    """Oldest first."""
    found: dict[tuple[str, str], Session] = {}
    db = snapshot(index.project)
    where, values = selection.where(db)
    if db is None:
        return []
    for key, load in _loads(db, where, values):
        (found.get(key) or found.setdefault(key, Session(*key))).loads.append(load)
    for row in db.execute(
        f"SELECT consumer, session, {', '.join(Fact._fields)} FROM facts WHERE {where} ORDER BY at",
        values,
    ):
        (found.get(row[:2]) or found.setdefault(row[:2], Session(*row[:2]))).facts.append(
            Fact(row[2], *map(sys.intern, row[3:]))
        )
    for consumer, session, window in db.execute(
        "SELECT consumer, session, window FROM agents WHERE agent = session"
    ):
        if one := found.get((consumer, session)):
            one.window = window
    db.close()
    for one in found.values():
        one.loads.sort()
    if renamed := index.replacements():
        for one in found.values():
            _follow_renames(one, renamed)
    return sorted(found.values(), key=lambda one: one.at)


def _follow_renames(session: Session, renamed: dict[str, str]) -> None:
    """A rule keeps its history under its new id."""

    def current(text: str) -> str:
        return re.sub(r"\S+", lambda word: renamed.get(word[0], word[0]), text)

    session.facts = [
        f._replace(subject=renamed.get(f.subject, f.subject)) if f.kind in USES else f
        for f in session.facts
    ]
    for at, load in enumerate(session.loads):
        if not renamed.keys().isdisjoint([*load.ids.split(), *load.roots]):
            session.loads[at] = load._replace(
                roots=list(map(current, load.roots)),
                ids=current(load.ids),
                lines=current(load.lines),
            )


def _loads(
    db: sqlite3.Connection, where: str, values: list[Any]
) -> Iterator[tuple[tuple[str, str], Load]]:
    sql = f"""SELECT consumer, session, at, agent, kind, intent, target, mode, roots, routed, proof, loads.bytes,
            group_concat(rule, ' '), group_concat(rule || ' ' || via || ' ' || source || ' ' || load_rules.bytes, '\n')
        FROM loads LEFT JOIN load_rules ON load = id WHERE {where} GROUP BY id"""
    for row in db.execute(sql, values):
        yield (
            row[:2],
            Load._make(
                (
                    *row[2:8],
                    json.loads(row[8]),
                    *row[9:12],
                    *(sys.intern(one or "") for one in row[12:]),
                )
            ),
        )
