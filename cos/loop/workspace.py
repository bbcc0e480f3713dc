"""The loop's own checkout: the person's present files, and what the loop has finished since.

The workspace remembers what the copy should hold, and lays that out afresh for each agent
and each judge. So nothing depends on what an agent has done in git or to ignored files.
"""

from __future__ import annotations

import os
from collections.abc import Iterable

from cos import project as projects
from cos.loop import copying, hook_settings
from cos.loop.git import SUBMODULE, Blob, Git, Version, differing
from cos.loop.ignoring import IgnoreRules
from cos.loop.merging import Conflict, Merger
from cos.loop.private import TELLING_SIZE, PrivateContent
from cos.loop.repository import OwnRepository
from cos.loop.snapshots import Changes, Files, Snapshot, changed, read_version
from cos.project import Project, within

_DEPENDENCY_FOLDERS = {"node_modules", "site-packages", "vendor", ".git"}


class Workspace:
    """Paths are relative to the top of the checkout, which may lie above the project's root."""

    def __init__(self, home: Project, folder: str, merger: Merger) -> None:
        """`folder` is empty, and lies outside the person's checkout."""
        self.home = home
        self.folder = folder
        self.merger = merger
        self.top = os.path.join(folder, "tree", os.path.basename(home.git_top))
        self.root = os.path.normpath(self.path(os.path.relpath(home.root, home.git_top)))
        self.files = Files(self.top, os.path.join(folder, "store"))
        self.ignore_rules = IgnoreRules(home.git_common, self.top, os.path.join(folder, "ignored"))
        self.moves = copying.Moves()
        for name in _names_of(home.git_top):
            self.moves.add(name, self.top)

        persons = Git(home.git_top)
        self.base = persons.resolve("HEAD")  # The commit on which the sources stand.
        self.repository = OwnRepository(persons, self.top, os.path.join(folder, "git"))
        self.git = self.repository.git
        # It reads and writes the person's objects, with the copy's `.gitattributes`.
        persons_folder = persons.line("rev-parse", "--absolute-git-dir")
        self._objects = Git(self.top, {"GIT_DIR": persons_folder, "GIT_WORK_TREE": self.top})
        copied = copying.copy_checkout(persons, self.top, self.moves)
        hook_settings.copy_from_the_main_checkout(home, self.root)
        self.left_out = copied.left_out
        self.sources: Snapshot = {path: self.files.save(path) for path in copied.sources}
        self.extras: Snapshot = {}  # What git ignores, submodules, and what the set-up makes.
        self._folders: set[str] = set()
        self.keep_extras()
        self.ignore_rules.freeze([*self.sources, *self.extras])
        self._committed = self._objects.blobs(self.base)
        self.uncommitted = self._find_uncommitted()
        private = self._find_private()
        self._private_digests = {saved.digest for saved in private.values()}
        private.pop(merger.tasks, None)  # What a task says is meant to end up in the work.
        self._private = PrivateContent(self.files, private, self._committed, self._objects)
        skipped = {entry[2:] for entry in persons.names("ls-files", "-z", "-t") if entry[0] == "S"}
        # What a sparse checkout leaves out.
        self.absent = skipped.intersection(self._committed) - self.sources.keys()

    def path(self, *parts: str) -> str:
        return os.path.join(self.top, *parts)

    def from_root(self, name: str) -> str:
        """A path from the project's root as one from the top of the checkout."""
        return os.path.relpath(os.path.join(self.root, name), self.top)

    @property
    def project(self) -> Project:
        return projects.find(self.root).but(root=self.root)

    def _find_uncommitted(self) -> set[str]:
        """Judged by the copy, so that a file which the person saves meanwhile cannot slip by."""
        self.git.output("read-tree", self.base)
        self.git.call("update-index", "-q", "--refresh")
        modified = self.git.names("diff-files", "-z", "--name-only", "--ignore-submodules")
        return {*modified, *(self.sources.keys() - self._committed.keys())}

    def _find_private(self) -> Snapshot:
        """The files whose contents the person has and git has not, such as `.env`."""
        private = {}
        public = set()
        for path, saved in {**self.extras, **self.sources}.items():
            if path in self.sources and path not in self.uncommitted:
                public.add(saved.digest)
            elif saved.size >= TELLING_SIZE and _DEPENDENCY_FOLDERS.isdisjoint(path.split("/")):
                private[path] = saved
        return {path: saved for path, saved in private.items() if saved.digest not in public}

    def keep_extras(self) -> None:
        """From now on, lay out all that stands beside the sources at this moment."""
        self.repository.keep()
        self.files.note_caches(self.sources)
        stamps, folders = self.files.scan()
        self.extras = {path: self.files.save(path) for path in stamps if path not in self.sources}
        holders = {os.path.dirname(path) for path in [*stamps, *folders]}
        self._folders = set(folders) - holders  # Only empty ones need to be remembered.

    def borrow(self, names: Iterable[str]) -> None:
        """Take these files anew from the person's project."""
        for name in names:
            path = self.from_root(name)
            saved = self.files.add(read_version(self.home.path(name)))
            self.sources = changed(self.sources, {path: saved})
            self.extras.pop(path, None)

    def lay_out(self, work: Changes) -> None:
        """Make the copy hold the sources with this work, and nothing that came since."""
        os.makedirs(self.top, exist_ok=True)
        extras = {path: saved for path, saved in self.extras.items() if path not in work}
        self.files.restore(changed(self.sources, work), extras, self._folders)
        self.repository.reset(self.base)
        if absent := self.absent.intersection(self._committed):
            given = os.fsencode("\0".join(absent))
            self.git.output("update-index", "--skip-worktree", "-z", "--stdin", given=given)

    def work_since(self, stamps: dict[str, int], work: Changes) -> tuple[Changes, list[str]]:
        """The work with all that changed since `stamps`, and the changed files that are no work."""
        now, _ = self.files.scan()
        touched = differing(stamps, now)
        unknown = {path for path in touched if path not in self.sources and path not in work}
        dropped = self.ignore_rules.ignored(unknown)
        dropped.update(path for path in unknown if path in stamps and not self._in_submodule(path))
        updated = dict(work)
        for path in set(touched) - dropped:
            updated[path] = self.files.save(path) if path in now else None
            is_as_before = updated[path] == self.sources.get(path, self.extras.get(path))
            if is_as_before or self._undoes_the_persons_change(path, updated):
                del updated[path]
        return updated, sorted(dropped)

    def _undoes_the_persons_change(self, path: str, work: Changes) -> bool:
        """`git stash`, `git checkout .` and `git clean` do so. It is never part of a task."""
        if path not in self.uncommitted:
            return False
        return self.files.read(work[path]) == self._committed_version(path)

    def has_lost_commits(self, work: Changes) -> bool:
        """Whether the work undoes commits by going back to before them, as `git reset` does."""
        if not os.path.isdir(self.path(".git")) or self.git.contains("HEAD", self.base):
            return False
        fork = self.git.call("merge-base", "HEAD", self.base).stdout.decode().strip()
        if not (fork and self._objects.resolve(fork)):
            return False
        former = self._objects.blobs(fork)
        for path in work.keys() & differing(former, self._committed):
            if self.files.read(work[path]) == self._objects.read(former.get(path), path):
                return True
        return False

    def _committed_version(self, path: str) -> Version | None:
        # An agent may have removed the whole copy at this point.
        return Git(self.home.git_top).read(self._committed.get(path), path)

    def _in_submodule(self, path: str) -> bool:
        while path := os.path.dirname(path):
            if path in self._committed and self._committed[path].mode == SUBMODULE:
                return True
        return False

    def for_git(self, work: Changes) -> tuple[dict[str, Blob | None], dict[str, str]]:
        """The work as changes to the base, and each path that cannot be committed, with why."""
        changes = {}
        obstacles = {}
        for path, saved in work.items():
            if self._in_submodule(path):
                obstacles[path] = "lies in a submodule"
            elif saved and saved.digest in self._private_digests:
                obstacles[path] = "is a copy of a file that you have not committed"
            elif path in self.uncommitted and path == self.merger.progress:
                continue
            else:
                try:
                    version = self._without_the_persons(path, work)
                except Conflict:
                    obstacles[path] = "is changed where you have uncommitted changes"
                    continue
                if version and self._gains_private_content(path, version):
                    obstacles[path] = "holds part of a file that you have not committed"
                else:
                    changes[path] = self._store(path, version)
        return changes, obstacles

    def _gains_private_content(self, path: str, version: Version) -> bool:
        old = self.files.read(self.sources.get(path))
        if path in self.uncommitted:
            old = self._committed_version(path)
        return self._private.is_in(path, old.data if old else b"", version.data, self.base)

    def _store(self, path: str, version: Version | None) -> Blob | None:
        """Like `git add`, this converts no line ends in a file that was committed with CRLF."""
        if version and b"\r\n" in version.data:
            committed = self._objects.read(self._committed.get(path))
            if committed and b"\r\n" in committed.data and b"\0" not in committed.data:
                return self._objects.store(version)
        return self._objects.store(version, path)

    def _without_the_persons(self, path: str, work: Changes) -> Version | None:
        before = self.files.read(self.sources.get(path))
        after = self.files.read(work[path])
        if path in self.uncommitted:
            return self.merger.file(path, before, after, self._committed_version(path))
        if before and after and before.mode == after.mode and path in self._committed:
            # On some file systems every file looks like a program, and git knows better.
            return Version(self._committed[path].mode, after.data)
        return after

    def follow(self, commit: str, work: Changes) -> Changes:
        """Move the sources to a later commit. Returns the work as it stands on top of that."""
        blobs = self._objects.blobs(commit)
        news: Changes = {}
        moved_work = dict(work)
        for path in differing(self._committed, blobs):
            if path in blobs and blobs[path].mode == SUBMODULE:
                continue
            before = self.files.read(self.sources.get(path))
            after = self._objects.read(blobs.get(path), path)
            if path in self.uncommitted:
                after = self.merger.file(path, self._committed_version(path), after, before)
            news[path] = self.files.add(after)
            if path in work:
                ours = self.files.read(work[path])
                moved_work[path] = self.files.add(self.merger.file(path, before, ours, after))
        self._advance(commit, news)
        return moved_work

    def accept(self, commit: str, work: Changes) -> None:
        """The work is committed, with a mark in the list and a note in the progress file."""
        blobs = self._objects.blobs(commit)
        news = dict(work)
        for path in (self.merger.tasks, self.merger.progress):
            if path in blobs and path not in self.uncommitted:
                news[path] = self.files.add(self._objects.read(blobs[path], path))
        self._advance(commit, news)

    def _advance(self, commit: str, news: Changes) -> None:
        self.sources = changed(self.sources, news)
        self.extras = {path: saved for path, saved in self.extras.items() if path not in news}
        self.base = commit
        self._committed = self._objects.blobs(commit)


def _names_of(top: str) -> set[str]:
    """A checkout's real path, and the one through links by which the person came here."""
    names = {top}
    typed = os.environ.get("PWD", "")
    while typed and within(os.path.realpath(typed), top):
        if os.path.realpath(typed) == top:
            names.add(typed)
            break
        typed = os.path.dirname(typed)
    return names
