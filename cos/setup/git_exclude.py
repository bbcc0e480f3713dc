"""Keeping a file that names this machine's paths out of commits, without touching .gitignore."""

from __future__ import annotations

import os

from cos.files import read_text, write_text
from cos.project import Project


def add(project: Project, path: str) -> bool:
    """Returns False if the file was listed already."""
    lines = _lines(project)
    entry = _entry(project, path)
    if entry in lines:
        return False
    # The list ends as it did, with or without a line end, so that `remove` restores it exactly.
    if lines[-1]:
        lines.append(entry)
    else:
        lines.insert(-1, entry)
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
