"""Keeping private files out of commits, without touching .gitignore."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable

from cos.files import read_text, write_text
from cos.project import Project, find, git


def add(project: Project, path: str) -> bool:
    """For a host's settings. Returns False if the file was listed already."""
    return _add_entries(project, [_entry(project, path)])


def add_names(project: Project, names: Iterable[str]) -> bool:
    """Each is a path from the top of the checkout, and never a pattern."""
    escaped = [re.sub(r"([\\*?\[]| $)", r"\\\1", name) for name in names]
    # The list has no way to spell a line end, but `?` matches one.
    return _add_entries(project, ["/" + re.sub(r"[\r\n]", "?", name) for name in escaped])


def hide_a_new_file(path: str) -> bool:
    """Returns whether git would have offered it for a commit, and now will not."""
    real = os.path.realpath(path)
    project = find(os.path.dirname(real))
    if not (project.git_top and os.path.isfile(real)):
        return False
    untracked = ("ls-files", "--others", "--exclude-standard", "--", real)
    if not git(project.git_top, *untracked, check=False):
        return False
    return add_names(project, [os.path.relpath(real, project.git_top)])


def _add_entries(project: Project, entries: list[str]) -> bool:
    lines = _lines(project)
    listed = set(lines)
    new = [entry for entry in entries if entry not in listed]
    if not new:
        return False
    # The list ends as it did, with or without a line end, so that `remove` restores it exactly.
    end = len(lines) if lines[-1] else len(lines) - 1
    lines[end:end] = new
    write_text(_list(project), "\n".join(lines))
    return True


def remove(project: Project, path: str) -> None:
    if not project.git_top:
        return
    lines = _lines(project)
    entry = _entry(project, path)
    if entry in lines:
        lines.remove(entry)
        write_text(_list(project), "\n".join(lines))


def _list(project: Project) -> str:
    return os.path.join(project.git_common, "info", "exclude")


def _lines(project: Project) -> list[str]:
    path = _list(project)
    if not os.path.exists(path):
        return [""]
    return read_text(path).split("\n")


def _entry(project: Project, path: str) -> str:
    """The path from the host's dot folder on, since it may lie in another worktree."""
    below = os.path.relpath(project.root, project.git_top)
    return "/" + os.path.normpath(os.path.join(below, path[path.rindex("/.") + 1 :]))
