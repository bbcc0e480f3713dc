"""A copy of the rule files and `cos.toml`, from before an unattended agent's command began.

A script can write any file unseen. If the rules differ from the copy while such a command runs,
or right after it, the copy stays in force until a person is there again.

`.cos/kept/` holds `files/` (the copy), `stamps.json` (how the originals stood), and `watch/`. In
that, each running command has a file, and `disputed` says that a change is being held back.
"""

from __future__ import annotations

import json
import os
import time

from cos.files import stamp
from cos.model import Settings
from cos.project import CONFIG, Project
from cos.store.sources import UNSETTLED, Sources

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

_DISPUTED = "disputed"
_LONGEST_COMMAND = 2 * 3600  # Seconds. A host that is killed never reports a command's end.


def _path(project: Project, *parts: str) -> str:
    return os.path.join(project.cache, "kept", *parts)


def _watchers(project: Project) -> list[str]:
    """Why the rules are being watched. Nearly always for no reason, which costs one system call."""
    try:
        entries = list(os.scandir(_path(project, "watch")))
        oldest = time.time() - _LONGEST_COMMAND
        return [
            one.name for one in entries if one.name == _DISPUTED or one.stat().st_mtime > oldest
        ]
    except (FileNotFoundError, NotADirectoryError):
        return []


def in_force(project: Project) -> Project | None:
    """The copy, as a project of its own, if it takes the place of the checkout's rules."""
    if not changed(project):
        return None
    return Project(_path(project, "files"), "", "")


def changed(project: Project) -> list[str]:
    """The rule files that differ from the copy, if the rules are being watched."""
    if not _watchers(project):
        return []
    with open(_path(project, "stamps.json"), "rb") as file:
        kept = json.load(file)
    return _differing(project, kept["stamps"], _stamps(project, kept["folders"]))


def _stamps(project: Project, folders: Sequence[str]) -> dict[str, int]:
    stamps = dict(Sources(project, Settings(rules=tuple(folders))).files)
    if os.path.lexists(project.path(CONFIG)):
        stamps[CONFIG] = UNSETTLED  # One file is as quickly read as trusted.
    return stamps


def _differing(project: Project, kept: dict[str, int], now: dict[str, int]) -> list[str]:
    found = []
    for name in sorted(kept.keys() | now.keys()):
        if kept.get(name) == now.get(name) != UNSETTLED:
            continue
        if _contents(project.path(name)) != _contents(_path(project, "files", name)):
            found.append(name)
    return found


def _contents(path: str) -> bytes | None:
    if not stamp(path) or os.path.isdir(path):
        return None
    with open(path, "rb") as file:
        return file.read()


def _write(path: str, data: bytes | None) -> None:
    """In one step, since other hooks may be reading."""
    if data is None:
        if os.path.lexists(path):
            os.unlink(path)
        return
    os.makedirs(os.path.dirname(path), exist_ok=True)
    temporary = f"{path}.{os.getpid()}.tmp"
    with open(temporary, "wb") as file:
        file.write(data)
    os.replace(temporary, path)


def _renew(project: Project, folders: Sequence[str]) -> None:
    """Make the copy equal to the checkout's rules."""
    project.prepare(project.cache)
    stored = _contents(_path(project, "stamps.json"))
    former = json.loads(stored)["stamps"] if stored else {}
    stamps = _stamps(project, folders)
    for name in _differing(project, former, stamps):
        _write(_path(project, "files", name), _contents(project.path(name)))
    os.makedirs(_path(project, "files"), exist_ok=True)
    renewed = json.dumps({"folders": folders, "stamps": stamps}).encode()
    if renewed != stored:
        _write(_path(project, "stamps.json"), renewed)


def _file_of(call: str) -> str:
    return call.encode(errors="replace").hex()[-200:] or "call"


def begin_watch(project: Project, folders: Sequence[str], call: str) -> None:
    if not _watchers(project):
        _renew(project, folders)
    _write(_path(project, "watch", _file_of(call)), b"")


def end_watch(project: Project, calls: Iterable[str]) -> None:
    """If the rules differ now, the copy stays in force."""
    is_disputed = bool(changed(project))
    _write(_path(project, "watch", _DISPUTED), b"" if is_disputed else None)
    for call in calls:
        _write(_path(project, "watch", _file_of(call)), None)


def put_back(project: Project, names: Iterable[str], aside: str) -> None:
    """Undo the changes to these files. The changed versions are kept in the folder `aside`."""
    for name in names:
        _write(os.path.join(aside, name), _contents(project.path(name)))
        _write(os.path.realpath(project.path(name)), _contents(_path(project, "files", name)))


def accept(project: Project) -> None:
    """A person is there again, so the checkout's own rules hold from now on."""
    if _watchers(project):
        with open(_path(project, "stamps.json"), "rb") as file:
            _renew(project, json.load(file)["folders"])
        _write(_path(project, "watch", _DISPUTED), None)
