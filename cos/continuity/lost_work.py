"""In the morning: which of the night's copies hold something that is now nowhere else."""

from __future__ import annotations

import hashlib
import itertools
import os
import re
import shutil
import time
from collections import Counter
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from cos import project as projects
from cos.continuity import branches, evening, safekeeping, spare_commits
from cos.continuity.safekeeping import Version
from cos.project import Project, git

# A formatter changes spacing, quotes, commas, semicolons and brackets, and loses nothing by it.
_TOKEN = re.compile(rb"""\w+|[^\w\s'",;()]""")
_LONGEST_STEM = 240  # Bytes. Most file systems allow a name 255.


@dataclass(frozen=True)
class Kept:
    """A version of a file that neither the file nor a commit has."""

    file: str  # From the project's root.
    copy: Path
    at: float  # When it was written.
    author: str  # As `safekeeping.as_an_author` spells it, or `STAGED`. Empty if unknown.
    is_a_loss: bool  # It is no draft, and has words that neither the file nor a later copy has.
    is_stashed: bool  # An entry of git's stash has it too.


@dataclass(frozen=True)
class Morning:
    folder: Path  # In which the copies now stay.
    kept: list[Kept] = field(default_factory=list)  # A file's latest version comes first.
    dropped: dict[str, str] = field(default_factory=dict)  # From git's stash: ids and messages.
    cleared: set[str] = field(default_factory=set)  # Those of them that cannot be put back.
    abandoned: list[branches.Abandoned] = field(default_factory=list)
    committed: list[str] = field(default_factory=list)  # Files with work from before the night.

    @property
    def list_file(self) -> Path:
        return self.folder.with_suffix(".txt")


def _mornings(project: Project) -> Path:
    """Outside the checkout, so that no later night's clean-up finds the copies by name."""
    return Path(safekeeping.folder_outside(project))


def last_list(project: Project) -> Path | None:
    """That of the last morning whose copies are still there."""
    lists = sorted(_mornings(project).glob("*.txt"))
    return next((one for one in reversed(lists) if one.with_suffix("").is_dir()), None)


def settle(project: Project) -> Morning:
    """A copy is deleted if the file is still like it, or if a commit has it. The others stay."""
    night = Path(safekeeping.folder_of(project))
    morning = Morning(_mornings(project) / f"{time.strftime('%Y-%m-%d-%H%M%S')}-{os.getpid()}")
    if not night.is_dir():
        return morning
    morning.dropped.update(evening.dropped_entries(project))
    morning.cleared.update(spare_commits.bring_back(project, list(morning.dropped)))
    morning.abandoned.extend(branches.abandoned(project))
    if morning.dropped or morning.abandoned:
        morning.folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # So that its list is found.
    by_file = safekeeping.all_versions(project)
    history = _History(min((one[0].changed for one in by_file.values()), default=0))
    private = safekeeping.private_folder_of(project)
    # Ignored files come last, since programs rewrite many of them.
    for file in sorted(by_file, key=lambda one: (by_file[one][0].copy.startswith(private), one)):
        versions = [_as_judged(one, by_file[file], private) for one in by_file[file]]
        _settle_file(project, morning, history, Path(file), versions)
    morning.committed.extend(_committed(project, morning, by_file))
    for store in (private, night):
        shutil.rmtree(store, ignore_errors=True)  # A session that works on may be adding to it.
    return morning


def _committed(project: Project, morning: Morning, by_file: dict[str, list[Version]]) -> list[str]:
    """The files whose work from before the first evening has gone into a commit since."""
    since = evening.first(project)
    if since is None:
        return []
    words = ("log", "-z", "--name-only", "--format=", "--branches", f"--since=@{int(since)} +0000")
    in_commits = set(git(project.root, *words, check=False).split("\0"))
    if not any(in_commits):
        return []
    # git's times are whole seconds, so the log may hold a commit from just before the evening.
    uncommitted = set(projects.uncommitted(project))
    lost = {kept.file for kept in morning.kept if kept.is_a_loss}
    found = []
    for file, (first, *_) in by_file.items():
        is_from_before = first.changed / 10**9 <= since and not first.author
        is_in_a_commit = os.path.relpath(file, project.git_top) in in_commits
        name = os.path.relpath(file, project.root)
        if is_from_before and is_in_a_commit and file not in uncommitted and name not in lost:
            found.append(name)
    return sorted(found)


def _as_judged(version: Version, versions: list[Version], private: str) -> Version:
    """A program may rewrite an ignored file all night. Only its first and last version count."""
    is_in_between = version not in (versions[0], versions[-1])
    if is_in_between and version.copy.startswith(private) and not version.author:
        return version.but(is_a_draft=True)
    return version


