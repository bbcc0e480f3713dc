"""Finding a project's agent files and their imports. One text under several names counts once."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from cos.authoring.adopt.source import Copy, Found, Source, within_any
from cos.authoring.inventory import project_files
from cos.corpus import header
from cos.corpus.agent_files import formats, imports
from cos.corpus.agent_files.scope import ON_REQUEST, Scope
from cos.corpus.agent_files.texts import (
    PERSONAL,
    SUFFIXES,
    Skipped,
    is_personal,
    read_source,
    unreadable,
    without_map,
)
from cos.files import Unreadable
from cos.project import Project, within
from cos.store.manifest import digest

_DEEPEST_IMPORT = 5
_TOOL_FOLDER = re.compile(r"(^|/)\.(claude|cursor|github|windsurf|devin|cline|kiro)")
# git does not list what it ignores. These are looked for by name, to tell why they were left out.
_USUAL_PLACES = (
    "CLAUDE.local.md",
    "CLAUDE.md",
    "AGENTS.md",
    "AGENTS.override.md",
    ".claude/CLAUDE.md",
    ".claude/rules",
    ".cursor/rules",
    ".cursorrules",
    ".windsurf/rules",
    ".windsurfrules",
    ".clinerules",
    ".cline/rules",
    ".kiro/steering",
    ".github/copilot-instructions.md",
    ".github/instructions",
    ".devin/rules",
)


class Discovery:
    """One search of a project. `find` fills the public attributes.

    A file's name is where a host finds it. Its origin is where its text lies, behind any link.
    """

    def __init__(self, project: Project, rule_folders: list[str]) -> None:
        self.project = project
        self._rule_folders = [folder for folder in rule_folders if folder != project.root]
        # By their text. What is imported comes before its importer.
        self._sources: dict[str, Source] = {}
        self._visited: set[tuple[str, Scope]] = set()
        self._others: dict[str, Copy | Skipped] = {}
        self.incomplete: set[str] = set()  # Origins with an import that exists but was not adopted.
        # By name: the format, and the origin of the text.
        self.host_files: dict[str, tuple[formats.Match, str]] = {}
        self.maps: dict[str, formats.Match] = {}  # The agent files that hold only cos's map.
        self.imports: dict[str, list[str]] = {}  # From origin to origins.
        self.scopes: dict[str, Scope] = {}  # By name, before equal texts are joined.

    @cached_property
    def _listed(self) -> set[str]:
        return set(project_files(self.project))

    def find(self) -> list[Found]:
        files = []
        links = []
        for name in self._names():
            match = formats.recognise(name)
            if match is None:
                continue
            if os.path.islink(self.project.path(name)):
                links.append((name, match))
            else:
                files.append((name, match))
        # Links come last, so that a text is known by its own name.
        for name, match in files + links:
            self._host_file(name, match)
        self._note_ignored()
        return [*self._sources.values(), *self._others.values()]

    def _note_ignored(self) -> None:
        for name in _USUAL_PLACES:
            path = self.project.path(name)
            holds_files = os.path.isfile(path) or any(files for _, _, files in os.walk(path))
            if not holds_files:
                continue
            if any(within(file, name) or within(name, file) for file in self._listed):
                continue
            if is_personal(name):
                self._skip(name, PERSONAL)
            else:
                self._skip(name, "git ignores it")

    @cached_property
    def originals(self) -> dict[str, str]:
        """After `find`: each copy's origin, with that of another source which has its text."""
        originals = {}
        for other in self._others.values():
            if isinstance(other, Copy) and other.source.origin != other.original:
                originals[other.source.origin] = other.original
        return originals

    def reach(self, origins: list[str]) -> set[str]:
        """These sources, all that they import, and the originals of the copies among them."""
        reached = set(origins)
        waiting = list(origins)
        while waiting:
            origin = waiting.pop()
            further = {*self.imports.get(origin, ()), self.originals.get(origin, origin)}
            waiting += further - reached
            reached |= further
        return reached

    def _names(self) -> Iterator[str]:
        """The project's files, the shallowest first."""
        for name in sorted(self._listed, key=lambda name: (name.count("/"), name)):
            path = self.project.path(name)
            if "node_modules/" in name or within_any(path, self._rule_folders):
                continue
            # git lists a link to a folder as one file, but a host looks into it.
            if _TOOL_FOLDER.search(name) and os.path.isdir(path):
                yield from self._names_behind(name)
            else:
                yield name

    def _names_behind(self, link: str) -> Iterator[str]:
        target = self.project.relative(self.project.path(link))
        if target is None:
            self._skip(link, "it is a link that leads outside the project, so cos does not read it")
            return
        for file in sorted(self._listed):
            if file.startswith(f"{target}/"):
                yield link + file.removeprefix(target)

    def _skip(self, name: str, why: str) -> None:
        self._others.setdefault(name, Skipped(name, why))

    def _read(self, name: str) -> tuple[str, str] | None:
        """The file's origin and text. If it may not be read, the reason is noted."""
        path = self.project.path(name)
        origin = self.project.relative(path)
        if origin is None:
            self._skip(name, "it leads outside the project, so cos does not read it")
        elif not os.path.isfile(path):
            self._skip(name, "it leads to no file")
        elif is_personal(path):
            self._skip(name, PERSONAL)
        elif within_any(self.project.path(origin), self._rule_folders):
            self._skip(name, "it is in the rule folder already")
        elif origin not in self._listed:
            self._skip(name, "git ignores it")
        else:
            try:
                return origin, read_source(self.project, origin, name)
            except Unreadable as error:
                self._others.setdefault(name, unreadable(name, error))
        return None

    def _host_file(self, name: str, match: formats.Match) -> None:
        read = self._read(name)
        if read is None:
            return
        origin, raw = read
        text = without_map(raw)
        try:
            scope = match.scope(text)
        except formats.LeftOut as reason:
            self._skip(name, str(reason))
            return
        except ValueError as error:
            self._skip(name, f"its scope cannot be read: {error}")
            return
        if text != raw and not text.strip():
            self.maps[name] = match
            return
        self.host_files[name] = match, origin
        self.scopes[name] = scope
        source = Source(name, origin, text, match.stem, digest(raw), scope)
        self._add(source, match.format.imports, depth=0)

    def _add(self, source: Source, syntax: str, depth: int) -> None:
        """Take in a source and what it imports. `depth` counts the imports that led to it."""
        assert source.scope
        text = _comparable(source.text)
        # A file that is imported under a second scope passes that on to its own imports too.
        if (source.origin, source.scope) not in self._visited:
            self._visited.add((source.origin, source.scope))
            imported = tuple(self._add_imports(source, syntax, depth))
            self.imports[source.origin] = [origin for _, origin in imported]
        elif text in self._sources:
            imported = ()
        else:
            return  # An import cycle.

        importer = replace(source, imports=imported)
        first = self._sources.get(text)
        if _only_imports(text, imported) and source.scope != ON_REQUEST:
            _, original = imported[0]
            self._others[source.name] = Copy(importer, "it only imports other files", original)
        elif first is None:
            self._sources[text] = importer
        else:
            self._sources[text] = replace(first, scope=source.scope.union(first.scope))
            if source.name != first.name:
                why = f"it is the same text as {first.name}"
                self._others[source.name] = Copy(source, why, first.origin)

    def _add_imports(self, source: Source, syntax: str, depth: int) -> Iterator[tuple[str, str]]:
        """Take in what a file imports. Yields each import as written, with its origin."""
        for found in imports.find(source.text, syntax) if syntax else ():
            written, path = found.group(0, 1)
            target = imports.resolve(self.project, source.name, source.origin, path)
            if isinstance(target, Skipped):
                self._skip(target.source, target.why)
            if not isinstance(target, str):
                if path.startswith("~"):  # The host may well find that file in the home folder.
                    self.incomplete.add(source.origin)
                continue
            if depth >= _DEEPEST_IMPORT:
                why = f"it is more than {_DEEPEST_IMPORT} imports deep, where no host loads it"
                self._skip(target, why)
                continue
            read = self._read(target)
            if read is None:
                self.incomplete.add(source.origin)
                continue
            origin, raw = read
            self._add_imported(origin, raw, source.scope, syntax, depth + 1)
            yield written, origin

    def _add_imported(
        self, origin: str, raw: str, scope: Scope | None, syntax: str, depth: int
    ) -> None:
        base, suffix = os.path.splitext(os.path.basename(origin))
        if suffix.lower() in (*SUFFIXES, ".txt", ""):
            text = without_map(raw)
            stem = f"{base}.rules"
        else:
            text = imports.fenced(raw)
            stem = f"{base}{suffix}.rules"
            syntax = ""  # Code and data import nothing.
        match = formats.recognise(origin)
        if match:
            stem = match.stem
        if text.strip():
            self._add(Source(origin, origin, text, stem, digest(raw), scope), syntax, depth)


def _comparable(text: str) -> str:
    """Copies of one text for several tools differ in their front matter, and in spaces."""
    body = text[header.find(text).end :].strip()
    return "\n".join(line.rstrip() for line in body.split("\n"))


def _only_imports(text: str, imported: tuple[tuple[str, str], ...]) -> bool:
    for written, _ in imported:
        text = text.replace(written, "")
    return bool(imported) and not text.strip()
