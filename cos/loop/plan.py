"""What a run is asked to do. It is fixed at the start."""

from __future__ import annotations

import os
import shlex
from dataclasses import dataclass

from cos.project import Project

SETUP, PROGRESS = "init.sh", "progress.md"
_PROGRESS_FILES = (PROGRESS, "progress.txt", "claude-progress.txt")
# Each reads its prompt on standard input. No option here loosens a permission.
_HEADLESS = {"claude-code": ["claude", "-p"], "codex": ["codex", "exec"], "pi": ["pi", "-p"]}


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
class Plan:
    tasks: (
        str  # Relative to the root if git keeps it; else absolute, and shared by every workspace.
    )
    judge: str
    agent: str
    host: str  # Empty for an agent that is just a command.
    evaluator: str
    setup: str
    progress: str
    editable: tuple[str, ...]  # Absolute. Files that a judge names, but that are the work.
    worktree: bool
    limits: Limits

    @property
    def commands(self) -> list[str]:
        return [
            command for command in (self.agent, self.judge, self.evaluator, self.setup) if command
        ]


def host_command(host: str, arguments: list[str]) -> str:
    return shlex.join([*_HEADLESS[host], *arguments])


def setup_command(project: Project) -> str:
    path = project.path(SETUP)
    return (
        ""
        if not os.path.isfile(path)
        else f"./{SETUP}"
        if os.access(path, os.X_OK)
        else f"bash {SETUP}"
    )


def progress_file(project: Project, tasks: str) -> str:
    """The one that lies beside the list already, else a new one there."""
    names = [os.path.join(os.path.dirname(tasks), name) for name in _PROGRESS_FILES]
    names = [project.relative(project.path(name)) or name for name in names if name != tasks]
    return next((name for name in names if os.path.exists(project.path(name))), names[0])
