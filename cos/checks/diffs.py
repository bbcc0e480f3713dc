"""What has changed since a commit, from git."""

from __future__ import annotations

import io
import os
from collections import Counter

from cos.checks import changes
from cos.checks.changes import Change, Version
from cos.model import CosError
from cos.project import Project, git, git_bytes
from cos.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Iterable

_LINK = "120000"
_SUBMODULE = "160000"
# No setting of the user's may change what is listed.
_RAW = ("--raw", "-z", "--no-abbrev", "--no-renames", "--no-ext-diff", "--ignore-submodules=dirty")


class Blob(Record):
    mode: str
    id: str  # Only zeros for a file that is to be read from the disk.


_ON_DISK = Blob("100644", "0")


class Diff(Record):
    """The files that differ, each with its former and its present blob. None stands for no file."""

    project: Project
    blobs: dict[str, tuple[Blob | None, Blob | None]]

    def changes(self, is_wanted: Callable[[str], object]) -> list[Change]:
        """Those of the wanted files, and of any that are gone, which may have become one."""
        return changes_of_each(self.project, [self], is_wanted)[0]


class MissingObject(CosError):
    """The clone lacks what a file held."""


def changes_of_each(
    project: Project, diffs: list[Diff], is_wanted: Callable[[str], object]
) -> list[list[Change]]:
    """git runs once for them all, and a version that two diffs share is read once."""
    wanted: list[tuple[int, str, Blob | None, Blob | None]] = []
    blobs: list[Blob] = []
    for at, diff in enumerate(diffs):
        for path, (before, after) in diff.blobs.items():
            if after is None or is_wanted(path):
                wanted.append((at, path, before, after))
                blobs += filter(None, (before, after))
    data = _contents(project, blobs)
    read: dict[tuple[str, Blob], Version] = {}

    def version(path: str, blob: Blob | None) -> Version | None:
        if blob is None:
            return None
        if blob not in data:
            return changes.on_disk(project.root, path)
        if (path, blob) not in read:
            read[path, blob] = changes.of_bytes(path, data[blob])
        return read[path, blob]

    found: list[list[Change]] = [[] for _ in diffs]
    for at, path, before, after in wanted:
        found[at].append(Change(path, version(path, before), version(path, after)))
    return found


def commit_of(project: Project, name: str) -> str:
    """Empty if there is none of that name."""
    words = ("rev-parse", "--verify", "-q", "--end-of-options", f"{name}^{{commit}}")
    return git(project.root, *words, check=False).strip()


def head_or_nothing(project: Project) -> str:
    """Before the first commit, all that there is has been added."""
    head = commit_of(project, "HEAD")
    return head or git(project.root, "hash-object", "-t", "tree", "--stdin").strip()


def working_tree(project: Project, base: str, within: str = ".") -> Diff:
    """With its untracked files."""
    blobs = _listed(git(project.root, "diff", *_RAW, "--relative", base, "--", within))
    untracked = git(project.root, "ls-files", "-z", "--others", "--exclude-standard", "--", within)
    for path in untracked.split("\0"):
        if path and not path.endswith("/"):  # That would be a repository of its own.
            before, _ = blobs.get(path, (None, None))
            blobs[path] = before, _ON_DISK
    return Diff(project, blobs)


def staged(project: Project, base: str, index_file: str) -> Diff:
    """`git commit -a` gives its hooks an index file of their own. Empty for the usual one."""
    words = ("diff", "--cached", *_RAW, "--relative", base, "--", ".")
    return Diff(project, _listed(git(project.root, *words, index_file=index_file)))


def between(project: Project, base: str, commit: str) -> Diff:
    words = ("diff", *_RAW, "--relative", base, commit, "--", ".")
    return Diff(project, _listed(git(project.root, *words)))


def are_as_committed(project: Project, paths: Collection[str]) -> bool:
    """Whether these files all exist, are tracked, and are as HEAD has them."""
    if not all(os.path.lexists(project.path(path)) for path in paths):
        return False
    words = ("status", "--porcelain", "--ignored", "--untracked-files=all", "--", *paths)
    return not git(project.root, *words)


def new_to_both(ours: list[Change], theirs: list[Change]) -> list[Change]:
    """In a merge, what either side had is old. Each list has the changes from one side."""
    others = {change.path: change for change in theirs}
    found = []
    for change in ours:
        other = others.get(change.path)
        if other is None:
            continue
        before = change.before or other.before
        if change.before and other.before:
            keys = Counter(change.before.keys) | Counter(other.before.keys)
            before = change.before.but(keys=list(keys.elements()))
        found.append(change.but(before=before))
    return found


def _listed(raw: str) -> dict[str, tuple[Blob | None, Blob | None]]:
    fields = raw.split("\0")
    found = {}
    for details, path in zip(fields[0::2], fields[1::2], strict=False):
        found[path] = sides(details)
    return found


def sides(details: str) -> tuple[Blob | None, Blob | None]:
    """The former and the present blob, from what git's `--raw` prints before a path."""
    old_mode, new_mode, old_id, new_id, _ = details.lstrip(":").split()
    return _blob(old_mode, old_id), _blob(new_mode, new_id)


def _blob(mode: str, blob_id: str) -> Blob | None:
    return Blob(mode, blob_id) if mode.strip("0") else None


def _contents(project: Project, blobs: Iterable[Blob]) -> dict[Blob, bytes]:
    """Of those that git has."""
    found = {}
    stored = []
    for blob in dict.fromkeys(blobs):
        if blob.mode == _SUBMODULE:
            found[blob] = changes.of_a_link(blob.id.encode())
        elif blob.id.strip("0"):
            stored.append(blob)
    if not stored:
        return found
    # For each blob git prints a line with its size, then its bytes and a newline.
    ids = "\n".join(blob.id for blob in stored)
    printed = git_bytes(project.root, "cat-file", "--batch=%(objectsize)", stdin=ids)
    stream = io.BytesIO(printed)
    for blob in stored:
        size = stream.readline().strip()
        if not size.isdigit():
            raise MissingObject(f"git lacks the object {blob.id[:10]}", "fetch the history whole")
        data = stream.read(int(size))
        stream.readline()
        found[blob] = changes.of_a_link(data) if blob.mode == _LINK else data
    return found
