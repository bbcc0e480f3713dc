"""The last commits of a project, each with the paths that it changed.

Only git's plumbing is asked, since the user's settings change what `git log` prints.
"""

from __future__ import annotations

import os
from dataclasses import dataclass

from cos.files import read_text
from cos.project import Project, git

# Without renames, a moved file counts under both its names, and no file's content is read.
_CHANGES = (
    "diff-tree --stdin -r -z --raw --root --always --no-renames --relative"
    " --ignore-submodules=dirty"
)
_MESSAGES = "rev-list --stdin --no-walk --encoding=UTF-8 --format=%B%x00"


@dataclass(frozen=True)
class Commit:
    id: str
    paths: tuple[str, ...]  # From the project's root.
    details: tuple[str, ...] = ()  # For each path, its modes and blobs as git prints them.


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


def messages(project: Project, commits: list[Commit]) -> dict[str, str]:
    """By the commit's id."""
    if not commits:
        return {}
    lines = "".join(f"{commit.id}\n" for commit in commits)
    found = {}
    for entry in git(project.root, *_MESSAGES.split(), stdin=lines).split("\0")[:-1]:
        heading, _, message = entry.lstrip().partition("\n")
        found[heading.removeprefix("commit ")] = message
    return found


def _shallow_commits(project: Project) -> set[str]:
    """A shallow clone lacks their parents, so they would seem to add every file."""
    name = git(project.root, "rev-parse", "--git-path", "shallow").removesuffix("\n")
    path = project.path(name)
    if not os.path.isfile(path):
        return set()
    return set(read_text(path, limit=None).split())


def _parsed(output: str) -> list[Commit]:
    """A commit's id is followed by two fields for each file: a status, and the path."""
    changes: dict[str, list[tuple[str, str]]] = {}
    files: list[tuple[str, str]] = []
    fields = iter(output.split("\0")[:-1])
    for field in fields:
        if field.startswith(":"):
            # A name that is not UTF-8 still lies in its folder, and still has its suffix.
            path = os.fsencode(next(fields)).decode(errors="replace")
            files.append((path, field))
        else:
            files = changes.setdefault(field, [])
    commits = []
    for commit_id, files in changes.items():
        paths = tuple(path for path, _ in files)
        details = tuple(status for _, status in files)
        commits.append(Commit(commit_id, paths, details))
    return commits
