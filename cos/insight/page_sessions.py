"""The sessions as the report's page gets them. `page/model.js` reads what is made here.

A history can hold a million deliveries. So whatever repeats is written once, and named by its
position: a rule with its reason, a load's list of those, and a task.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

from cos.insight.history import Entry, Load, Session
from cos.insight.summary import iso_time
from cos.insight.tables import NOTABLE_EVENTS

Row = dict[str, Any]
Key = TypeVar("Key")

_FIGURES = (
    "consumer",
    "at",
    "verified",
    "tokens",
    "denials",
    "extra_requests",
    "waits",
    "late_loads",
    "compactions",
    "violations",
)
_OF_CHECKS = ("broken", "mended", "waived")


def _position(seen: dict[Key, int], key: Key) -> int:
    return seen.setdefault(key, len(seen))


class Sessions:
    def __init__(self, position_of_rule: Callable[[str], int], share: bool) -> None:
        self._position_of_rule = position_of_rule
        self._share = share
        self._lists: dict[str, int] = {}
        self._tasks: dict[tuple[str, str], int] = {("", ""): 0}

    def data(self, sessions: list[Session], summaries: list[Row]) -> Row:
        rows = list(map(self._session, sessions, summaries))
        lines: dict[str, int] = {}
        lists = [[_position(lines, line) for line in one.splitlines()] for one in self._lists]
        tasks = [("", "") if self._share else task for task in self._tasks]
        entries = [self._entry(Entry.parse(line)) for line in lines]
        return {"sessions": rows, "lists": lists, "entries": entries, "tasks": tasks}

    def _entry(self, entry: Entry) -> list[object]:
        source = self._position_of_rule(entry.source) if entry.source else -1
        return [self._position_of_rule(entry.rule), entry.via, source]

    def _session(self, session: Session, summary: Row) -> Row:
        row = {name: summary[name] for name in _FIGURES}
        row["rules"] = len(summary["rules"])
        row["used"] = list(map(self._position_of_rule, summary["used"]))
        subagents = {session.session: 0}
        row["loads"] = [self._load(load, subagents) for load in session.loads]
        if not self._share:
            row |= {name: summary[name] for name in ("session", "name", "intent")}
            row["events"] = [
                [iso_time(fact.at)[11:19], fact.kind, fact.subject, fact.detail]
                for fact in session.facts
                if fact.kind in (*NOTABLE_EVENTS, *_OF_CHECKS)
            ]
        return row

    def _load(self, load: Load, subagents: dict[str, int]) -> list[object]:
        """A subagent goes by its number in the session."""
        task = _position(self._tasks, (load.intent, load.target))
        rules = _position(self._lists, load.lines)
        return [load.kind, load.proof, _position(subagents, load.agent), task, rules]
