"""Task lists as people have them. Marking a task changes only the characters that say so."""

from __future__ import annotations

import graphlib
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Protocol

from cos.authoring.adopt.manifest import digest
from cos.model import CosError, some

_URGENCY = {
    "critical": 0,
    "urgent": 0,
    "highest": 0,
    "high": 1,
    "medium": 2,
    "normal": 2,
    "low": 3,
    "lowest": 4,
}
Edit = tuple[int, int, str]  # Start, end and replacement.


@dataclass(frozen=True)
class Item:
    id: str
    title: str
    text: str  # All that the list says about it.
    line: int
    done: bool = False
    blocked: str = ""
    priority: str = ""
    after: tuple[str, ...] = ()
    judge: str = ""
    roots: tuple[str, ...] = ()

    @property
    def key(self) -> str:
        """The same id may name another task in next week's list."""
        return digest(f"{self.id}\n{self.text}")

    @property
    def urgency(self) -> float:
        word = self.priority.strip().lower()
        number = word.removeprefix("p")
        return (
            float(number)
            if number.removeprefix("-").replace(".", "", 1).isdecimal()
            else _URGENCY.get(word, 1e9)
        )


class Format(Protocol):
    items: list[Item]

    def as_done(self, position: int) -> list[Edit]: ...

    def as_blocked(self, position: int, why: str) -> list[Edit]: ...


class TaskList:
    def __init__(self, name: str, text: str) -> None:
        from cos.loop.checklist import Checklist
        from cos.loop.json_list import JsonList

        self.name, self.text = name, text
        self._format: Format = (
            JsonList(name, text) if name.lower().endswith(".json") else Checklist(text)
        )
        if not self._format.items:
            raise CosError(
                f"{name}:1: this holds no tasks", "`cos scaffold` writes a task list to start from"
            )
        self.items = self._checked(self._format.items)

    def _checked(self, items: list[Item]) -> list[Item]:
        ids = Counter(item.id for item in items)
        known = {item.title.lower(): item.id for item in items} | {
            item.id.lower(): item.id for item in items
        }
        for item in items:
            if ids[item.id] > 1 or not item.id.isprintable():
                raise CosError(
                    f"{self.name}:{item.line}: {item.id!r} cannot be a task's id",
                    "give each its own, on one line",
                )
            if unknown := [one for one in item.after if one.lower() not in known]:
                raise CosError(
                    f"{self.name}:{item.line}: no task is called {some(unknown)}",
                    "mend the dependency",
                )
        items = [
            replace(item, after=tuple(known[one.lower()] for one in item.after)) for item in items
        ]
        try:
            graphlib.TopologicalSorter({item.id: item.after for item in items}).prepare()
        except graphlib.CycleError as error:
            raise CosError(
                f"{self.name}:1: these tasks wait for each other: {some(error.args[1])}",
                "drop a dependency",
            ) from None
        return items

    def marked(self, done: set[str], blocked: Mapping[str, str]) -> str:
        """The list's text with these keys marked, and all else as it was."""
        edits, text = [], self.text
        for position, item in enumerate(self.items):
            if item.key in done and not item.done:
                edits += self._format.as_done(position)
            elif item.key in blocked and not item.blocked:
                edits += self._format.as_blocked(position, blocked[item.key])
        for start, end, replacement in sorted(edits, reverse=True):
            text = text[:start] + replacement + text[end:]
        return text
