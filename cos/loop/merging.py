"""Making the change between two versions of a file in a third version of it."""

from __future__ import annotations

import os
import stat
import tempfile
from dataclasses import dataclass

from cos.loop.git import Blob, Git, Version, differing
from cos.loop.tasks import with_marks_of


class Conflict(Exception):
    """Both sides changed the same lines of a file."""

    def __init__(self, path: str) -> None:
        super().__init__(path)
        self.path = path


@dataclass(frozen=True)
class Merger:
    """The task list and the progress file never conflict, since it is known how they change."""

    tasks: str
    progress: str

    def file(
        self, path: str, old: Version | None, new: Version | None, onto: Version | None
    ) -> Version | None:
        if onto in (old, new):
            return new
        if new == old:
            return onto
        if path == self.progress and old is None and new:
            old = Version(new.mode, b"")
        if old is None or new is None or onto is None:
            raise Conflict(path)
        if not all(stat.S_ISREG(version.mode) for version in (old, new, onto)):
            raise Conflict(path)
        mode = onto.mode
        if new.mode != old.mode:
            mode = new.mode
        return Version(mode, self._contents(path, old.data, new.data, onto.data))

    def _contents(self, path: str, old: bytes, new: bytes, onto: bytes) -> bytes:
        if onto == old:
            return new
        if new == old:
            return onto
        if path == self.tasks:
            return with_marks_of(path, old, new, onto)
        if (b"\r\n" in old) != (b"\r\n" in onto):
            # An editor and git's checkout may disagree on line ends.
            old = _with_line_ends_of(onto, old)
            new = _with_line_ends_of(onto, new)
        if path == self.progress and not old:
            return onto + _with_line_ends_of(onto, b"\n") + new
        if path == self.progress and new.startswith(old):
            return onto + new[len(old) :]
        with tempfile.TemporaryDirectory() as folder:
            for name, data in (("old", old), ("new", new), ("onto", onto)):
                with open(os.path.join(folder, name), "wb") as file:
                    file.write(data)
            options = ["--union"] if path == self.progress else []
            merged = Git(folder).call("merge-file", "--stdout", *options, "onto", "old", "new")
        if merged.returncode:
            raise Conflict(path)
        return merged.stdout

    def blob(
        self, git: Git, path: str, old: Blob | None, new: Blob | None, onto: Blob | None
    ) -> Blob | None:
        if onto == old:
            return new
        return git.store(self.file(path, git.read(old), git.read(new), git.read(onto)))

    def commits(self, git: Git, ours: str, theirs: str, message: str) -> str:
        """A commit that contains both. `theirs` is the loop's side."""
        if git.contains(ours, theirs):
            return ours
        if git.contains(theirs, ours):
            return theirs
        tree = self.tree(git, git.line("merge-base", ours, theirs), theirs, ours)
        return git.commit(tree, [ours, theirs], message)

    def tree(self, git: Git, base: str, theirs: str, ours: str) -> str:
        """The tree of the commit `ours`, with the changes from `base` to `theirs`."""
        old = git.blobs(base)
        new = git.blobs(theirs)
        onto = git.blobs(ours)
        changes = {}
        for path in differing(old, new):
            changes[path] = self.blob(git, path, old.get(path), new.get(path), onto.get(path))
        tree = git.tree(ours, changes)
        # Where one side has a file and the other a folder, the index has dropped one of them.
        for path in onto.keys() - git.blobs(tree).keys() - changes.keys():
            raise Conflict(path)
        return tree


def _with_line_ends_of(model: bytes, text: bytes) -> bytes:
    plain = text.replace(b"\r\n", b"\n")
    if b"\r\n" in model:
        return plain.replace(b"\n", b"\r\n")
    return plain
