"""Remembering the files in a folder, and putting them back. Nothing here enters git."""

from __future__ import annotations

import hashlib
import os
import shutil
import stat
import time
from collections.abc import Callable, Container, Iterator, Mapping
from dataclasses import dataclass, field

from cos.files import stamp_of
from cos.loop.git import Version

CACHE_TAG = "CACHEDIR.TAG"
_OWN_CACHE = ".cos"
_CLOCK_TICK = 0.02  # Seconds. File times come from a coarse clock.
_FILE = stat.S_IFREG | 0o644
_PROGRAM = stat.S_IFREG | 0o755


@dataclass(frozen=True)
class Saved:
    """A file whose contents lie in the store."""

    mode: int  # As git writes it.
    digest: str
    size: int = field(compare=False)
    modified: int = field(compare=False)  # In nanoseconds.
    permissions: int = field(compare=False)


Snapshot = dict[str, Saved]
Changes = dict[str, Saved | None]  # None stands for a file that is removed.


def git_mode(mode: int) -> int:
    if stat.S_ISLNK(mode):
        return stat.S_IFLNK
    if mode & stat.S_IXUSR:
        return _PROGRAM
    return _FILE


def is_cache(folder: str) -> bool:
    """Whether a folder holds only what a tool makes again by itself, like cargo's `target`."""
    if os.path.basename(folder) == _OWN_CACHE:
        return True
    if not os.path.exists(os.path.join(folder, CACHE_TAG)):
        return False
    # uv and virtualenv tag their environments too, but a judge needs what is in those.
    return not os.path.exists(os.path.join(folder, "pyvenv.cfg"))


def walk(
    top: str, enters: Callable[[str], bool], below: str = ""
) -> Iterator[tuple[str, os.stat_result]]:
    """Each file, link and folder, by its path from `top`. A folder comes before its contents."""
    with os.scandir(os.path.join(top, below)) as listing:
        entries = list(listing)
    prefix = os.path.join(below, "")
    for entry in entries:
        path = prefix + entry.name
        try:
            status = entry.stat(follow_symlinks=False)
            if entry.is_symlink() or entry.is_file():
                yield path, status
            elif entry.is_dir() and enters(path):
                yield path, status
                yield from walk(top, enters, path)
        except FileNotFoundError:
            continue  # It was removed since the listing.


def read_version(path: str) -> Version | None:
    if os.path.islink(path):
        return Version(stat.S_IFLNK, os.fsencode(os.readlink(path)))
    if not os.path.isfile(path):
        return None
    with open(path, "rb") as file:
        return Version(git_mode(os.stat(path).st_mode), file.read())


def remove_folder(folder: str) -> None:
    """Also one in which a tool has made folders read-only."""
    if not os.path.isdir(folder):
        return
    for _ in walk(folder, lambda path: _open_up(os.path.join(folder, path))):
        pass
    shutil.rmtree(folder)


def _open_up(folder: str) -> bool:
    if not os.access(folder, os.R_OK | os.W_OK | os.X_OK):
        os.chmod(folder, stat.S_IRWXU)
    return True


