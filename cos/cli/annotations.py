"""Workflow commands for GitHub Actions, escaped as GitHub's toolkit does it."""

from __future__ import annotations

import os

from cos.model import Problem
from cos.project import Project


def annotation(home: Project, problem: Problem) -> str:
    """A problem with line 0 concerns its file as a whole."""
    # GitHub names files from the top of the repository.
    file = os.path.relpath(home.path(problem.file), home.git_top or home.root)
    place = f"file={_escaped(file, _IN_A_PROPERTY)}"
    if problem.line:
        place += f",line={problem.line},col={problem.column}"
    title = _escaped(problem.code, _IN_A_PROPERTY)
    message = _escaped(f"{problem.message}; {problem.remedy}", "%\r\n")
    return f"::{problem.severity} {place},title={title}::{message}"


_IN_A_PROPERTY = "%\r\n:,"


def _escaped(text: str, characters: str) -> str:
    return text.translate({ord(char): f"%{ord(char):02X}" for char in characters})
