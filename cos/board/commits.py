"""Where the loop's commits stand today."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from typing import Literal

from cos.project import Project, git

Place = Literal["merged", "unmerged", "dropped"]


def places(project: Project, commits: Sequence[str]) -> dict[str, Place]:
    if not commits:
        return {}

    def listed(*options: str) -> set[str]:
        words = ("rev-list", "--ignore-missing", *commits, *options, "--")
        return set(git(project.root, *words).split())

    on_a_branch = listed("--no-walk") - listed("--not", "--branches", "HEAD")
    unmerged = listed("--not", "HEAD")
    found: dict[str, Place] = dict.fromkeys(commits, "dropped")
    for commit in on_a_branch:
        found[commit] = "unmerged" if commit in unmerged else "merged"
    return found


def remark(place: Place, list_name: str) -> str:
    """What the person has to know. Empty if the commit is in their branch."""
    if place == "unmerged":
        command = f"cos loop --tasks {shlex.quote(list_name or 'FILE')} --merge"
        return f"It is not in your branch yet: run `{command}`."
    if place == "dropped":
        return "That commit is on no branch any more."
    return ""
