"""What a run is asked to do. It is fixed at the start."""

from __future__ import annotations

import os
from dataclasses import dataclass

from cos.project import Project

SETUP = "init.sh"
PROGRESS = "progress.md"
_PROGRESS_FILES = (PROGRESS, "progress.txt", "claude-progress.txt")


class Stop(Exception):
    """Why the loop ends."""


@dataclass(frozen=True)
class Limits:
    rounds: int
    attempts: int  # For one task, before it is blocked.
    idle_rounds: int
    seconds: float
    command_seconds: float


@dataclass(frozen=True)
class HostAgent:
    """A host's own client, whose events the loop can read."""

    host: str
    arguments: tuple[str, ...]


@dataclass(frozen=True)
class CommandAgent:
    """Any command that reads its prompt on standard input."""

    command: str


@dataclass(frozen=True)
class Plan:
    tasks: str  # The list's absolute path.
    judge: str
    agent: HostAgent | CommandAgent
    evaluator: str
    setup: str
    editable: tuple[str, ...]  # Absolute paths or globs: tests and judges' files that may change.
    keeps_apart: bool  # The work stays on the loop's branch even if the person's tree is clean.
    limits: Limits


def setup_command(project: Project) -> str:
    path = project.path(SETUP)
    if not os.path.isfile(path):
        return ""
    if os.access(path, os.X_OK):
        return f"./{SETUP}"
    return f"bash {SETUP}"


def progress_file(tasks: str) -> str:
    """The one that lies beside the list already, else a new one there."""
    paths = [os.path.join(os.path.dirname(tasks), name) for name in _PROGRESS_FILES]
    paths = [path for path in paths if path != tasks]
    existing = [path for path in paths if os.path.exists(path)]
    return (existing or paths)[0]
