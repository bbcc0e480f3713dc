"""Marks tell whether a write is still part of a file's uncommitted change, whatever came since.

A mark is the checksum of a line that the write added, or the negative of one that it removed. One
more stands for the whole file, which serves for a binary file, and for one that is gone.
"""

from __future__ import annotations

import os

from cos.checks import changes
from cos.checks.changes import Change, Version
from cos.project import Project
from cos.store.writes import Content

MOST_FILES = 50  # Of one call or one turn. Reading more would hold up the agent.
_LARGEST = 500_000  # Bytes.
_NO_FILE = Content(1, [])
_BLANK = changes.key_of("")


def read(root: str, path: str) -> Content | None:
    """None for a folder, or for a file that is too large."""
    file = os.path.join(root, path)
    if os.path.isdir(file) or (os.path.isfile(file) and os.path.getsize(file) > _LARGEST):
        return None
    return _content(changes.on_disk(root, path))


def _content(version: Version | None) -> Content:
    if version is None:
        return _NO_FILE
    return Content(version.digest, list(set(version.keys) - {_BLANK}))


def of_a_write(before: Content, after: Content) -> set[int]:
    """What it has replaced is left out, since anyone else may replace the same line."""
    return {after.whole} | (_added(before, after) or _removed(before, after))


def of_a_file(root: str, path: str) -> set[int] | None:
    """For a write of which only the outcome is known."""
    after = read(root, path)
    return of_a_write(_NO_FILE, after) if after else None


def of_a_change(change: Change) -> set[int]:
    """All that a write may have left in it."""
    before = _content(change.before)
    after = _content(change.after)
    return {after.whole} | _added(before, after) | _removed(before, after)


def of_a_copy(change: Change, copy: str) -> set[int]:
    """The lines that an earlier copy of the file has, and the start of its change lacks."""
    with open(copy, "rb") as opened:
        copied = _content(changes.of_bytes(change.path, opened.read()))
    return _added(_content(change.before), copied)


def uncommitted_changes(project: Project, paths: set[str]) -> list[Change]:
    """Of each of these files that differs from HEAD."""
    from cos.checks import diffs

    diff = diffs.working_tree(project, diffs.head_or_nothing(project))
    wanted = {path: blobs for path, blobs in diff.blobs.items() if path in paths}
    return diff.but(blobs=wanted).changes(paths.__contains__)


def _added(before: Content, after: Content) -> set[int]:
    return set(after.lines).difference(before.lines)


def _removed(before: Content, after: Content) -> set[int]:
    return {-line for line in _added(after, before)}
