"""Branches and stashes, which the loop's worktree shares with the person's.

One that an agent makes may hold the person's uncommitted files, and one that it takes is the
person's own. git writes the committer's address into each reflog entry, so an address of the
agent's own tells its doings from theirs.
"""

from __future__ import annotations

import os
from collections.abc import Collection

from cos.loop.git import Git


class SharedRefs:
    """Make one before an agent starts, and give the agent `env`."""

    def __init__(self, home: Git, mark: str) -> None:
        self._git = home
        self._address = f"{mark}agent@cos.invalid"
        self._branches = home.branches()
        self._stashes = self._log("refs/stash", "%H %gs")
        self.env = {"GIT_COMMITTER_EMAIL": self._address}

    def _log(self, ref: str, form: str) -> list[str]:
        """A ref's reflog, newest first."""
        printed = self._git.call("log", "--walk-reflogs", f"--format={form}", ref, "--").stdout
        return os.fsdecode(printed).splitlines()

    def remove_the_agents(self) -> None:
        for branch in set(self._git.branches()).difference(self._branches):
            if set(self._log(branch, "%ge")) == {self._address}:
                self._git.call("branch", "-D", branch.removeprefix("refs/heads/"))
        makers = self._log("refs/stash", "%ge")
        for position in reversed(range(len(makers))):
            if makers[position] == self._address:
                self._git.call("stash", "drop", "--quiet", f"stash@{{{position}}}")

    def give_back_stashes(self, changed: Collection[str]) -> bool:
        """Store again each stash that is gone while its files have changed. Returns if any was."""
        remaining = self._log("refs/stash", "%H")
        is_any_taken = False
        for entry in reversed(self._stashes):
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
