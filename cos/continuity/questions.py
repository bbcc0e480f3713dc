"""The open questions that agents have left in the states of their tasks."""

from __future__ import annotations

import os
import time

from cos.continuity import state
from cos.files import read_text, write_text
from cos.project import Project
from cos.record import Record
from cos.store import presence


class Question(Record):
    file: str
    text: str


def lately_asked(project: Project) -> list[Question]:
    folder = project.path(state.TASKS)
    found = []
    for leaf in sorted(os.listdir(folder)) if os.path.isdir(folder) else []:
        name = f"{state.TASKS}/{leaf}"
        path = project.path(name)
        if leaf.endswith(".md") and os.lstat(path).st_mtime > time.time() - presence.LATELY:
            found += [Question(name, text) for text in _asked_in(project, name)]
    return found


def _asked_in(project: Project, name: str) -> list[str]:
    text = state.content(project, name)
    if "question" not in text.lower():
        return []  # This spares the board the Markdown parser.
    from cos.continuity import updating

    return updating.items(text, "questions")


def copy(source: Project, target: Project) -> None:
    """Keep the states that hold questions, from a checkout that will not last."""
    for name in {question.file for question in lately_asked(source)}:
        if not os.path.lexists(target.path(name)):
            target.prepare(target.inside(state.TASKS))
            write_text(target.inside(name), read_text(source.inside(name)))
