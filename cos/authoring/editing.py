"""One writer of rule files at a time."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from cos.corpus import conflicts, header
from cos.files import read_text
from cos.model import CosError
from cos.project import Project
from cos.store import authoring as queries
from cos.store.index import Index

_LOCKS = ("anchors.lock", "adopted.lock")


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
    if not own_folders(index):
        raise CosError(
            "this project has no rule folder for cos",
            'name a new folder in cos.toml, such as rules = ["agent-rules"]',
        )
    return index.settings.rules[0]


def own_folders(index: Index) -> tuple[str, ...]:
    """Those that cos may write in. One that is empty, or has a lock of ours, is nobody else's."""
    if index.rule_folders:
        return index.rule_folders
    for folder in index.settings.rules:
        entries = set(os.listdir(index.project.path(folder))) - {".gitkeep"}
        if entries and entries.isdisjoint(_LOCKS):
            return ()
    return index.settings.rules


def text_to_edit(index: Index, file: str) -> str:
    """A rule file's text, or none if it is new. A file in mid-merge is refused."""
    path = index.project.inside(file)
    if not os.path.exists(path):
        return ""
    text = read_text(path, file)
    found = conflicts.in_markdown(text, lambda: conflicts.being_merged(index.project, file))
    conflicts.refuse(file, found)
    return text


def with_copies(index: Index, texts: dict[str, str]) -> dict[str, str]:
    """New texts by file, and the same for each equal copy that another tool reads.

    Copies hold one set of rules between them. A change to one alone would not reach every agent.
    """
    found = dict(texts)
    for copy, original in copies(index).items():
        if original in texts:
            own = text_to_edit(index, copy)
            text = texts[original]
            found[copy] = own[: header.find(own).end] + text[header.find(text).end :]
    return found


def copies(index: Index) -> dict[str, str]:
    """Each agent file that equals another, with the one under which their rules stand."""
    found = {}
    for file in queries.agent_files(index):
        # An adopted origin has no home, and then the two lists do not go in pairs.
        if len(file.origins) == len(file.homes):
            for origin, home in zip(file.origins, file.homes, strict=True):
                if origin != home:
                    found[origin] = home
    return found


def appended(text: str, section: str) -> str:
    """A section after all that a file holds, which stays as it is."""
    if not text.strip() or text.endswith("\n\n"):
        gap = ""
    elif text.endswith("\n"):
        gap = "\n"
    else:
        gap = "\n\n"
    return f"{text}{gap}{section}\n"
