"""What loops on one task list share, and what lets one resume after it was killed."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Literal

from filelock import BaseFileLock, FileLock, Timeout
from pydantic import BaseModel, ValidationError

from cos.authoring.adopt.manifest import digest
from cos.files import read_text, stamp, write_raw
from cos.loop.judges import Frozen
from cos.model import CosError
from cos.project import Project


class Attempt(BaseModel):
    """A task in hand. While it stands in the journal, the tree holds unjudged work."""

    phase: Literal["working", "committing"]
    key: str
    base: str
    branch: str
    token: str
    moves: int  # The length of the reflog at the start.
    tasks: str  # The list as it must read, whatever the agent does to the file.
    frozen: Frozen
    paths: list[str] = []  # The judged work, once it is being committed.


class Verdict(BaseModel):
    at: float
    commit: str
    blocked: str = ""


class Entries(BaseModel):
    verdicts: dict[str, Verdict] = {}  # By task key.
    attempts: dict[str, Attempt] = {}  # By the root of the workspace.
    litter: dict[
        str, dict[str, int]
    ] = {}  # What set-up and judges left in each workspace, with its stamp.


def loops_folder(project: Project) -> str:
    return os.path.join(project.state, "loops")


def try_lock(path: str) -> BaseFileLock | None:
    """The system frees it when its holder dies."""
    lock = FileLock(path, timeout=0)
    try:
        lock.acquire()
    except Timeout:
        return None
    return lock


class Journal:
    def __init__(self, project: Project, tasks: str) -> None:
        self.name = digest(tasks)[:6]
        self.folder = os.path.join(loops_folder(project), self.name)
        project.prepare(project.state)
        os.makedirs(self.folder, exist_ok=True)
        self._path, self._beaten = os.path.join(self.folder, "journal.json"), 0.0

    def read(self) -> Entries:
        try:
            return (
                Entries.model_validate_json(read_text(self._path, limit=None))
                if os.path.exists(self._path)
                else Entries()
            )
        except ValidationError:
            raise CosError(
                f"{self._path}:1: the loop's journal is damaged",
                "move it away, and check the task list",
            ) from None

    @contextmanager
    def change(self) -> Iterator[Entries]:
        with FileLock(self._path + ".lock"):
            entries = self.read()
            yield entries
            write_raw(self._path, entries.model_dump_json())

    def litter(self, root: str) -> list[str]:
        """What anybody has changed since is no litter any more."""
        known = self.read().litter.get(root, {})
        return [path for path, then in known.items() if stamp(os.path.join(root, path)) == then]

    def set_litter(self, root: str, paths: Iterable[str]) -> None:
        with self.change() as entries:
            entries.litter[root] = {path: stamp(os.path.join(root, path)) for path in paths}

    @property
    def replaced(self) -> str:
        """The folder for what the loop took out of the tree."""
        return os.path.join(self.folder, "replaced")

    def take(self, key: str) -> BaseFileLock | None:
        return try_lock(os.path.join(self.folder, f"{key}.lock"))

    def _pulse(self, root: str) -> str:
        return os.path.join(self.folder, f"{digest(root)}.alive")

    def beat(self, root: str) -> None:
        if time.time() - self._beaten > 0.05:
            self._beaten = time.time()
            with open(self._pulse(root), "w"):
                pass

    def last_beat(self, root: str) -> float:
        return os.path.getmtime(self._pulse(root)) if os.path.exists(self._pulse(root)) else 0
