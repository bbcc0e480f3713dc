"""Copies of uncommitted work while nobody watches, since any script may destroy some.

Each file has a folder of its versions. A version is named by the file's time and size, and by the
session that wrote it, if that is known. Many hooks add to these folders at once, with no lock.

Nothing here bears a file's own name, since `find . -name '*.bak' -delete` also looks into `.git`.
"""

from __future__ import annotations

import os
import stat
import time
from zlib import crc32

from cos.files import last_change
from cos.project import Project, git_bytes, ignored_by_git, uncommitted, user_state
from cos.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

LARGEST = 20_000_000  # Bytes. A larger file is hardly somebody's own writing.
# For each file. A program may rewrite its output with every run.
_MOST_VERSIONS = 30
_MOST_BYTES = 100_000_000
STAGED = "=staged"  # In place of an author. No session is spelled so.
_DRAFT = "+"  # At the end of a version's name.
_PATH = ".path"  # In each folder of versions. It says which file they belong to.


class Version(Record):
    copy: str
    changed: int  # In nanoseconds.
    size: int
    author: str  # Empty unless a call of that session showed this write.
    is_a_draft: bool  # Its author has written over it.


def folder_of(project: Project) -> str:
    return os.path.join(project.state, "before", "night")


def folder_outside(project: Project) -> str:
    """The project's own, in the user's home."""
    return os.path.join(user_state(), "copies", f"{crc32(os.fsencode(project.state)):08x}")


def private_folder_of(project: Project) -> str:
    """What git ignores may be secret, and an image or archive that spares it may take `.git`."""
    return os.path.join(folder_outside(project), "night")


def by_store(project: Project, files: list[str]) -> dict[str, list[str]]:
    """The files for each of the two folders. git is asked only of one that has no copy yet."""
    usual = folder_of(project)
    private = private_folder_of(project)
    found: dict[str, list[str]] = {usual: [], private: []}
    new = {}
    for file in files:
        if os.path.isdir(_versions_folder(private, file)):
            found[private].append(file)
        elif os.path.isdir(_versions_folder(usual, file)):
            found[usual].append(file)
        elif _status(file):
            new[os.path.relpath(file, project.root)] = file
    ignored = ignored_by_git(project, list(new)) if new else set()
    for name, file in new.items():
        found[private if name in ignored else usual].append(file)
    return found


def versions_of(project: Project, file: str) -> list[Version]:
    return _versions(_versions_folder(folder_of(project), file))


def private_copy_of(project: Project, file: str) -> str:
    """The latest of an ignored file. Empty if there is none."""
    versions = _versions(_versions_folder(private_folder_of(project), file))
    return versions[-1].copy if versions else ""


def put_back(copy: str, file: str) -> None:
    os.makedirs(os.path.dirname(file), exist_ok=True)
    with open(copy, "rb") as source:
        _write(file, source.read(), os.stat(copy).st_mode)


def all_versions(project: Project) -> dict[str, list[Version]]:
    """By each file's whole path. The oldest comes first."""
    found: dict[str, list[Version]] = {}
    for store in filter(os.path.isdir, (folder_of(project), private_folder_of(project))):
        for folder in os.scandir(store):
            if versions := _versions(folder.path):
                file = read_note(os.path.join(folder.path, _PATH))
                found[file] = sorted([*found.get(file, ()), *versions], key=_time)
    return found


def _time(version: Version) -> int:
    return version.changed


def _versions(folder: str) -> list[Version]:
    """The oldest first."""
    found = []
    for entry in os.scandir(folder) if os.path.isdir(folder) else ():
        if entry.is_file() and not entry.name.startswith("."):
            changed, size, author = entry.name.split("_", 2)
            name, is_a_draft, _ = author.partition(_DRAFT)
            found.append(Version(entry.path, int(changed), int(size), name, bool(is_a_draft)))
    return sorted(found, key=_time)


def at_risk(project: Project) -> list[str]:
    """The uncommitted files, also those of submodules and other repositories within."""
    files = []
    for path in uncommitted(project, "--ignore-submodules=none"):
        if is_a_checkout(path):
            files += at_risk(Project(path, path, ""))
        else:
            files.append(path)
    return files


def is_a_checkout(path: str) -> bool:
    return os.path.exists(os.path.join(path, ".git")) and not os.path.islink(path)


def keep(store: str, files: list[str], seconds: float = float("inf")) -> list[str]:
    """Returns those that are too large. The latest come first, in case the time runs out."""
    deadline = time.monotonic() + seconds
    statuses = {file: status for file in files if (status := _status(file))}
    too_large = []
    for file in sorted(statuses, key=lambda file: -statuses[file].st_ctime_ns):
        if statuses[file].st_size > LARGEST:
            too_large.append(file)
        elif time.monotonic() < deadline:
            _add(store, file, statuses[file], "")
    return too_large


