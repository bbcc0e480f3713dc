"""Where hooks can be installed, and what they call."""

from __future__ import annotations

import os
import sys
from enum import StrEnum
from pathlib import Path

from cos.project import Project, git


class Scope(StrEnum):
    project = "project"
    team = "team"
    user = "user"


def shipped(name: str) -> Path:
    """A file of `hooks/`, which is inside the wheel and lies beside the package in a checkout."""
    package = Path(__file__).parents[2]
    if (package / "hooks").is_dir():
        return package / "hooks" / name
    return package.parent / "hooks" / name


def executable() -> str:
    """This cos, by a path that does not depend on a host's PATH."""
    path = sys.argv[0]
    if os.path.basename(path) != "cos":  # It was started as `python -m cos`.
        path = os.path.join(os.path.dirname(sys.executable), "cos")
    if not os.path.exists(path):
        return "cos"
    return os.path.abspath(path)


def checkouts(project: Project) -> list[str]:
    """The project's root in the main checkout, then in each linked worktree."""
    if not project.git_top:
        return [project.root]
    below = os.path.relpath(project.root, project.git_top)
    roots = []
    for entry in git(project.root, "worktree", "list", "--porcelain").split("\n\n"):
        first, *details = entry.split("\n")
        root = os.path.normpath(os.path.join(first.removeprefix("worktree "), below))
        if first and "bare" not in details and os.path.isdir(root):
            roots.append(root)
    if project.root not in roots:
        return [project.root]
    return roots


def main_top(project: Project) -> str:
    """The top of the main checkout, by whose path hosts trust all of a repository's worktrees."""
    way_up = os.path.relpath(project.git_top, project.root)
    return os.path.normpath(os.path.join(checkouts(project)[0], way_up))
