"""What a host's translator has to remember from one hook to the next, where its client does not.

The notes lie in the user's own folder, since they are needed before any project is opened. A
session has its own only once cos has said something in it.
"""

from __future__ import annotations

import fcntl
import json
import os
import time

from cos.project import user_state

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cos.model import Json

_KEPT_SECONDS = 30 * 86_400


def _root() -> str:
    return os.path.join(user_state(), "notes")


class Notes:
    """Hold it in a `with` from a read to the write that depends on it. Hooks run in parallel."""

    def __init__(self, host: str, owner: str) -> None:
        name = owner.encode(errors="replace").hex()[:200]
        self._folder = os.path.join(_root(), f"{host}-{name}")

    @property
    def exist(self) -> bool:
        return os.path.isdir(self._folder)

    def begin(self) -> None:
        os.makedirs(_root(), mode=0o700, exist_ok=True)
        os.makedirs(self._folder, exist_ok=True)
        _forget_old_ones()

    def __enter__(self) -> Notes:
        self._lock = os.open(self._folder, os.O_RDONLY)
        fcntl.flock(self._lock, fcntl.LOCK_EX)
        return self

    def __exit__(self, *_: object) -> None:
        os.close(self._lock)

    def read(self, name: str) -> Json:
        try:
            with open(os.path.join(self._folder, name), "rb") as file:
                found: Json = json.load(file)
        except (FileNotFoundError, NotADirectoryError):
            return {}
        return found

    def write(self, name: str, value: Json) -> None:
        """In one step, since a reader takes no lock."""
        path = os.path.join(self._folder, name)
        with open(f"{path}.new", "w", encoding="ascii") as file:
            file.write(json.dumps(value))
        os.replace(f"{path}.new", path)


def of_dialogs(host: str, agent: str) -> Notes:
    """Apart from the session's, since a client asks also where cos has said nothing."""
    return Notes(host, f"dialogs {agent}")


def note_an_answer(host: str, agent: str) -> None:
    """To the dialog that `dialogs.note` has noted. This spares a hook that module's imports."""
    notes = of_dialogs(host, agent)
    if "dialog" in notes.read("last"):
        with notes:
            notes.write("last", {"answered": time.time()})


def _forget_old_ones() -> None:
    for entry in os.scandir(_root()):
        try:
            if entry.stat().st_mtime < time.time() - _KEPT_SECONDS:
                for file in os.scandir(entry.path):
                    os.unlink(file.path)
                os.rmdir(entry.path)
        except FileNotFoundError:
            continue  # Another hook was quicker.
