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
MAP_START, MAP_END = "<!-- cos map -->", "<!-- end of cos map -->"


@dataclass(frozen=True)
class Scope:
    """When a file's rules load. With neither `always` nor `paths`, on request."""

    always: bool = False
    paths: tuple[str, ...] = ()

    @classmethod
    def stored(cls, fields: list[Any] | None) -> Scope | None:
        return cls(fields[0], tuple(fields[1])) if fields else None

    def to_store(self) -> list[Any]:
        return [self.always, list(self.paths)]

    def union(self, other: Scope | None) -> Scope:
        if other is None:
            return self
        return (
            Scope(True)
            if self.always or other.always
            else Scope(paths=tuple(dict.fromkeys(other.paths + self.paths)))
        )

    def __str__(self) -> str:
        return "always" if self.always else ", ".join(self.paths) or "on request"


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


def is_personal(path: str) -> bool:
    return any(name.lower().endswith(".local.md") for name in (path, os.path.realpath(path)))


def without_map(text: str) -> str:
    before, start, rest = text.partition(MAP_START)
    return before + rest.partition(MAP_END)[2] if start and MAP_END in rest else text


def read_source(project: Project, origin: str, name: str) -> str:
    text = read_text(project.path(origin), name)
    found = conflicts.in_markdown(text, lambda: conflicts.being_merged(project, origin))
    conflicts.refuse(name, found)
    return text


def guides(project: Project, given: str, rule_folders: list[str]) -> Iterator[Source | Skipped]:
    path = os.path.abspath(given)
    if not os.path.exists(path):
        raise CosError(f"{given} does not exist", "name a Markdown file or a folder of them")
    # What the user names may lie anywhere; a link that merely lies in a repository may not lead out of it.
    bound = project.root if within(path, project.root) else os.path.realpath(path)
    is_folder = os.path.isdir(path)
    for file in _markdown_files(path) if is_folder else [path]:
        real = os.path.realpath(file)
        origin = os.path.relpath(real, project.root)
        name = os.path.relpath(file, path if is_folder else project.root)
        if not within(real, bound):
            yield Skipped(
                name,
                f"it is a link that leads outside {'the folder' if bound != project.root else 'the project'}",
            )
        elif is_personal(file):
            yield Skipped(name, "it is personal, and the corpus is shared")
        elif any(within(real, folder) for folder in rule_folders):
            if not is_folder or any(
                within(os.path.realpath(path), folder) for folder in rule_folders
            ):
                yield Skipped(name, "it is in the rule folder already; move it out to adopt it")
        else:
            stem = os.path.splitext(name if is_folder else os.path.basename(file))[0]
            try:
                text = read_source(project, origin, name)
                yield Source(name, origin, without_map(text), stem, digest(text))
            except Unreadable as error:
                yield Skipped(name, f"line {error.line}: {error.cause}; {error.remedy}")


def _markdown_files(top: str) -> Iterator[str]:
    for folder, folders, files in os.walk(top):
        folders[:] = sorted(name for name in folders if name[0] != "." and name != "node_modules")
        yield from (
            os.path.join(folder, name) for name in sorted(files) if name.lower().endswith(SUFFIXES)
        )
