"""Which of the files that git ignores may be somebody's own, as `.env` is, and not a tool's."""

from __future__ import annotations

import os
from collections import Counter
from itertools import islice

from cos.continuity import safekeeping, state
from cos.project import Project, within
from cos.shell import tool_made

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_FEW = 5
_MOST_IN_A_GROUP = 500  # A larger one holds data or dependencies.
_MOST_FILES = 2_000
_MOST_BYTES = 100_000_000
_COMPILED = (".so", ".dylib", ".dll", ".a", ".jar", ".map", ".pid", ".swp")


def among(project: Project, ignored: list[str]) -> list[str]:
    """Takes whole paths of files and folders. Small groups go first, so `.env` finds room."""
    paths = [path for path in ignored if _is_the_persons(project, path)]
    groups = _groups(_but_output(project.root, paths))
    groups.sort(key=lambda files: (len(files), sum(size for _, size in files)))
    found: list[str] = []
    room = _MOST_BYTES
    for files in groups:
        for file, size in files:
            if len(found) < _MOST_FILES and size <= min(room, safekeeping.LARGEST):
                found.append(file)
                room -= size
    return found


def _is_the_persons(project: Project, path: str) -> bool:
    """git may also name a folder around the project."""
    if any(within(path, own) for own in (project.cache, project.path(state.TASKS))):
        return False
    if path == project.root or not within(path, project.root):
        return False
    # git names each file of a cache that has a `.gitignore` of its own.
    return not any(map(tool_made.is_certain, os.path.relpath(path, project.root).split("/")))


def _but_output(root: str, paths: list[str]) -> list[str]:
    """For a line `dist/*`, git names each thing in that folder. A lone `site/.env` is no output."""
    neighbours = Counter(map(os.path.dirname, paths))
    output = set()
    for folder, number in neighbours.items():
        if number > _FEW and folder != root and tool_made.is_likely(os.path.basename(folder)):
            output.add(folder)
    return [path for path in paths if os.path.dirname(path) not in output]


def _groups(paths: list[str]) -> list[list[tuple[str, int]]]:
    """One for each folder, and one for the loose files of each kind that lie together."""
    groups: dict[str, list[tuple[str, int]]] = {}
    for path in paths:
        folder, name = os.path.split(path)
        ending = name.rpartition(".")[2] if "." in name else ""  # `.env` is a kind of its own.
        kind = f"{folder}/*.{ending}"
        group = groups.setdefault(path if os.path.isdir(path) else kind, [])
        group += islice(_files(path), _MOST_IN_A_GROUP + 1)
    return [group for group in groups.values() if len(group) <= _MOST_IN_A_GROUP]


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
