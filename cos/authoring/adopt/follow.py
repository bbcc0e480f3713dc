"""When agent files are removed, the pointers to them follow their text into the rule folder."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import quote

from cos.authoring.adopt import pointers
from cos.authoring.adopt.merge import pieces_of
from cos.authoring.inventory import Inventory
from cos.corpus.agent_files import formats
from cos.corpus.agent_files.texts import SUFFIXES
from cos.corpus.links import Link
from cos.files import Unreadable, read_text, write_text
from cos.project import git, within
from cos.store import manifest
from cos.store.index import Index
from cos.store.manifest import Adopted, digest

# These tell of the past, when the old path was true. Only their links follow.
_HISTORY = re.compile(r"(?i)(^|/)(change-?logs?|changes|history|news|release[-_]?notes)\b")
# With no folder, these name a kind of file.
_KINDS = ("agents.md", "claude.md", "agents.override.md", "rule.md", "readme.md")


@dataclass
class Followed:
    repointed: list[str] = field(default_factory=list)
    # The `file:line` of each mention that is a person's to change: in code, settings or history.
    stale: list[str] = field(default_factory=list)


class Follower:
    def __init__(self, index: Index, removed: Mapping[str, str], mapped: Mapping[str, str]) -> None:
        """Both mappings give an agent file the rule file that has its text."""
        self._index = index
        self._project = index.project
        self._removed = removed
        self._mapped = mapped
        self._inventory = Inventory(index.project)
        self._adopted = manifest.load(index)
        # Each rule file, with the source that it came from.
        self._sources = {
            one.file: origin.removeprefix(manifest.REPLACED)
            for origin, one in self._adopted.items()
        }

    def follow(self, skip: set[str]) -> Followed:
        followed = Followed()
        hashes: dict[str, str] = {}
        for file in self._naming_files():
            path = self._project.path(file)
            if file in skip or file == manifest.name(self._index) or os.path.islink(path):
                continue
            try:
                before = read_text(path)
            except Unreadable:
                continue
            after = before
            if file.lower().endswith(SUFFIXES):
                after = self._repointed(file, before)
            if after != before:
                write_text(path, after)
                hashes |= _changed_hashes(before, after)
                followed.repointed.append(file)
            followed.stale += self._stale(file, after)
        if hashes:
            adopted = {origin: _rehashed(one, hashes) for origin, one in self._adopted.items()}
            manifest.save(self._index, adopted)
        return followed

    def _naming_files(self) -> list[str]:
        names = {os.path.basename(file) for file in (*self._removed, *self._mapped)}
        names |= {quote(name) for name in names}
        search = ("grep", "--untracked", "-I", "-l", "-z", "-F", "-f", "-")
        # The user's git settings could turn each of these on.
        plainly = ("--no-full-name", "--no-color", "--no-recurse-submodules")
        printed = git(self._project.root, *search, *plainly, stdin="\n".join(names), check=False)
        return sorted(set(printed.split("\0")) - {""})

    def _repointed(self, file: str, text: str) -> str:
        moves = dict(self._removed)
        is_rule_file = any(within(file, folder) for folder in self._index.settings.rules)
        is_history = _HISTORY.search(file) and not (is_rule_file or formats.recognise(file))
        if is_rule_file:
            moves |= self._mapped  # Elsewhere, a link to the map still serves.

        def link_target(link: Link) -> str | None:
            return self._moved(file, link, moves)

        def rule_file_of(link: Link) -> str | None:
            return self._moved(file, link, {**self._removed, **self._mapped})

        def mention_target(path: str) -> str | None:
            if is_history:
                return None
            return self._removed.get(self._meant(file, path))

        if not is_rule_file:  # An agent reads a rule's text, and finds a heading by its title.
            text = pointers.with_headings_followed(text, file, rule_file_of, self._project.root)
        return pointers.repointed(text, file, link_target, mention_target)

    def _moved(self, file: str, link: Link, moves: Mapping[str, str]) -> str | None:
        if link.from_root:
            return moves.get(os.path.normpath(link.path))
        target = pointers.joined(os.path.dirname(file), link.path)
        if target not in moves and not os.path.exists(self._project.path(target)):
            target = os.path.normpath(link.path)
        return moves.get(target)

    def _meant(self, file: str, path: str) -> str:
        """The file that a written path stands for; empty if that is not clear."""
        if path.lower() in _KINDS:
            return ""
        for folder in (os.path.dirname(self._sources.get(file, file)), ""):
            target = pointers.joined(folder, path)
            if target in self._removed or os.path.exists(self._project.path(target)):
                return target
        if "/" not in path and not path.endswith(".mdc"):
            return ""  # Such as testing.md, which could be any file's name.
        tails = {gone for gone in self._removed if gone.endswith(f"/{path}")}
        tails.update(self._inventory.ending_in(path))
        if len(tails) != 1:
            return ""
        return tails.pop()

    def _stale(self, file: str, text: str) -> list[str]:
        places = []
        for mention in pointers.mentions(text):
            if self._meant(file, mention[1]) in self._removed:
                line = text.count("\n", 0, mention.start()) + 1
                places.append(f"{file}:{line}")
        return list(dict.fromkeys(places))


def _changed_hashes(before: str, after: str) -> dict[str, str]:
    """Each hash that `adopted.lock` may hold of the old text, with that of the new."""
    hashes = {digest(before): digest(after)}
    for old, new in zip(pieces_of(before), pieces_of(after), strict=True):
        hashes[old.written().head] = new.written().head
        hashes[old.written().body] = new.written().body
    return {old: new for old, new in hashes.items() if old != new}


def _rehashed(adopted: Adopted, hashes: Mapping[str, str]) -> Adopted:
    """So that a later run does not take a new pointer for a person's edit."""
    sections = []
    for section in adopted.sections:
        head = hashes.get(section.head, section.head)
        body = hashes.get(section.body, section.body)
        sections.append(section.but(head=head, body=body))
    source_hash = hashes.get(adopted.source_hash, adopted.source_hash)
    return adopted.but(source_hash=source_hash, sections=sections)
