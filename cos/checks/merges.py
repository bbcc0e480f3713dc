"""The commits through which other people's work has come into a checkout. Their lines are old."""

from __future__ import annotations

import os

from cos.checks import diffs
from cos.project import Project, git

_MOST_MOVES = 200
_MOST_TIPS = 5


def under_way(project: Project) -> list[str]:
    """git runs its `pre-merge-commit` hook before it writes MERGE_HEAD, but sets variables."""
    named = [name.removeprefix("GITHEAD_") for name in os.environ if name.startswith("GITHEAD_")]
    found = [diffs.commit_of(project, name) for name in (*named, "MERGE_HEAD")]
    return list(dict.fromkeys(filter(None, found)))


def since(project: Project, base: str, began: float) -> list[str]:
    """What was merged, pulled or checked out since HEAD was at `base`, at the time `began`."""
    own = set()
    tips = []
    for commit, parents, action in _moves(project, base, began):
        if len(parents) > 1 and action.startswith(("merge", "pull", "commit (merge)")):
            tips.append(commit if action.endswith("Fast-forward") else parents[1])
        elif action.startswith("commit"):
            own.add(commit)
        elif (
            action.startswith(("checkout", "reset"))
            or action.endswith("Fast-forward")
            or "(start)" in action
        ):
            tips.append(commit)
    others = []
    for tip in list(dict.fromkeys(tips))[:_MOST_TIPS]:
        gained = git(project.root, "rev-list", tip, f"^{base}", "--", check=False).split()
        if tip != base and own.isdisjoint(gained):
            others.append(tip)
    return others


def _moves(project: Project, base: str, began: float) -> list[tuple[str, list[str], str]]:
    """From git's reflog, newest first: where HEAD went, that commit's parents, and how."""
    words = ("log", "-g", f"-{_MOST_MOVES}", "--date=unix", "--format=%H %P%x00%gd%x00%gs", "HEAD")
    moves = []
    for line in git(project.root, *words, "--", check=False).split("\n")[:-1]:
        commits, selector, action = line.split("\0", 2)
        commit, *parents = commits.split()
        at = int(selector.removesuffix("}").rpartition("{")[2])
        # The reflog counts whole seconds, so within the first one only the commit can tell.
        if at < int(began) or (at <= began and commit == base):
            break
        moves.append((commit, parents, action))
    return moves