class Files:
    """The files below `top`, except git's and caches. Remembered contents lie in `store`."""

    def __init__(self, top: str, store: str) -> None:
        self.top = top
        self._store = store
        self._known: dict[str, tuple[int, Saved]] = {}  # Each with the stamp that it had then.
        self._caches: set[str] = set()
        os.makedirs(store, exist_ok=True)

    def note_caches(self, sources: Container[str]) -> None:
        """Leave the present caches alone from now on. A folder that an agent tags is none."""

        def enters(path: str) -> bool:
            folder = os.path.join(self.top, path)
            if is_cache(folder) and f"{path}/{CACHE_TAG}" not in sources:
                self._caches.add(path)
            return self._enters(path)

        for _ in walk(self.top, enters):
            pass

    def _enters(self, path: str) -> bool:
        if path == ".git" or path in self._caches or os.path.basename(path) == _OWN_CACHE:
            return False
        return _open_up(os.path.join(self.top, path))

    def scan(self) -> tuple[dict[str, int], list[str]]:
        """The stamp of each file, and the folders."""
        stamps = {}
        folders = []
        for path, status in walk(self.top, self._enters):
            if stat.S_ISDIR(status.st_mode):
                folders.append(path)
            else:
                stamps[path] = stamp_of(status)
        return stamps, folders

    def stamps(self) -> dict[str, int]:
        """The files' stamps. Any later write gives a file another stamp."""
        stamps, _ = self.scan()
        time.sleep(_CLOCK_TICK)
        return stamps

    def save(self, path: str) -> Saved:
        """Remember a file as it is now."""
        full = os.path.join(self.top, path)
        status = os.lstat(full)
        stamp, saved = self._known.get(path, (0, None))
        if saved and stamp == stamp_of(status):
            return saved
        if stat.S_ISLNK(status.st_mode):
            digest = self._keep(os.fsencode(os.readlink(full)))
        else:
            with open(full, "rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()
            if not os.path.exists(self._stored(digest)):
                shutil.copyfile(full, self._stored(digest))
        permissions = stat.S_IMODE(status.st_mode)
        mode = git_mode(status.st_mode)
        saved = Saved(mode, digest, status.st_size, status.st_mtime_ns, permissions)
        self._known[path] = (stamp_of(status), saved)
        return saved

    def add(self, version: Version | None) -> Saved | None:
        """Remember contents that no file has yet."""
        if version is None:
            return None
        digest = self._keep(version.data)
        permissions = stat.S_IMODE(version.mode)
        return Saved(version.mode, digest, len(version.data), time.time_ns(), permissions)

    def read(self, saved: Saved | None) -> Version | None:
        if saved is None:
            return None
        with open(self._stored(saved.digest), "rb") as file:
            return Version(saved.mode, file.read())

    def head(self, saved: Saved, size: int) -> bytes:
        with open(self._stored(saved.digest), "rb") as file:
            return file.read(size)

    def restore(
        self, sources: Mapping[str, Saved], extras: Mapping[str, Saved], folders: set[str]
    ) -> None:
        """Make the folder hold just these files, and no empty folder but those in `folders`.

        A source that is put back gets the present time, and any other file its former time.
        That way a build tool never takes its output from other sources for up to date.
        """
        wanted = {**extras, **sources}
        stamps, present_folders = self.scan()
        intact = set()
        for path, stamp in stamps.items():
            if path in wanted and self._known.get(path) == (stamp, wanted[path]):
                intact.add(path)
            else:
                os.unlink(os.path.join(self.top, path))
        for folder in reversed(present_folders):
            full = os.path.join(self.top, folder)
            is_unwanted = folder in wanted or folder not in folders
            if is_unwanted and not os.listdir(full):
                os.rmdir(full)
        for path in wanted.keys() - intact:
            self._put(path, wanted[path], keep_time=path not in sources)
        for folder in folders.difference(present_folders):
            if not self._is_behind_a_file(folder, wanted):
                os.makedirs(os.path.join(self.top, folder), exist_ok=True)
        time.sleep(_CLOCK_TICK)

    def write(self, saved: Saved, target: str) -> None:
        """Write remembered contents to a new file."""
        os.makedirs(os.path.dirname(target), exist_ok=True)
        if stat.S_ISLNK(saved.mode):
            with open(self._stored(saved.digest), "rb") as file:
                os.symlink(file.read(), target)
        else:
            shutil.copyfile(self._stored(saved.digest), target)
            os.chmod(target, saved.permissions)

    def _put(self, path: str, saved: Saved, keep_time: bool) -> None:
        full = os.path.join(self.top, path)
        self.write(saved, full)
        if keep_time:
            os.utime(full, ns=(saved.modified, saved.modified), follow_symlinks=False)
        self._known[path] = (stamp_of(os.lstat(full)), saved)

    def _is_behind_a_file(self, folder: str, files: Mapping[str, Saved]) -> bool:
        while folder and folder not in files:
            folder = os.path.dirname(folder)
        return bool(folder)

    def _stored(self, digest: str) -> str:
        return os.path.join(self._store, digest)

    def _keep(self, data: bytes) -> str:
        digest = hashlib.sha256(data).hexdigest()
        with open(self._stored(digest), "wb") as file:
            file.write(data)
        return digest


def changed(snapshot: Mapping[str, Saved], changes: Mapping[str, Saved | None]) -> Snapshot:
    """A snapshot with some changes made in it."""
    merged = {**snapshot, **changes}
    return {path: saved for path, saved in merged.items() if saved}
