"""Which of the files that git ignores may be somebody's own, as `.env` is, and not a tool's."""

from __future__ import annotations

import os
from itertools import islice

from cos.continuity import safekeeping, state
from cos.project import Project, within
from cos.shell import tool_made

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_MOST_IN_A_FOLDER = 500  # A larger one holds data or dependencies.
_MOST_FILES = 2_000
_MOST_BYTES = 100_000_000
_COMPILED = (".so", ".dylib", ".dll", ".a", ".jar", ".map", ".pid", ".swp")


def among(project: Project, ignored: list[str]) -> list[str]:
    """Takes whole paths of files and folders. Small ones go first, so a lone `.env` finds room."""
    groups = []
    for path in ignored:
        if within(path, project.cache) or within(path, project.path(state.TASKS)):
            continue
        files = list(islice(_files(path), _MOST_IN_A_FOLDER + 1))
        if len(files) <= _MOST_IN_A_FOLDER:
            groups.append(files)
    groups.sort(key=lambda files: (len(files), sum(size for _, size in files)))
    found: list[str] = []
    room = _MOST_BYTES
    for files in groups:
        for file, size in files:
            if len(found) < _MOST_FILES and size <= min(room, safekeeping.LARGEST):
                found.append(file)
                room -= size
    return found


def _files(path: str) -> Iterator[tuple[str, int]]:
    """Each with its size. Another checkout keeps its own copies."""
    name = os.path.basename(path)
    if tool_made.is_likely(name) or name.endswith(_COMPILED) or os.path.islink(path):
        return
    try:
        if not os.path.isdir(path):
            yield path, os.path.getsize(path)
        elif not os.path.lexists(os.path.join(path, ".git")):
            with os.scandir(path) as entries:
                for entry in entries:
                    yield from _files(entry.path)
    except (FileNotFoundError, PermissionError):
        return  # It has just gone, or is not ours to read.
