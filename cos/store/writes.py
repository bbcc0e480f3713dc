"""The writes that the gate has let through, until they have ended, and the lines that they left.

A write is recorded as a fact before its call runs, since a client may be killed before it reports
the result. If the file then proves to be as it was, the fact becomes a `no-change`.
"""

from __future__ import annotations

import json
import os

from cos.files import CLOCK_TICK, last_change, stamp
from cos.record import Record
from cos.store import facts
from cos.store.agents import Who
from cos.store.ledger import Ledger

# Seconds. A call with no result may have been refused, and a later change be the person's own.
AT_ONCE = 10


class Content(Record):
    """A file's text as checksums."""

    whole: int
    lines: list[int]


class Running(Record):
    call: str
    root: str
    path: str  # From the root. A folder ends in a slash.
    began: float
    stamp: int  # 0 if there was no file.
    was_executable: bool
    before: Content | None  # None for a folder, and for a file that was not worth reading.

    @property
    def file(self) -> str:
        return os.path.join(self.root, self.path)

    def was_made_at_once(self) -> bool:
        at, _ = last_change(self.file)
        is_in_time = self.began - CLOCK_TICK <= at <= self.began + AT_ONCE
        return is_in_time and stamp(self.file) != self.stamp


def begin(ledger: Ledger, who: Who, kind: facts.Kind, detail: str, write: Running) -> None:
    fact = facts.add(ledger, who, kind, write.path, detail)
    fields = json.dumps(write, default=Record.fields)
    ledger.rows("INSERT INTO writes VALUES (?, ?, ?, ?)", fact, who.session, who.agent, fields)


def any_running(ledger: Ledger, who: Who) -> bool:
    sql = "SELECT 1 FROM writes WHERE session = ? AND agent = ? LIMIT 1"
    return bool(ledger.rows(sql, who.session, who.agent))


def running(ledger: Ledger, session: str, agent: str = "") -> dict[str, Running]:
    """By the key of each one's fact. With no agent, those of the whole session."""
    sql = "SELECT fact, fields FROM writes WHERE session = ?1 AND ?2 IN (agent, '')"
    found = {}
    for fact, stored in ledger.rows(sql, session, agent):
        fields = json.loads(stored)
        before = fields.pop("before")
        found[fact] = Running(**fields, before=Content(**before) if before else None)
    return found


def not_yet_made(ledger: Ledger, session: str) -> list[str]:
    """The facts of the writes that still wait, perhaps for the user's leave."""
    return [fact for fact, one in running(ledger, session).items() if not one.was_made_at_once()]


def has_a_rival(ledger: Ledger, who: Who, write: Running) -> bool:
    """Whether another session has edited the file since this write began."""
    sql = """SELECT 1 FROM facts
        WHERE subject = ? AND kind IN ('edit', 'early-edit') AND at >= ? AND session != ? LIMIT 1"""
    return bool(ledger.rows(sql, write.path, write.began, who.session))


def end(ledger: Ledger, who: Who, fact: str, has_changed: bool) -> None:
    ledger.rows("DELETE FROM writes WHERE session = ? AND fact = ?", who.session, fact)
    if not has_changed:
        ledger.rows("UPDATE facts SET kind = 'no-change' WHERE key = ?", fact)


def add_marks(ledger: Ledger, fact: str, at: float, marks: set[int]) -> None:
    ledger.rows("INSERT OR REPLACE INTO marks VALUES (?, ?, ?)", fact, at, json.dumps([*marks]))


def add_found(
    ledger: Ledger, who: Who, kind: facts.Kind, path: str, at: float, marks: set[int] | None
) -> None:
    """A write that no call showed beforehand."""
    fact = facts.add(ledger, who, kind, path, "shell", at)
    if marks is not None:
        add_marks(ledger, fact, at, marks)


def marks_of(ledger: Ledger, fact: str) -> set[int] | None:
    """None if it is not known what that write left."""
    for stored in ledger.column("SELECT marks FROM marks WHERE fact = ?", fact):
        return set(json.loads(stored))
    return None


def drop_marks(ledger: Ledger, before: float) -> None:
    ledger.rows("DELETE FROM marks WHERE at < ?", before)