def keep_staged(project: Project, file: str) -> None:
    """What is staged and has been changed again lies in no file. It counts as just older."""
    before = int((last_change(file)[0] - 1) * 10**9)
    if any(version.changed == before for version in versions_of(project, file)):
        return
    name = os.path.relpath(file, project.git_top)
    data = git_bytes(project.git_top, "cat-file", "blob", f":0:{name}", check=False)
    if 0 < len(data) <= LARGEST:
        copy = os.path.join(_prepare(folder_of(project), file), f"{before}_{len(data)}_{STAGED}")
        _write(copy, data, 0o644)


def write_note(project: Project, path: str, text: str) -> None:
    """A file beside the folders of versions, which goes with them in the morning."""
    os.makedirs(folder_of(project), mode=0o700, exist_ok=True)
    _write(path, os.fsencode(text), 0o600)


def read_note(path: str) -> str:
    with open(path, "rb") as opened:
        return os.fsdecode(opened.read())


def notes(project: Project, start: str) -> dict[str, str]:
    """The text of each whose name starts so, by the rest of its name, and in that order."""
    folder = folder_of(project)
    found = {}
    for name in sorted(os.listdir(folder)) if os.path.isdir(folder) else ():
        if name.startswith(start):
            found[name.removeprefix(start)] = read_note(os.path.join(folder, name))
    return found


def keep_written(project: Project, file: str, session: str, is_new: bool) -> None:
    """If a session writes over its own last version, that one becomes a draft."""
    author = as_an_author(session)
    is_private = by_store(project, [file])[private_folder_of(project)]
    store = private_folder_of(project) if is_private else folder_of(project)
    former = _versions(_versions_folder(store, file))
    status = _status(file)
    if status and status.st_size <= LARGEST:
        _add(store, file, status, author)
    earlier = [one for one in former if not (status and _is_current(one, status))]
    if author and earlier and earlier[-1].author == author and not is_new:
        unless_gone(os.rename, earlier[-1].copy, earlier[-1].copy.rstrip(_DRAFT) + _DRAFT)


def as_an_author(session: str) -> str:
    """A session's id, as a part of a file's name."""
    return "".join(char for char in session if char.isalnum() or char in "-_")[:100]


def _versions_folder(store: str, file: str) -> str:
    """By the whole path, since the worktrees of a repository share the copies."""
    from hashlib import blake2b

    return os.path.join(store, blake2b(os.fsencode(file), digest_size=16).hexdigest())


def _prepare(store: str, file: str) -> str:
    """Returns the folder for the file's versions."""
    folder = _versions_folder(store, file)
    if not os.path.exists(os.path.join(folder, _PATH)):
        os.makedirs(store, mode=0o700, exist_ok=True)
        os.makedirs(folder, exist_ok=True)
        _write(os.path.join(folder, _PATH), os.fsencode(file), 0o600)
    return folder


def _status(file: str) -> os.stat_result | None:
    """None for all but a regular file."""
    try:
        status = os.lstat(file)
    except OSError:
        return None
    return status if stat.S_ISREG(status.st_mode) else None


def _is_current(version: Version, status: os.stat_result) -> bool:
    return (version.changed, version.size) == (status.st_ctime_ns, status.st_size)


def _add(store: str, file: str, status: os.stat_result, author: str) -> None:
    folder = _versions_folder(store, file)
    copy = os.path.join(folder, f"{status.st_ctime_ns}_{status.st_size}_{author}")
    former = _versions(folder)
    is_kept = bool(former) and _is_current(former[-1], status)
    if not is_kept:
        _prepare(store, file)
    try:
        if not is_kept:
            with open(file, "rb") as source:
                _write(copy, source.read(), status.st_mode)
            _thin_out(former)
        elif author and not former[-1].author:
            os.rename(former[-1].copy, copy)
    except (FileNotFoundError, IsADirectoryError, PermissionError):
        pass  # The file has just gone or is not ours to read, or another hook was quicker.


def _write(copy: str, data: bytes, mode: int) -> None:
    """It appears whole. Importing `shutil` would take longer than this does."""
    temporary = os.path.join(os.path.dirname(copy), f".{os.getpid()}")
    with open(temporary, "wb") as target:
        target.write(data)
    os.chmod(temporary, stat.S_IMODE(mode))
    os.rename(temporary, copy)


def _thin_out(former: list[Version]) -> None:
    """The first version stays, and so does the last that an agent is known to have written."""
    unclaimed = [version for version in former[1:] if version.is_a_draft or not version.author]
    size = 0
    for number, version in enumerate(reversed(unclaimed), 1):
        size += version.size
        if number > _MOST_VERSIONS or size > _MOST_BYTES:
            unless_gone(os.unlink, version.copy)


def unless_gone(action: Callable[..., None], *paths: str) -> None:
    try:
        action(*paths)
    except FileNotFoundError:
        pass