class _History:
    """The blobs that HEAD has, or that a commit since some time has added or replaced."""

    def __init__(self, nanoseconds: int) -> None:
        self._since = max(nanoseconds // 10**9 - 1, 0)
        self._top_of = cache(lambda folder: projects.find(folder).git_top)
        self._blobs = cache(self._list_blobs)
        self._stashed = cache(_stashed_blobs)
        self._staged = cache(lambda top: set(git(top, "ls-files", "--stage", check=False).split()))

    def has(self, file: Path, data: bytes) -> bool:
        top = self._top_of(file.parent)
        return bool(top) and _is_among(data, self._blobs(top))

    def has_staged(self, file: Path, data: bytes) -> bool:
        top = self._top_of(file.parent)
        return bool(top) and _is_among(data, self._staged(top))

    def has_stashed(self, file: Path, data: bytes) -> bool:
        top = self._top_of(file.parent)
        return bool(top) and _is_among(data, self._stashed(top))

    def _list_blobs(self, top: str) -> set[str]:
        # Not the stash: work that an agent has put there is gone, for all that its owner knows.
        commits = ("--exclude=refs/stash", "--all", f"--since=@{self._since} +0000")
        listed = git(
            top, "log", *commits, "--root", "--raw", "--no-abbrev", "--format=", check=False
        )
        listed += git(top, "ls-tree", "-r", "HEAD", check=False)
        return set(listed.split())


def _stashed_blobs(top: str) -> set[str]:
    entries = list(evening.stash_entries(projects.find(top)))
    if not entries:
        return set()
    # An entry's second parent holds what was staged, and a third the untracked files.
    commits = [f"{entry}{parent}" for entry in entries for parent in ("", "^2", "^3")]
    options = ("--no-walk", "--ignore-missing", "--root", "-m", "--raw", "--no-abbrev", "--format=")
    return set(git(top, "log", *options, *commits, check=False).split())


def _is_among(data: bytes, blobs: set[str]) -> bool:
    blob = b"blob %d\0" % len(data) + data
    return any(hashlib.new(name, blob).hexdigest() in blobs for name in ("sha1", "sha256"))


def _settle_file(
    project: Project, morning: Morning, history: _History, file: Path, versions: list[Version]
) -> None:
    now = _present(file)
    later: list[bytes] = []
    words = cache(_words)
    for version in reversed(versions):
        data = Path(version.copy).read_bytes()
        if data == now or history.has(file, data):
            continue
        if version.author == safekeeping.STAGED and history.has_staged(file, data):
            continue
        if now is not None and not later:
            later.append(now)
        is_a_loss = not version.is_a_draft and not any(words(data) <= words(one) for one in later)
        if is_a_loss:
            later.append(data)
        copy = _place(morning.folder, project, file, is_a_loss)
        shutil.move(version.copy, copy)
        name = os.path.relpath(file, project.root)
        at = version.changed / 10**9
        is_stashed = is_a_loss and history.has_stashed(file, data)
        morning.kept.append(Kept(name, copy, at, version.author, is_a_loss, is_stashed))


def _present(file: Path) -> bytes | None:
    """None if it is gone or cannot be read. A file that has outgrown all copies is cut."""
    if not (os.path.isfile(file) and os.access(file, os.R_OK)):
        return None
    with file.open("rb") as opened:
        return opened.read(safekeeping.LARGEST + 1)


def _words(data: bytes) -> Counter[bytes]:
    """A binary file is one word."""
    if b"\0" in data:
        return Counter([data])
    return Counter(found[0] for found in _TOKEN.finditer(data))


def _place(folder: Path, project: Project, file: Path, is_a_loss: bool) -> Path:
    """One that is free. A file of another worktree lies there by its whole path.

    Only a loss may bear the file's own name. So whoever copies the whole folder back does not
    write an outdated version over a good file.
    """
    base = project.root if file.is_relative_to(project.root) else file.anchor
    name = file.relative_to(base)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    # In the night, a folder may have taken the place of a file.
    if any((folder / parent).is_file() for parent in name.parents):
        name = Path(file.name)
    copy = folder / name
    copy.parent.mkdir(parents=True, exist_ok=True)
    stem = os.fsdecode(os.fsencode(file.name)[:_LONGEST_STEM])
    numbers = itertools.count(1)
    while os.path.lexists(copy) or (copy.name == file.name and not is_a_loss):
        copy = copy.with_name(f"{stem}.~{next(numbers)}~")
    return copy
