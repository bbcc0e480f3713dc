"""A file to adopt, and the plain Markdown guides under a path."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass

from cos.corpus import conflicts
from cos.corpus.agent_files.scope import Scope
from cos.corpus.agent_files.texts import PERSONAL, SUFFIXES, Skipped, is_personal, without_map
from cos.files import Unreadable, read_text
from cos.model import CosError
from cos.project import Project, within
from cos.store.manifest import digest

IN_THE_RULE_FOLDER = "it is in the rule folder already"


@dataclass(frozen=True)
class Source:
    name: str  # As the report shows it.
    origin: str  # Relative to the project root; it identifies the source from run to run.
    text: str
    stem: str  # Of the rule file that it becomes.
    hash: str  # Of the file as it is.
    scope: Scope | None = None  # None: a plain guide, whose front matter says what it says.
    imports: tuple[tuple[str, str], ...] = ()  # Each as written, with its origin.
    folders: tuple[str, ...] = ()  # Those of the agent files that bring it; "" for the root.
    drops_comments: bool = False  # No tool that reads it shows its comments to a model.
    comments: tuple[str, ...] = ()  # Those that have been taken out of the text for that reason.

    @property
    def may_have_anchors(self) -> bool:
        """A quick look, which spares most texts a parsing."""
        return re.search(r"\[#\S+:", self.text) is not None


@dataclass(frozen=True)
class Copy:
    """A source whose text is adopted under other names."""

    source: Source
    why: str
    original: str  # The origin of a source that has the text.


# What a search for sources comes upon.
Found = Source | Copy | Skipped


def refuse_conflicts(project: Project, origin: str, name: str, text: str) -> None:
    found = conflicts.in_markdown(text, lambda: conflicts.being_merged(project, origin))
    conflicts.refuse(name, found)


def unreadable(name: str, error: Unreadable) -> Skipped:
    return Skipped(name, f"line {error.line}: {error.cause}; {error.remedy}")


def within_any(path: str, folders: list[str]) -> bool:
    return any(within(path, folder) for folder in folders)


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
            yield Skipped(name, f"{IN_THE_RULE_FOLDER}; move it out to adopt it")


def _guide(project: Project, path: str, name: str, stem: str) -> Source | Skipped:
    origin = os.path.relpath(path, project.root)
    try:
        text = read_text(path, name)
        refuse_conflicts(project, origin, name, text)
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
