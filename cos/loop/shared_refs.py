"""Branches, tags and stashes, which the loop's worktree shares with the person's.

One that an agent makes may hold the person's uncommitted files, and one that it takes is the
person's own. git writes the committer's address into each reflog entry, so an address of the
agent's own tells its doings from theirs.
"""

from __future__ import annotations

import os
from collections.abc import Collection
from dataclasses import dataclass

from cos.loop.git import Git


@dataclass(frozen=True)
class Refs:
    """How things stood when an agent began."""

    address: str  # The agent's.
    worktree: str  # The loop's.
    targets: dict[str, str]  # Of each branch and tag.
    stashes: list[str]


def _log(git: Git, ref: str, form: str) -> list[str]:
    """A ref's reflog, newest first."""
    printed = git.call("log", "--walk-reflogs", f"--format={form}", ref, "--").stdout
    return os.fsdecode(printed).splitlines()


def _listed(git: Git) -> list[list[str]]:
    """Each branch and tag: its name, target, committer's address, and where it is checked out."""
    form = "%(refname)%00%(objectname)%00%(committeremail)%(*committeremail)%00%(worktreepath)"
    printed = git.line("for-each-ref", f"--format={form}", "refs/heads", "refs/tags")
    return [line.split("\0") for line in printed.splitlines()]


def present(git: Git, mark: str, worktree: str) -> Refs:
    targets = {name: target for name, target, _, _ in _listed(git)}
    return Refs(f"{mark}agent@cos.invalid", worktree, targets, _log(git, "refs/stash", "%H %gs"))


class SharedRefs:
    """Make one before an agent starts, and give the agent `env`."""

    def __init__(self, home: Git, before: Refs) -> None:
        self._git = home
        self._before = before
        self.env = {"GIT_COMMITTER_EMAIL": before.address}

    def remove_the_agents(self) -> None:
        """A branch of the person's that the agent has moved goes back, unless they have it out."""
        address = self._before.address
        for name, target, committer, worktree in _listed(self._git):
            former = self._before.targets.get(name)
            if target == former or worktree not in ("", self._before.worktree):
                continue
            if committer != f"<{address}>" and _log(self._git, name, "%ge")[:1] != [address]:
                continue
            if former:
                self._git.output("update-ref", name, former, target)
            else:
                self._git.output("update-ref", "-d", name, target)
        makers = _log(self._git, "refs/stash", "%ge")
        for position in reversed(range(len(makers))):
            if makers[position] == address:
                self._git.call("stash", "drop", "--quiet", f"stash@{{{position}}}")

    def give_back_stashes(self, changed: Collection[str]) -> bool:
        """Store again each stash that is gone while its files have changed. Returns if any was."""
        if not self._before.stashes:
            return False
        remaining = _log(self._git, "refs/stash", "%H")
        is_any_taken = False
        for entry in reversed(self._before.stashes):
            commit, _, message = entry.partition(" ")
            if commit not in remaining and not self._files_of(commit).isdisjoint(changed):
                self._git.output("stash", "store", "--message", message, commit)
                is_any_taken = True
        return is_any_taken

    def _files_of(self, stash: str) -> set[str]:
        files = set(self._git.names("diff-tree", "-r", "-z", "--name-only", f"{stash}^", stash))
        if untracked := self._git.resolve(f"{stash}^3"):
            files.update(self._git.blobs(untracked))
        return files
