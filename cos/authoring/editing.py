"""One writer of rule files at a time."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from cos.corpus import conflicts
from cos.files import read_text
from cos.model import CosError
from cos.project import Project
from cos.store.index import Index


@contextmanager
def editing(project: Project) -> Iterator[Index]:
    """Hold the project's lock, with an index that is fresh as of that moment."""
    project.prepare(project.cache)
    try:
        with FileLock(os.path.join(project.cache, "edit.lock"), timeout=120):
            yield Index(project)
    except Timeout:
        raise CosError(
            "another cos command is still rewriting the rules", "let it finish"
        ) from None


def rule_folder(index: Index) -> str:
    """Where new rule files go."""
    if not index.settings.rules:
        raise CosError("cos.toml names no rule folder", 'set rules = ["rules"]')
    return index.settings.rules[0]


def text_to_edit(index: Index, file: str) -> str:
    """A rule file's text, or none if it is new. A file in mid-merge is refused."""
    path = index.project.inside(file)
    if not os.path.exists(path):
        return ""
    text = read_text(path, file)
    found = conflicts.in_markdown(text, lambda: conflicts.being_merged(index.project, file))
    conflicts.refuse(file, found)
    return text


def appended(text: str, section: str) -> str:
    """A section after all that a file holds, which stays as it is."""
    if not text.strip() or text.endswith("\n\n"):
        gap = ""
    elif text.endswith("\n"):
        gap = "\n"
    else:
        gap = "\n\n"
    return f"{text}{gap}{section}\n"
