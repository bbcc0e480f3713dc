"""The repository's other worktrees that a call may remove whole."""

from __future__ import annotations

import os

from cos.project import Project, find
from cos.shell.writes import Named, Write


def among(writes: list[Write], project: Project) -> list[Project]:
    found = []
    for write in writes:
        # Only in a linked worktree or a submodule is `.git` a file.
        if isinstance(write, Named) and os.path.isfile(os.path.join(write.path, ".git")):
            other = find(write.path)
            if other.git_common == project.git_common:
                found.append(other)
    return found
