"""Copying a person's checkout so that nothing in the copy leads back to it."""

from __future__ import annotations

import os
import re
import shutil
import stat
from dataclasses import dataclass, field

from cos import hosts
from cos.loop import repository
from cos.loop.git import SUBMODULE, Git
from cos.loop.snapshots import CACHE_TAG, is_cache, walk
from cos.project import within

LARGEST_IGNORED = 2 << 30  # Bytes in one ignored file or folder.
_LARGEST_TEXT = 4 << 20  # Bytes. A larger file is data, and names no folders.
# The variables that tell programs where to find code. Those that end in PATH do too.
_LOCATIONS = (
    "BUNDLE_GEMFILE",
    "CARGO_BUILD_BUILD_DIR",
    "CARGO_BUILD_TARGET_DIR",
    "CARGO_TARGET_DIR",
    "CONDA_PREFIX",
    "PIPENV_PIPFILE",
    "UV_PROJECT",
    "UV_PROJECT_ENVIRONMENT",
    "VIRTUAL_ENV",
)
# Two checkouts that share this folder take each other's installs for their own.
_UV_ENVIRONMENT = "UV_PROJECT_ENVIRONMENT"
_HOME_SPELLINGS = ("~", "$HOME", "${HOME}", "$(HOME)")  # In shells and makefiles.
_HOME = "|".join(map(re.escape, _HOME_SPELLINGS))
ABSOLUTE_PATH = rf"(?:{_HOME})?/[\w./+-]+"  # A pattern for one that is written in a command.


def expanded(written: str) -> str:
    return re.sub(f"^(?:{_HOME})", lambda _: os.path.expanduser("~"), written)


class Moves:
    """Folders of the person's, each with the folder that takes its place in the loop."""

    def __init__(self) -> None:
        self._places: dict[bytes, bytes] = {}

    def add(self, old: str, new: str) -> None:
        self._places[os.fsencode(old)] = os.fsencode(new)
        home = os.path.expanduser("~")
        if old.startswith(home + os.sep):
            for spelling in _HOME_SPELLINGS:
                self._places[os.fsencode(spelling + old[len(home) :])] = os.fsencode(new)

    def plus(self, old: str, new: str) -> Moves:
        more = Moves()
        more._places.update(self._places)
        more.add(old, new)
        return more

    def in_data(self, data: bytes) -> bytes:
        if not any(old in data for old in self._places):
            return data
        longest_first = sorted(self._places, key=len, reverse=True)
        alternatives = b"|".join(map(re.escape, longest_first))
        # `/home/app` is no part of `/home/app2` or `/mnt/home/app`, but it is of `-I/home/app`.
        whole_path = rb"(?:(?<![\w.-])|(?<=-[IL]))(" + alternatives + rb")(?![\w.-])"
        return re.sub(whole_path, lambda found: self._places[found[1]], data)

    def in_text(self, text: str) -> str:
        return os.fsdecode(self.in_data(os.fsencode(text)))

    def in_environment(self, env: dict[str, str]) -> dict[str, str]:
        moved = dict(env)
        for name, value in env.items():
            if name.endswith("PATH") or name in _LOCATIONS:
                moved[name] = self.in_text(value)
            if name == _UV_ENVIRONMENT and moved[name] == value and _is_outside(value):
                del moved[name]
        return moved


def _is_outside(path: str) -> bool:
    return os.path.isabs(path) or path.startswith("..")


@dataclass
class Copied:
    sources: set[str] = field(default_factory=set)  # What git tracks, or would offer to add.
    left_out: list[str] = field(default_factory=list)  # Too large, or not readable.


def copy_checkout(home: Git, target: str, moves: Moves) -> Copied:
    """Copy the person's files, and also those that git ignores, since a judge may need them."""
    tracked = set(home.names("ls-files", "-z"))
    untracked = home.names("ls-files", "-z", "--others", "--exclude-standard")
    venvs = tuple(
        path.removesuffix("pyvenv.cfg") for path in untracked if path.endswith("/pyvenv.cfg")
    )
    listed = tracked | {path for path in untracked if not path.startswith(venvs)}
    listing = home.names("ls-files", "-z", "-oi", "--exclude-standard", "--directory")
    ignored = {entry.rstrip("/") for entry in listing}
    copied = Copied()
    submodules = _copy_submodules(home, target)

    def enters(path: str) -> bool:
        folder = os.path.join(home.folder, path)
        if is_git_folder(path) or _is_stale_bytecode(path):
            return False
        if is_cache(folder) and f"{path}/{CACHE_TAG}" not in tracked:
            return False
        if path not in submodules and os.path.isfile(os.path.join(folder, ".git")):
            return False  # Another worktree.
        return can_copy(path)

    def can_copy(path: str) -> bool:
        full = os.path.join(home.folder, path)
        is_unreadable = os.path.exists(full) and not os.access(full, os.R_OK)
        if is_unreadable or (path in ignored and _is_too_large(full)):
            copied.left_out.append(path)
            return False
        return True

    def is_git_folder(path: str) -> bool:
        holder, name = os.path.split(path)
        return name == ".git" and (not holder or holder in submodules)

    for path, status in walk(home.folder, enters):
        source = os.path.join(home.folder, path)
        copy = os.path.join(target, path)
        if stat.S_ISDIR(status.st_mode):
            os.makedirs(copy, exist_ok=True)
        elif is_git_folder(path) or not can_copy(path):
            continue
        elif path in listed and stat.S_ISLNK(status.st_mode):
            # No agent may write to the person's files through it.
            os.symlink(moves.in_text(os.readlink(source)), copy)
            copied.sources.add(path)
        elif path in listed:
            if _copy_file(source, copy):
                copied.sources.add(path)
        elif stat.S_ISLNK(status.st_mode):
            _copy_link(source, copy, home.folder, moves, follow=path in ignored)
        elif _copy_file(source, copy) and not _is_hook_setting(path):
            _point_at_the_copy(copy, moves)
    for venv in venvs:
        # From version 3.13 on, Python writes this file itself.
        with open(os.path.join(target, venv, ".gitignore"), "w", encoding="utf-8") as file:
            file.write("*\n")
    return copied


