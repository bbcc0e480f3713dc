"""A change to a file, as far as a check can tell one from another."""

from __future__ import annotations

import os
import stat
from zlib import crc32

from cos.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

_LARGEST_TEXT = 20 * 1024 * 1024  # Bytes. A larger file counts as binary.
_SNIFFED = 8_000  # Bytes in which a NUL makes a file binary, as it does for git.
_MOST_SHARING = 20  # A line that more files hold says nothing of which became which.
_TELLING_LINES = 5
_BLANK = crc32(b"")


class Version(Record):
    """What a file holds at one time. A binary file has no lines."""

    digest: int
    keys: Sequence[int]  # One for each line, and the same whatever its spacing.
    lines: Sequence[str] = ()  # A former version needs none.
    # Each line's number, if they are only some of a file's. 0 for one whose number is not known.
    numbers: Sequence[int] = ()

    def number(self, at: int) -> int | None:
        if not self.numbers:
            return at + 1
        return self.numbers[at] or None


class Change(Record):
    path: str
    before: Version | None  # None if the file is new.
    after: Version | None  # None if it is gone.
    former_path: str = ""  # If it was renamed.

    @property
    def paths(self) -> tuple[str, ...]:
        return (self.path, self.former_path) if self.former_path else (self.path,)

    @property
    def is_none(self) -> bool:
        if self.before and self.after:
            return self.before.digest == self.after.digest and not self.former_path
        return not (self.before or self.after)


def of_lines(lines: Sequence[str], digest: int, numbers: Sequence[int] = ()) -> Version:
    return Version(digest, list(map(key_of, lines)), lines, numbers)


def key_of(line: str) -> int:
    return crc32(" ".join(line.split()).encode(errors="replace"))


def of_bytes(path: str, data: bytes) -> Version:
    if b"\0" in data[:_SNIFFED] or len(data) > _LARGEST_TEXT:
        return Version(crc32(data), ())
    return of_text(path, as_text(data))


def as_text(data: bytes) -> str:
    return data.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")


def of_text(path: str, text: str) -> Version:
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    digest = crc32(text.encode(errors="replace"))
    if path.endswith(".ipynb") and (cells := _cell_lines(text)) is not None:
        return of_lines(cells, digest, numbers=[0] * len(cells))
    return of_lines(text.removesuffix("\n").split("\n") if text else [], digest)


def _cell_lines(notebook: str) -> list[str] | None:
    """A notebook is judged by what its cells say, and not by their JSON or their output."""
    import json

    try:
        sources = ["".join(cell["source"]) for cell in json.loads(notebook)["cells"]]
    except (ValueError, LookupError, TypeError):
        return None  # It is no notebook, whatever its name says.
    return "\n".join(sources).split("\n")


def bytes_at(path: str) -> bytes | None:
    """None if no file is there. A link counts as a binary file that holds its target."""
    try:
        status = os.lstat(path)
        if stat.S_ISLNK(status.st_mode):
            return of_a_link(os.fsencode(os.readlink(path)))
        if not stat.S_ISREG(status.st_mode):
            return None
        if status.st_size > _LARGEST_TEXT:
            return f"\0{status.st_size} {status.st_mtime_ns}".encode()
        with open(path, "rb") as file:
            return file.read()
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError:
        return b"\0"  # It may not be read, or its name is too long, or links lead in a circle.


def of_a_link(target: bytes) -> bytes:
    return b"\0" + target


def on_disk(root: str, path: str) -> Version | None:
    data = bytes_at(os.path.join(root, path))
    return None if data is None else of_bytes(path, data)


def added_lines(change: Change) -> list[int]:
    """The positions of the lines that the file has more often than before."""
    if change.after is None:
        return []
    keys = change.after.keys
    former = change.before.keys if change.before else ()
    spare: dict[int, int] = {}
    for key in former:
        spare[key] = spare.get(key, 0) + 1
    if not spare:
        return list(range(len(keys)))
    # Of equal lines, the old ones are those that have kept their neighbours.
    surroundings = set(_with_neighbours(former))
    beside_new = [around not in surroundings for around in _with_neighbours(keys)]
    added = []
    for at in sorted(range(len(keys)), key=beside_new.__getitem__):
        if spare.get(keys[at]):
            spare[keys[at]] -= 1
        else:
            added.append(at)
    return sorted(added)


def _with_neighbours(keys: Sequence[int]) -> Iterable[tuple[int, int]]:
    """Each line with the one above it, where a waiver would stand."""
    return zip((_BLANK, *keys), keys, strict=False)


def with_renames(changes: Iterable[Change]) -> list[Change]:
    """A file that is gone and a new one that has most of its lines are one change."""
    changes = [change for change in changes if not change.is_none]
    gone = {one.path: one.before for one in changes if one.before and one.after is None}
    if not gone or all(change.before for change in changes):
        return changes
    holders: dict[int, list[str]] = {}
    twins: dict[int, list[str]] = {}  # By digest. The first comes last, so that it can be popped.
    for path, version in reversed(gone.items()):
        if version.digest != _BLANK:
            twins.setdefault(version.digest, []).append(path)
        for key in set(version.keys) - {_BLANK}:
            holders.setdefault(key, []).append(path)
    found = []
    renamed: set[str] = set()
    for change in changes:
        if change.after and not change.before:
            former = _next_free(twins.get(change.after.digest, []), renamed)
            former = former or _likest(change.after, gone, holders, renamed)
            if former:
                renamed.add(former)
                change = change.but(before=gone[former], former_path=former)
        found.append(change)
    return [change for change in found if change.path not in renamed]


def _next_free(paths: list[str], taken: set[str]) -> str:
    while paths:
        path = paths.pop()
        if path not in taken:
            return path
    return ""


def _likest(
    new: Version, gone: dict[str, Version], holders: dict[int, list[str]], taken: set[str]
) -> str:
    """The file that is gone and shares at least half of the lines, if there is one."""
    keys = set(new.keys) - {_BLANK}
    candidates: set[str] = set()
    for key in keys:
        if len(holders.get(key, ())) <= _MOST_SHARING:
            candidates.update(holders.get(key, ()))
    best = ""
    best_share = 0.0
    for path in sorted(candidates - taken):
        former = set(gone[path].keys) - {_BLANK}
        shared = len(keys & former)
        # A file may have grown since. But a stub's few lines stand in many a larger file.
        measure = min if shared >= _TELLING_LINES else max
        share = shared / max(measure(len(keys), len(former)), 1)
        if share >= 0.5 and share > best_share:
            best = path
            best_share = share
    return best
