"""A file to adopt, and the plain Markdown guides under a path."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from cos.authoring.adopt.manifest import digest
from cos.corpus import conflicts
from cos.files import Unreadable, read_text
from cos.model import CosError
from cos.project import Project, within

SUFFIXES = (".md", ".markdown", ".mdx", ".mdc")
# The map is the short note that `--replace` leaves in an agent file: it says where the rules are.
MAP_START = "<!-- cos map -->"
MAP_END = "<!-- end of cos map -->"
PERSONAL = "it is personal, and the corpus is shared"


@dataclass(frozen=True)
class Scope:
    """When a file's rules load. With neither `always` nor `paths`, on request."""

    always: bool = False
    paths: tuple[str, ...] = ()

    @classmethod
    def stored(cls, fields: list[Any] | None) -> Scope | None:
        """The scope that `to_store` put into adopted.lock."""
        if not fields:
            return None
        return cls(always=fields[0], paths=tuple(fields[1]))

    def to_store(self) -> list[Any]:
        return [self.always, list(self.paths)]

    def union(self, other: Scope | None) -> Scope:
        if other is None:
            return self
        if self.always or other.always:
            return Scope(always=True)
        return Scope(paths=tuple(dict.fromkeys(other.paths + self.paths)))

    def __str__(self) -> str:
        if self.always:
            return "always"
        return ", ".join(self.paths) or "on request"


@dataclass(frozen=True)
class Source:
    name: str  # As the report shows it.
    origin: str  # Relative to the project root; it identifies the source from run to run.
    text: str
    stem: str  # Of the rule file that it becomes.
    hash: str  # Of the file as it is.
    scope: Scope | None = None  # None: a plain guide, whose front matter says what it says.
    imports: tuple[tuple[str, str], ...] = ()  # Each as written, with its origin.


@dataclass(frozen=True)
class Copy:
    """A source whose text is adopted under other names."""

    source: Source
    why: str
    original: str  # The origin of a source that has the text.


@dataclass(frozen=True)
class Skipped:
    source: str
    why: str


# What a search for sources comes upon.
Found = Source | Copy | Skipped


def unreadable(name: str, error: Unreadable) -> Skipped:
    return Skipped(name, f"line {error.line}: {error.cause}; {error.remedy}")


def is_personal(path: str) -> bool:
    return any(name.lower().endswith(".local.md") for name in (path, os.path.realpath(path)))


def within_any(path: str, folders: list[str]) -> bool:
    return any(within(path, folder) for folder in folders)


def without_map(text: str) -> str:
    before, _, rest = text.partition(MAP_START)
    _, end, after = rest.partition(MAP_END)
    if not end:
        return text
    return before + after


def read_source(project: Project, origin: str, name: str) -> str:
    text = read_text(project.path(origin), name)
    found = conflicts.in_markdown(text, lambda: conflicts.being_merged(project, origin))
    conflicts.refuse(name, found)
    return text


def guides(project: Project, given: str, rule_folders: list[str]) -> Iterator[Source | Skipped]:
    path = os.path.abspath(given)
    if not os.path.exists(path):
        raise CosError(f"{given} does not exist", "name a Markdown file or a folder of them")
    # What the user names may lie anywhere. A link that came with a repository may not lead out.
    bound = project.root
    if not within(path, project.root):
        bound = os.path.realpath(path)
    for file, name, stem in _named_files(project, path):
        real = os.path.realpath(file)
        if not within(real, bound):
            what = "project" if bound == project.root else "folder"
            yield Skipped(name, f"it is a link that leads outside the {what}")
        elif is_personal(file):
            yield Skipped(name, PERSONAL)
        elif not within_any(real, rule_folders):
            yield _guide(project, real, name, stem)
        elif within_any(os.path.realpath(path), rule_folders):
            # Said only if the user named the rules themselves, and not a folder around them.
            yield Skipped(name, "it is in the rule folder already; move it out to adopt it")


def _guide(project: Project, path: str, name: str, stem: str) -> Source | Skipped:
    origin = os.path.relpath(path, project.root)
    try:
        text = read_source(project, origin, name)
    except Unreadable as error:
        return unreadable(name, error)
    return Source(name, origin, without_map(text), stem, digest(text))


def _named_files(project: Project, top: str) -> Iterator[tuple[str, str, str]]:
    """The path, name and stem of the file `top`, or of each Markdown file in the folder `top`."""
    if not os.path.isdir(top):
        stem = os.path.splitext(os.path.basename(top))[0]
        yield top, os.path.relpath(top, project.root), stem
        return
    for folder, folders, files in os.walk(top):
        folders[:] = sorted(name for name in folders if name[0] != "." and name != "node_modules")
        for file in sorted(files):
            if file.lower().endswith(SUFFIXES):
                path = os.path.join(folder, file)
                name = os.path.relpath(path, top)
                yield path, name, os.path.splitext(name)[0]
