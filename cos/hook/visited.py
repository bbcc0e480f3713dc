"""The projects in which a session has worked, other than the one in which it began.

A prompt or a compaction names no file, so only this list can lead it to those projects' gates.
It lies in the user's own folder, since a session may begin in no project at all.
"""

from __future__ import annotations

import json
import os
import time

from cos.project import user_state

_KEPT_SECONDS = 90 * 86_400


def _path(host: str, session: str) -> str:
    name = session.encode(errors="replace").hex()[:200]
    return os.path.join(user_state(), "sessions", f"{host}-{name}")


def roots(host: str, session: str) -> list[str]:
    try:
        with open(_path(host, session), encoding="utf-8") as file:
            return [json.loads(line) for line in file if line.endswith("\n")]
    except (FileNotFoundError, NotADirectoryError):
        return []


def add(host: str, session: str, root: str) -> None:
    if root in roots(host, session):
        return
    path = _path(host, session)
    os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
    # Parallel hooks may append at once, and one short write is never torn.
    with open(path, "a", encoding="utf-8") as file:
        file.write(json.dumps(root) + "\n")
    _forget_old_sessions(os.path.dirname(path))


def _forget_old_sessions(folder: str) -> None:
    for entry in os.scandir(folder):
        try:
            if entry.stat().st_mtime < time.time() - _KEPT_SECONDS:
                os.unlink(entry.path)
        except FileNotFoundError:
            continue  # Another hook was quicker.
