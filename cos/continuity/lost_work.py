"""In the morning: which of the night's copies hold something that is now nowhere else."""

from __future__ import annotations

import hashlib
import itertools
import os
import re
import shutil
import time
import zlib
from collections import Counter
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from cos import project as projects
from cos.continuity import safekeeping
from cos.continuity.safekeeping import Version
from cos.project import Project, git

# A formatter changes spacing, quotes, commas, semicolons and brackets, and loses nothing by it.
_TOKEN = re.compile(rb"""\w+|[^\w\s'",;()]""")
_LONGEST_STEM = 240  # Bytes. Most file systems allow a name 255.


@dataclass(frozen=True)
class Kept:
    """A version of a file that is now nowhere else."""

    file: str  # From the project's root.
    copy: Path
    at: float  # When it was written.
    author: str  # As `safekeeping.as_an_author` spells it. Empty if that is not known.
    is_a_loss: bool  # It is no draft, and has words that neither the file nor a later copy has.


@dataclass(frozen=True)
class Morning:
    folder: Path  # In which the copies now stay.
    kept: list[Kept] = field(default_factory=list)  # A file's latest version comes first.

    @property
    def list_file(self) -> Path:
        return self.folder.with_suffix(".txt")


def _mornings(project: Project) -> Path:
    """Outside the checkout, so that no later night's clean-up finds the copies by name."""
    checksum = zlib.crc32(os.fsencode(project.state))
    return Path(projects.user_state(), "copies", f"{checksum:08x}")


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
    by_file = safekeeping.all_versions(project)
    history = _History(min((one[0].changed for one in by_file.values()), default=0))
    for file, versions in sorted(by_file.items()):
        _settle_file(project, morning, history, Path(file), versions)
    shutil.rmtree(night, ignore_errors=True)  # A session that works on may be adding to it.
    return morning


class _History:
    """The blobs that HEAD has, or that a commit since some time has added or replaced."""

    def __init__(self, nanoseconds: int) -> None:
        self._since = max(nanoseconds // 10**9 - 1, 0)
        self._top_of = cache(lambda folder: projects.find(folder).git_top)
        self._blobs = cache(self._list_blobs)

    def has(self, file: Path, data: bytes) -> bool:
        top = self._top_of(file.parent)
        if not top:
            return False
        blob = b"blob %d\0" % len(data) + data
        ids = {hashlib.new(name, blob).hexdigest() for name in ("sha1", "sha256")}
        return not ids.isdisjoint(self._blobs(top))

    def _list_blobs(self, top: str) -> set[str]:
        # Not the stash: work that an agent has put there is gone, for all that its owner knows.
        commits = ("--exclude=refs/stash", "--all", f"--since=@{self._since} +0000")
        listed = git(
            top, "log", *commits, "--root", "--raw", "--no-abbrev", "--format=", check=False
        )
        listed += git(top, "ls-tree", "-r", "HEAD", check=False)
        return set(listed.split())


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
        if now is not None and not later:
            later.append(now)
        is_a_loss = not version.is_a_draft and not any(words(data) <= words(one) for one in later)
        if is_a_loss:
            later.append(data)
        copy = _place(morning.folder, project, file)
        shutil.move(version.copy, copy)
        name = os.path.relpath(file, project.root)
        morning.kept.append(Kept(name, copy, version.changed / 10**9, version.author, is_a_loss))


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


def _place(folder: Path, project: Project, file: Path) -> Path:
    """One that is free. A file of another worktree lies there by its whole path."""
    base = project.root if file.is_relative_to(project.root) else file.anchor
    name = file.relative_to(base)
    folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    # In the night, a folder may have taken the place of a file.
    if any((folder / parent).is_file() for parent in name.parents):
        name = Path(file.name)
    copy = folder / name
    copy.parent.mkdir(parents=True, exist_ok=True)
    stem = os.fsdecode(os.fsencode(file.name)[:_LONGEST_STEM])
    numbers = itertools.count(1)
    while os.path.lexists(copy):
        copy = copy.with_name(f"{stem}.~{next(numbers)}~")
    return copy
