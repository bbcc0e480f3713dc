"""The branch that holds what the loops on one task list have finished, and the marks for it."""

from __future__ import annotations

import os
import time

from cos.files import read_text, write_text
from cos.loop import tasks
from cos.loop.git import Blob, Git, Version, differing, holders
from cos.loop.journal import Blocked, Done, Journal, Verdict, entries_of
from cos.loop.merging import Conflict, Merger
from cos.loop.plan import progress_file
from cos.loop.tasks import Item, TaskList
from cos.model import CosError, some
from cos.project import Project, within
from cos.store.manifest import digest

_PLAIN_FILE = 0o100644
_PREFIX = "cos/loop/"


class Branch:
    """Each of the person's branches has its own, so that no loop mixes the work of two."""

    def __init__(self, home: Project, list_path: str) -> None:
        self.home = home
        self.git = Git(home.git_top or home.root)
        self._first_head = self.git.resolve("HEAD")
        if not (home.git_top and self._first_head):
            raise CosError(
                "the loop commits its work, so it needs a git repository with a commit",
                "run git init, and commit",
            )
        self.git.output("var", "GIT_COMMITTER_IDENT")
        self.list_path = list_path
        self.list_name = home.relative(list_path) or list_path
        self._progress_path = progress_file(list_path)
        self.merger = Merger(self._name_in_git(list_path), self._name_in_git(self._progress_path))
        self.persons_branch = self.git.current_branch()
        key = self._key()
        self.name = f"{_PREFIX}{key}"
        self._ref = f"refs/heads/{self.name}"
        self.journal = Journal(home, key)

    def _key(self) -> str:
        """Nothing in it depends on where the repository lies, so that may be moved."""
        below = os.path.relpath(self.home.root, self.home.git_top)
        names = [self.persons_branch, *self.git.former_names(self.persons_branch)]
        keys = [digest(f"{below}\n{self.list_name}\n{name}")[:6] for name in names]
        in_use = [key for key in keys if self.git.branches(f"{_PREFIX}{key}")]
        return (in_use or keys)[0]

    def is_checked_out(self) -> bool:
        """Whether the person is still on their branch, which they may have renamed."""
        current = self.git.current_branch()
        return self.persons_branch in (current, *self.git.former_names(current))

    def notes_on_other_work(self) -> list[str]:
        """A line for each unmerged branch of a loop that ran this list from another branch."""
        options = ("--format=%(refname:lstrip=2)", "--no-merged=HEAD")
        names = self.git.line("for-each-ref", *options, f"refs/heads/{_PREFIX}").split()
        return [
            f"The branch {name} holds work on this list that was begun on another branch."
            for name in names
            if name != self.name
            and entries_of(self.home, os.path.basename(name)).list_name == self.list_name
        ]

    def _name_in_git(self, path: str) -> str:
        """Empty for a file that git will never hold. Such a file is written where it lies."""
        if not within(path, self.home.git_top):
            return ""
        name = os.path.relpath(path, self.home.git_top)
        is_ignored = self.git.call("check-ignore", "--quiet", f"./{name}").returncode == 0
        return "" if is_ignored else name

    def read_list(self) -> TaskList:
        return TaskList(self.list_name, read_text(self.list_path, self.list_name))

    def tip(self) -> str:
        """HEAD, while the branch does not exist."""
        options = ("--ignore-missing", "--no-walk=unsorted")
        return self.git.line("rev-list", *options, self._ref, "HEAD", "--").split()[0]

    def is_merged(self) -> bool:
        return not self.git.line("for-each-ref", "--no-merged=HEAD", self._ref)

    def move_to(self, commit: str) -> None:
        """The caller holds the journal's branch lock."""
        self.git.output("update-ref", self._ref, commit)

    def remove(self) -> None:
        self.git.output("update-ref", "-d", self._ref)

    def joined(self, ours: str, theirs: str) -> str:
        """A commit that contains the person's commit `ours` and the loop's commit `theirs`."""
        try:
            return self.merger.commits(self.git, ours, theirs, f"Merge {self.name}")
        except Conflict as conflict:
            self.refuse_to_overwrite(theirs)
            raise CosError(
                f"{conflict.path}: your commits and the loop's have changed the same lines",
                f"commit your changes, run `git merge {theirs[:12]}` and settle the conflict",
            ) from None

    def unmerged(self, tip: str) -> dict[str, tuple[Blob | None, Blob | None]]:
        """Each file that a merge of `tip` would change, before and after the loop's work."""
        fork = self.git.call("merge-base", "HEAD", tip).stdout.decode().strip()
        if fork in ("", tip):
            return {}
        old = self.git.blobs(fork)
        new = self.git.blobs(tip)
        return {path: (old.get(path), new.get(path)) for path in differing(old, new)}

    def refuse_to_overwrite(self, tip: str) -> None:
        """Call this before advising a merge by git, which replaces ignored files without a word."""
        written = {path for path, (_, after) in self.unmerged(tip).items() if after}
        written.discard(self.merger.progress)  # The loop's own merge joins the two.
        folders = {folder for path in written for folder in holders(path)}
        in_the_way = [
            path
            for path in self.git.names("ls-files", "-z", "--others")
            if path in written or path in folders or written.intersection(holders(path))
        ]
        if in_the_way:
            raise CosError(
                f"{some(in_the_way)}: the work would replace this, and git has no copy of it",
                "move it away, and run this command again",
            )

    def note_shared(self, commit: str) -> None:
        """Both the person's branch and the loop's contain this commit."""
        with self.journal.change() as entries:
            entries.shared = commit

    def leave_out_dropped_commits(self) -> None:
        """After an amend, a rebase or a reset of the person's, put the loop's commits on theirs.

        A merge would bring back what they took out. The caller holds the journal's branch lock.
        """
        git = self.git
        shared = self.journal.read().shared
        if not shared or git.contains("HEAD", shared) or not git.contains(self.tip(), shared):
            return
        head = git.resolve("HEAD")
        own = git.line("rev-list", "--reverse", "--no-merges", self.tip(), f"^{shared}", f"^{head}")
        tip = head
        copies = {}
        for commit in own.split():
            try:
                tree = self.merger.tree(git, f"{commit}^", commit, tip)
            except Conflict as conflict:
                self.refuse_to_overwrite(self.tip())
                raise CosError(
                    f"{conflict.path}: your commits and the loop's have changed the same lines",
                    f"run `git cherry-pick {' '.join(one[:12] for one in own.split())}`, "
                    f"settle the conflict, and delete the branch {self.name}",
                ) from None
            tip = git.commit(tree, [tip], git.message(commit))
            copies[commit] = tip
        with self.journal.change() as entries:
            entries.shared = head
            for verdict in entries.verdicts.values():
                verdict.commit = copies.get(verdict.commit, verdict.commit)
            self.move_to(tip)

    def verdicts(self) -> dict[str, Verdict]:
        """Those that the person's list did not show when this run began, by both keys of a task.

        A task that stood open in the list although its mark had arrived was opened again.
        """
        recorded = self.journal.read().verdicts
        if not recorded:
            return {}
        tip = self.tip()
        unmerged = set(self.git.line("rev-list", tip, f"^{self._first_head}").split())
        found = {}
        for key, verdict in recorded.items():
            is_unseen = not verdict.is_marked and self.git.contains(tip, verdict.commit)
            if verdict.commit in unmerged or is_unseen:
                found[key] = found[verdict.placed_key or key] = verdict
        return found

    def with_marks(
        self,
        base: str,
        changes: dict[str, Blob | None],
        item: Item,
        outcome: Done | Blocked,
        notes: str,
    ) -> dict[str, Blob | None]:
        """Changes to `base`, with the task's mark in the list and notes in the progress file."""
        blobs = {**self.git.blobs(base), **changes}
        marked = dict(changes)
        if listed := self.git.read(blobs.get(self.merger.tasks)):
            marks = dict.fromkeys((item.key, item.placed_key), mark_of(outcome))
            data = tasks.marked_file(self.list_name, listed.data, marks)
            if data != listed.data:
                marked[self.merger.tasks] = self.git.store(Version(listed.mode, data))
        if self.merger.progress:
            progress = self.git.read(blobs.get(self.merger.progress)) or Version(_PLAIN_FILE, b"")
            if not progress.data:
                notes = notes.lstrip()  # A formatter in the judge would object to a blank start.
            data = progress.data + notes.encode(errors="replace")
            marked[self.merger.progress] = self.git.store(Version(progress.mode, data))
        return marked

    def land(self, commit: str, item: Item, outcome: Done | Blocked, notes: str) -> None:
        """Put a commit on the branch. The caller holds the journal's branch lock."""
        touched = self.git.names("diff-tree", "-r", "-z", "--name-only", f"{commit}^", commit)
        verdict = Verdict(
            outcome=outcome,
            commit=commit,
            at=time.time(),
            is_marked=self.merger.tasks in touched,
            task=item.id,
            placed_key=item.placed_key,
            title=item.title,
            files=[name for name in touched if name.isprintable()],
        )
        with self.journal.change() as entries:
            entries.list_name = self.list_name
            entries.verdicts[item.key] = verdict
        self.move_to(commit)
        if not self.merger.tasks:
            self.mark_the_persons_list()
        if not self.merger.progress:
            with open(self._progress_path, "a", encoding="utf-8") as file:
                file.write(notes)

    def mark_the_persons_list(self) -> None:
        """Write the marks that no commit can bring, since git does not have their tasks."""
        verdicts = self.verdicts()
        owed = {key: verdict for key, verdict in verdicts.items() if not verdict.is_marked}
        if not owed:
            return
        marks = {key: mark_of(verdict.outcome) for key, verdict in owed.items()}
        write_text(self.list_path, self.read_list().marked(marks))
        with self.journal.change() as entries:
            for key in owed.keys() & entries.verdicts.keys():
                entries.verdicts[key].is_marked = True


def mark_of(outcome: Done | Blocked) -> tasks.Mark:
    if isinstance(outcome, Done):
        return tasks.Ticked()
    return tasks.Held(outcome.why)
