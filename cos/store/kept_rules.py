"""A copy of the rules and `cos.toml`, from before an unattended agent's command began.

A script can write any file unseen. If the rules differ from the copy while such a command runs,
or right after it, the copy stays in force until a person is there again.

`.cos/kept/` holds `files/` (the copy), `stamps.json` (how the originals stood), and `watch/`. In
that, each running command has a file, and `disputed` says that a change is being held back.
"""

from __future__ import annotations

import json
import os
import time

from cos.corpus.agent_files import places
from cos.files import UNSETTLED, stamp, stamp_since
from cos.model import Settings, tuples
from cos.project import CONFIG, Project, git, git_bytes
from cos.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

_DISPUTED = "disputed"
_LONGEST_COMMAND = 2 * 3600  # Seconds. A host that is killed never reports a command's end.


class Places(Record):
    """Where the rules lie."""

    folders: tuple[str, ...]  # The rule folders.
    governed: tuple[str, ...] = ()  # The folders whose agent files count, with their slashes.
    # What these import, and the like. The copy needs them, but they may be part of the work.
    companions: tuple[str, ...] = ()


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
    kept, stamps = _stored(project)
    return _differing(project, stamps, _stamps(project, kept))


def _stored(project: Project) -> tuple[Places, dict[str, int]]:
    fields = json.loads(_contents(_path(project, "stamps.json")) or '{"folders": [], "stamps": {}}')
    stamps = fields.pop("stamps")
    return Places(**tuples(fields)), stamps


def _stamps(project: Project, kept: Places) -> dict[str, int]:
    from cos.store.sources import Sources

    began = time.time_ns()
    stamps = dict(Sources(project, Settings(rules=kept.folders)).files)
    for folder in kept.governed:
        for name in places.governing(project.root, folder):
            if project.relative(project.path(name)):  # A link may lead anywhere.
                stamps[name] = stamp_since(project.path(name), began)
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


def _renew(project: Project, kept: Places) -> None:
    """Make the copy equal to the checkout's rules."""
    project.prepare(project.cache)
    former_places, former = _stored(project)
    stamps = _stamps(project, kept)
    companions = dict.fromkeys(set(kept.companions) - stamps.keys(), UNSETTLED)
    for name in _differing(project, former, stamps | companions):
        _write(_path(project, "files", name), _contents(project.path(name)))
    os.makedirs(_path(project, "files"), exist_ok=True)
    if (kept, stamps) != (former_places, former):
        renewed = json.dumps(kept.fields() | {"stamps": stamps})
        _write(_path(project, "stamps.json"), renewed.encode())


def _file_of(call: str) -> str:
    return call.encode(errors="replace").hex()[-200:] or "call"


def begin_watch(project: Project, kept: Places, call: str) -> None:
    if not _watchers(project):
        _renew(project, kept)
    _write(_path(project, "watch", _file_of(call)), b"")


def end_watch(project: Project, calls: Iterable[str]) -> None:
    """If the rules differ now, the copy stays in force."""
    is_disputed = bool(changed(project))
    _write(_path(project, "watch", _DISPUTED), b"" if is_disputed else None)
    for call in calls:
        _write(_path(project, "watch", _file_of(call)), None)


def add_committed(project: Project, before: float) -> None:
    """Another branch may have agent files that the copy lacks. No agent of this run wrote those."""
    if not project.git_top:
        return
    commit = git(project.root, "rev-list", "-1", f"--before=@{before:.0f}", "HEAD", check=False)
    if not commit:
        return
    for name in git(project.root, "ls-tree", "-rz", "--name-only", commit.strip()).split("\0"):
        copy = _path(project, "files", name)
        if places.holds_rules(name) and not os.path.lexists(copy):
            data = git_bytes(project.root, "cat-file", "blob", f"{commit.strip()}:./{name}")
            if data == _contents(project.path(name)):
                _write(copy, data)


def put_back(project: Project, names: Iterable[str], aside: str) -> None:
    """Undo the changes to these files. The changed versions are kept in the folder `aside`."""
    for name in names:
        _write(os.path.join(aside, name), _contents(project.path(name)))
        _write(os.path.realpath(project.path(name)), _contents(_path(project, "files", name)))


def accept(project: Project) -> None:
    """A person is there again, so the checkout's own rules hold from now on."""
    if _watchers(project):
        kept, _ = _stored(project)
        _renew(project, kept)
        _write(_path(project, "watch", _DISPUTED), None)
