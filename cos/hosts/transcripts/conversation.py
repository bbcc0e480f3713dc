"""What every reader fills in. Texts wait in a spool, so a log of any size takes little memory."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from tempfile import SpooledTemporaryFile
from typing import Any, Literal, NamedTuple, Protocol

from cos.hosts import log

Kind = Literal["user", "agent", "compaction"]
Json = dict[str, Any]
# Parsing every command of a long session would take seconds, so only these are parsed.
_MAY_WRITE = re.compile(
    r"(?<![2&])>(?!\s*/dev/|&)|\b(?:tee|mv|cp|rm|touch|truncate|patch|ln|restore)\s|\s-\w*i\b"
)


class Reader(Protocol):
    """A host's module that reads its transcripts."""

    def recognises(self, row: Json) -> bool:
        """Whether only this host writes such a row."""

    def read(self, path: str) -> Conversation: ...


class Entry(NamedTuple):
    kind: Kind
    offset: int  # In the spool.
    size: int
    row: int  # In the tree.


class Conversation:
    def __init__(self, path: str) -> None:
        self.path = path
        self.session = os.path.basename(path).removesuffix(".jsonl")
        self.cwd = ""
        self.entries: list[Entry] = []
        self.changes: list[tuple[int, str]] = []  # Row and absolute path.
        self.source_bytes = 0  # Of the rows that the model saw.
        self._spool = SpooledTemporaryFile(8 << 20)  # noqa: SIM115
        self._end = 0

    def rows(self, *skipped: bytes) -> Iterator[tuple[Json, int]]:
        """Each row with its size, but for those that start in one of the given ways."""
        for _, line in log.forward(self.path):
            if not line.startswith(skipped):
                yield log.row_of(line), len(line)

    def add(self, kind: Kind, text: str, row: int) -> None:
        if text.strip() or kind == "compaction":
            size = self._spool.write(text.encode(errors="replace"))
            self.entries.append(Entry(kind, self._end, size, row))
            self._end += size

    def text(self, entry: Entry) -> str:
        """Only once reading is over."""
        self._spool.seek(entry.offset)
        return self._spool.read(entry.size).decode()

    def change(self, row: int, path: object, cwd: str = "") -> None:
        if isinstance(path, str) and path:
            self.changes.append((row, os.path.normpath(os.path.join(cwd or self.cwd, path))))

    def shell(self, row: int, command: object, cwd: str = "", failed: bool = False) -> None:
        """A command changed what it visibly writes below the session's folder.

        One that failed counts if it had several parts, as in "write, then run the tests", and the
        file is there.
        """
        if not (isinstance(command, str) and self.cwd and _MAY_WRITE.search(command)):
            return
        from cos.shell.script import Script

        script = Script(command, cwd or self.cwd)
        for path in script.writes:
            if failed and not (len(script.commands) > 1 and os.path.lexists(path)):
                continue
            if path.startswith(self.cwd + os.sep) and path.isprintable():
                self.change(row, path)

    def keep(self, rows: set[int] | range) -> None:
        self.entries = [entry for entry in self.entries if entry.row in rows]
        self.changes = [change for change in self.changes if change[0] in rows]


class Tree:
    """Rows that name their parents. A rewind leaves its abandoned branch in the file."""

    def __init__(self) -> None:
        self.parents: list[int] = []
        self._numbers: dict[int, int] = {}  # By the hash of an id, which takes less memory.

    def __contains__(self, row_id: object) -> bool:
        return hash(str(row_id)) in self._numbers

    def add(self, row_id: object, parent: object, is_root: bool) -> int:
        """A row whose parent is missing follows the row above it, so that a gap loses nothing."""
        number = len(self.parents)
        if is_root:
            self.parents.append(-1)
        else:
            self.parents.append(self._numbers.get(hash(str(parent)), number - 1))
        if row_id:
            self._numbers[hash(str(row_id))] = number
        return number

    def chain(self) -> set[int]:
        """The last row and its ancestors."""
        found = set()
        row = len(self.parents) - 1
        while row >= 0:
            found.add(row)
            row = self.parents[row]
        return found


def blocks(content: object, kind: str) -> list[Json]:
    """The content blocks of one type."""
    if not isinstance(content, list):
        return []
    return [block for block in content if isinstance(block, dict) and block.get("type") == kind]
