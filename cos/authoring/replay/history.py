"""The last commits of a project, each with the paths that it changed.

Only git's plumbing is asked, since the user's settings change what `git log` prints.
"""

from __future__ import annotations

import os
from dataclasses import dataclass

from cos.files import read_text
from cos.project import Project, git

# Without renames, a moved file counts under both its names, and no file's content is read.
_CHANGES = "diff-tree --stdin -r -z --raw --root --always --no-renames --relative"


@dataclass(frozen=True)
class Commit:
    id: str
    paths: tuple[str, ...]  # From the project's root.


def last_commits(project: Project, most: int) -> list[Commit]:
    """The newest first. A merge is left out: its work is in the commits that it merges."""
    if not project.git_top:
        return []
    if not git(project.root, "rev-parse", "--quiet", "--verify", "HEAD", check=False):
        return []
    cut_off = _shallow_commits(project)
    asked = ["rev-list", "--no-merges", f"--max-count={most + len(cut_off)}", "HEAD"]
    if project.root == project.git_top:
        asked.append("--")
    else:
        asked += ["--full-history", "--", "."]
    ids = [one for one in git(project.root, *asked).split() if one not in cut_off]
    lines = "".join(f"{one}\n" for one in ids[:most])
    return _parsed(git(project.root, *_CHANGES.split(), stdin=lines))


def _shallow_commits(project: Project) -> set[str]:
    """A shallow clone lacks their parents, so they would seem to add every file."""
    name = git(project.root, "rev-parse", "--git-path", "shallow").removesuffix("\n")
    path = project.path(name)
    if not os.path.isfile(path):
        return set()
    return set(read_text(path, limit=None).split())


def _parsed(output: str) -> list[Commit]:
    """A commit's id is followed by two fields for each file: a status, and the path."""
    changes: list[tuple[str, list[str]]] = []
    fields = iter(output.split("\0")[:-1])
    for field in fields:
        if field.startswith(":"):
            # A name that is not UTF-8 still lies in its folder, and still has its suffix.
            path = os.fsencode(next(fields)).decode(errors="replace")
            changes[-1][1].append(path)
        else:
            changes.append((field, []))
    return [Commit(commit_id, tuple(paths)) for commit_id, paths in changes]
