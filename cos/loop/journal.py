"""What the loops on one task list share, and what lets one resume. It lies outside git."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Literal

from filelock import BaseFileLock, FileLock, Timeout
from pydantic import BaseModel, Field, ValidationError

from cos.files import read_text, write_raw
from cos.masking import masked
from cos.model import CosError
from cos.project import Project


class Waived(BaseModel):
    rule: str
    reason: str


class Done(BaseModel):
    kind: Literal["done"] = "done"
    proven: bool  # The judge failed before the work, and `rests_on` is empty.
    rests_on: list[str] = []  # The judge needs the changes to these files, which may be tests.
    changed_tests: list[str] = []
    warnings: list[str] = []  # From the checks that stop no task.
    waived: list[Waived] = []


class Blocked(BaseModel):
    kind: Literal["blocked"] = "blocked"
    why: str  # In the loop's own words, since it enters the task list.
    set_aside: list[str] = []


class Verdict(BaseModel):
    """It is written before its commit joins the branch, and counts only once that has happened."""

    outcome: Annotated[Done | Blocked, Field(discriminator="kind")]
    commit: str
    at: float
    is_marked: bool  # The person's list shows it, at the latest when they have merged the commit.
    task: str = ""  # Its id in the list.
    placed_key: str = ""  # As in `Item`.
    title: str = ""
    files: list[str] = []  # Those that the commit changes, from the top of the repository.


class Entries(BaseModel):
    list_name: str = ""
    verdicts: dict[str, Verdict] = {}  # By task key.
    last_words: dict[str, str] = {}  # What each task's latest agent said at its end.
    rounds: dict[str, str] = {}  # The mark of each task's latest round.
    shared: str = ""  # The latest commit of the person's branch that the loop's has taken in.
    workspaces: list[str] = []  # The folders of the loops that run, or that were killed.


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


def all_entries(project: Project) -> list[Entries]:
    """Those of each task list. It writes nothing."""
    paths = Path(loops_folder(project)).glob("*/journal.json")
    return [_read(str(path)) for path in sorted(paths)]


def entries_of(project: Project, name: str) -> Entries:
    """Those of one task list. It writes nothing."""
    return _read(os.path.join(loops_folder(project), name, "journal.json"))


def _read(path: str) -> Entries:
    if not os.path.exists(path):
        return Entries()
    try:
        return Entries.model_validate_json(read_text(path, limit=None))
    except ValidationError:
        raise CosError(
            f"{path}:1: the loop's journal is damaged", "move it away, and check the task list"
        ) from None


class Journal:
    def __init__(self, project: Project, name: str) -> None:
        self.folder = os.path.join(loops_folder(project), name)
        self._path = os.path.join(self.folder, "journal.json")
        project.prepare(project.state)
        os.makedirs(self.folder, mode=0o700, exist_ok=True)

    def read(self) -> Entries:
        return _read(self._path)

    @contextmanager
    def change(self) -> Iterator[Entries]:
        with FileLock(self._path + ".lock"):
            entries = self.read()
            yield entries
            write_raw(self._path, entries.model_dump_json())

    def take(self, key: str) -> BaseFileLock | None:
        """The right to work on a task. None while another loop has it."""
        return try_lock(os.path.join(self.folder, f"{key}.lock"))

    def branch_lock(self) -> BaseFileLock:
        """Only its holder moves the loop's branch."""
        return FileLock(os.path.join(self.folder, "branch.lock"))

    def output_file(self, key: str) -> str:
        return os.path.join(self.folder, f"{key}.log")

    def keep_output(self, key: str, heading: str, output: str) -> None:
        """No pattern finds every secret, so what a command printed never leaves this folder."""
        with open(self.output_file(key), "a", encoding="utf-8") as file:
            file.write(f"== {time.strftime('%Y-%m-%d %H:%M:%S')} {heading}\n{masked(output)}\n")
