"""Task lists as people have them. Marking a task changes only the characters that say so."""

from __future__ import annotations

import graphlib
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Protocol, TypeVar

from cos.files import BOM, plain
from cos.model import CosError, some
from cos.store.manifest import digest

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
_LEAST_URGENT = 1e9
Edit = tuple[int, int, str]  # Start, end and replacement.
Value = TypeVar("Value")


@dataclass(frozen=True)
class Item:
    id: str
    title: str
    text: str  # All that the list says about it.
    line: int
    group: str = ""  # The phase or section in which it stands. Ids may restart in each.
    place: str = ""  # What stands above it, such as its headings. Reordering does not change it.
    done: bool = False
    blocked: str = ""
    priority: str = ""
    after: tuple[str, ...] = ()
    judge: str = ""
    roots: tuple[str, ...] = ()
    key: str = ""  # Names it by its text, since its position changes when a person adds a task.
    placed_key: str = ""  # By its text and place. Where texts repeat, this is the key too.

    def among(self, by_key: Mapping[str, Value]) -> Value | None:
        """Its entry, also if that was made before a task with the same text came or went."""
        return by_key.get(self.key) or by_key.get(self.placed_key)

    @property
    def urgency(self) -> float:
        word = self.priority.strip().lower()
        if re.fullmatch(r"p?-?\d+(\.\d+)?", word):
            return float(word.removeprefix("p"))
        return _URGENCY.get(word, _LEAST_URGENT)


@dataclass(frozen=True)
class Ticked:
    pass


@dataclass(frozen=True)
class Held:
    why: str


Mark = Ticked | Held


class Format(Protocol):
    items: list[Item]
    unread: list[int]  # The lines that show open work which is none of the items.
    remedy: str  # For such a line.

    def as_done(self, position: int) -> Edit: ...

    def as_blocked(self, position: int, why: str) -> Edit: ...


class TaskList:
    def __init__(self, name: str, text: str) -> None:
        from cos.loop.checklist import Checklist
        from cos.loop.json_list import JsonList

        self.name = name
        self.text = text
        self._format: Format
        if name.lower().endswith(".json"):
            self._format = JsonList(name, text)
        else:
            self._format = Checklist(text)
        if not self._format.items:
            raise CosError(
                f"{name}:1: this holds no tasks", "`cos scaffold` writes a task list to start from"
            )
        self.items = _with_keys(self._with_unique_ids(self._format.items))
        self._refuse_cycles()

    def _with_unique_ids(self, items: list[Item]) -> list[Item]:
        """An id that stands in several groups gets its group in front. Dependencies follow."""
        uses = Counter(item.id for item in items)
        ids = [f"{item.group}.{item.id}" if uses[item.id] > 1 else item.id for item in items]
        unique_uses = Counter(ids)
        anywhere: dict[str, str] = {}
        nearby: dict[tuple[str, str], str] = {}
        for item, unique in zip(items, ids, strict=True):
            if unique_uses[unique] > 1 or not unique.isprintable():
                raise CosError(
                    f"{self.name}:{item.line}: {item.id!r} cannot be a task's id",
                    "give each its own, on one line",
                )
            anywhere[item.title.lower()] = unique
            nearby[item.group, item.id.lower()] = unique
        anywhere.update((unique.lower(), unique) for unique in ids)
        renamed = []
        for item, unique in zip(items, ids, strict=True):
            after = []
            for name in item.after:
                found = nearby.get((item.group, name.lower())) or anywhere.get(name.lower())
                # To a program that writes the list, 1 and 1.0 are one number.
                found = found or anywhere.get(f"{name}.0") or anywhere.get(name.removesuffix(".0"))
                if found is None:
                    raise CosError(
                        f"{self.name}:{item.line}: no task is called {name}", "mend the dependency"
                    )
                after.append(found)
            renamed.append(replace(item, id=unique, after=tuple(dict.fromkeys(after))))
        return renamed

    def _refuse_cycles(self) -> None:
        try:
            graphlib.TopologicalSorter({item.id: item.after for item in self.items}).prepare()
        except graphlib.CycleError as error:
            raise CosError(
                f"{self.name}:1: these tasks wait for each other: {some(error.args[1])}",
                "drop a dependency",
            ) from None

    def refuse_unread(self) -> None:
        """Only before a run. A merge must be able to mark a list that has gained such a line."""
        for line in self._format.unread:
            raise CosError(
                f"{self.name}:{line}: this looks like an open task, but the loop cannot run it",
                self._format.remedy,
            )

    def marks(self) -> dict[str, Mark]:
        found: dict[str, Mark] = {}
        for item in self.items:
            if item.done:
                found[item.key] = Ticked()
            elif item.blocked:
                found[item.key] = Held(item.blocked)
        return found

    def edits(self, marks: Mapping[str, Mark]) -> list[Edit]:
        """What writes these marks, the last in the text first. An unknown key is skipped."""
        edits = []
        for position, item in enumerate(self.items):
            match item.among(marks):
                case Ticked() if not item.done:
                    edits.append(self._format.as_done(position))
                case Held(why) if not (item.done or item.blocked):
                    edits.append(self._format.as_blocked(position, why))
        return sorted(edits, reverse=True)

    def marked(self, marks: Mapping[str, Mark]) -> str:
        text = self.text
        for start, end, replacement in self.edits(marks):
            text = text[:start] + replacement + text[end:]
        return text


def _with_keys(items: list[Item]) -> list[Item]:
    uses = Counter(item.text for item in items)
    seen: Counter[tuple[str, str]] = Counter()
    keyed = []
    for item in items:
        seen[item.place, item.text] += 1
        placed_key = digest(f"{seen[item.place, item.text]}\0{item.place}\0{item.text}")
        key = placed_key
        if uses[item.text] == 1:
            key = digest(f"1\n{item.text}")  # So it may move to another heading.
        keyed.append(replace(item, key=key, placed_key=placed_key))
    return keyed


def in_file(name: str, data: bytes) -> TaskList | None:
    """None for a committed version that is no task list, such as an empty start."""
    try:
        return TaskList(name, plain(data.decode()))
    except (CosError, UnicodeDecodeError):
        return None


def marked_file(name: str, data: bytes, marks: Mapping[str, Mark]) -> bytes:
    """A list's file with some marks. Its BOM and its line ends stay."""
    tasks = in_file(name, data)
    if tasks is None:
        return data
    raw = data.decode()
    # Where each character of the plain text starts in the file.
    characters = re.compile(r"\r\n|.|\Z", re.DOTALL).finditer(raw, int(raw.startswith(BOM)))
    starts = [found.start() for found in characters]
    line_end = "\r\n" if "\r\n" in raw else "\n"
    for start, end, replacement in tasks.edits(marks):
        raw = raw[: starts[start]] + replacement.replace("\n", line_end) + raw[starts[end] :]
    return raw.encode()


def with_marks_of(name: str, old: bytes, new: bytes, onto: bytes) -> bytes:
    """Give `onto` the marks that `new` has and `old` has not."""
    before = in_file(name, old)
    after = in_file(name, new)
    if before is None or after is None:
        return onto
    former = before.marks()
    present = after.marks()
    added = {}
    for item in after.items:
        mark = item.among(present)
        if mark and mark != item.among(former):
            added[item.key] = added[item.placed_key] = mark
    return marked_file(name, onto, added)