def _copy_file(source: str, copy: str) -> bool:
    """False if the file went away meanwhile, as an editor's temporary files do."""
    try:
        shutil.copy2(source, copy, follow_symlinks=False)
    except FileNotFoundError:
        return False
    return True


def _point_at_the_copy(path: str, moves: Moves) -> None:
    """Environments and build folders hold the absolute path of the checkout that made them."""
    status = os.stat(path)
    if status.st_size > _LARGEST_TEXT:
        return
    with open(path, "rb") as file:
        data = file.read()
    moved = moves.in_data(data)
    if moved == data or b"\0" in data:
        return
    os.unlink(path)  # It may be read-only.
    with open(path, "wb") as file:
        file.write(moved)
    os.chmod(path, status.st_mode)
    if not path.endswith(".py"):  # Python must not use bytecode that has the former path.
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def _copy_link(source: str, copy: str, home: str, moves: Moves, follow: bool) -> None:
    """`follow` is for a link that git ignores as such, like an `.env` that is kept elsewhere."""
    written = os.readlink(source)
    target = os.path.normpath(os.path.join(os.path.dirname(source), written))
    real = os.path.realpath(source)
    if within(target, home):
        os.symlink(moves.in_text(written), copy)
    elif within(real, home):
        os.symlink(moves.in_text(real), copy)
    elif follow and os.path.isfile(real):
        shutil.copy2(real, copy)
    elif follow and os.path.isdir(real):
        _copy_folder(real, copy, moves.plus(real, copy).plus(target, copy))
    else:
        os.symlink(target, copy)


def _copy_folder(folder: str, target: str, moves: Moves) -> None:
    os.mkdir(target)
    for path, status in walk(folder, lambda path: not _is_stale_bytecode(f"{folder}/{path}")):
        source = os.path.join(folder, path)
        copy = os.path.join(target, path)
        if stat.S_ISDIR(status.st_mode):
            os.mkdir(copy)
        elif stat.S_ISLNK(status.st_mode):
            pointed_at = os.path.join(os.path.dirname(source), os.readlink(source))
            os.symlink(moves.in_text(os.path.normpath(pointed_at)), copy)
        elif _copy_file(source, copy):
            _point_at_the_copy(copy, moves)


def _copy_submodules(home: Git, target: str) -> set[str]:
    """Give each submodule that is checked out a repository of its own. Returns their paths."""
    found = set()
    for path, blob in home.blobs("HEAD").items():
        source = os.path.join(home.folder, path)
        if blob.mode != SUBMODULE or not os.path.exists(os.path.join(source, ".git")):
            continue
        folder = os.path.join(target, path)
        repository.make_like(Git(source), folder)
        found.add(path)
        found.update(f"{path}/{inner}" for inner in _copy_submodules(Git(source), folder))
    return found


def _is_too_large(path: str) -> bool:
    if not os.path.isdir(path):
        return os.path.exists(path) and os.path.getsize(path) > LARGEST_IGNORED

    def enters(below: str) -> bool:
        folder = os.path.join(path, below)
        return os.access(folder, os.R_OK) and not is_cache(folder)

    size = 0
    for _, status in walk(path, enters):
        size += status.st_size
        if size > LARGEST_IGNORED:
            return True
    return False


def _is_stale_bytecode(path: str) -> bool:
    """Python trusts bytecode whose source has the same size, and the same time to the second."""
    return os.path.basename(path) == "__pycache__" and "site-packages" not in path


def _is_hook_setting(path: str) -> bool:
    """The hooks go on calling the person's own cos, wherever that is installed."""
    return any(f"/{hosts.named(name).project_folder}/" in f"/{path}/" for name in hosts.NAMES)
