"""Finding a project's agent rule files and what they import. One text under several names counts once."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from cos.authoring.adopt import formats
from cos.authoring.adopt.manifest import digest
from cos.authoring.adopt.source import (
    SUFFIXES,
    Copy,
    Scope,
    Skipped,
    Source,
    is_personal,
    read_source,
    without_map,
)
from cos.authoring.inventory import project_files
from cos.corpus import header
from cos.corpus.outline import outline
from cos.files import Unreadable
from cos.project import Project, within

_HOPS = 5
_UNLISTED = (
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
    def __init__(self, project: Project, rule_folders: list[str]) -> None:
        self.project, self._rule_folders = (
            project,
            [folder for folder in rule_folders if folder != project.root],
        )
        self._sources: dict[
            str, Source
        ] = {}  # By their text; what is imported comes before its importer.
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

    def find(self) -> list[Source | Copy | Skipped]:
        names = [(name, match) for name in self._names() if (match := formats.recognise(name))]
        # Links come last, so that a text is known by its own name.
        for name, match in sorted(
            names, key=lambda pair: os.path.islink(self.project.path(pair[0]))
        ):
            self._host_file(name, match)
        for name in _UNLISTED:
            path = self.project.path(name)
            holds_files = os.path.isfile(path) or any(files for _, _, files in os.walk(path))
            if holds_files and not any(
                within(one, name) or within(name, one) for one in self._listed
            ):
                self._skip(
                    name,
                    "it is personal, and the corpus is shared"
                    if is_personal(name)
                    else "git ignores it",
                )
        return [*self._sources.values(), *self._others.values()]

    @cached_property
    def originals(self) -> dict[str, str]:
        """After `find`: each copy's origin, with that of another source which has its text."""
        copies = [one for one in self._others.values() if isinstance(one, Copy)]
        return {
            one.source.origin: one.original for one in copies if one.source.origin != one.original
        }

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
        for name in sorted(self._listed, key=lambda name: (name.count("/"), name)):
            path = self.project.path(name)
            if "node_modules/" in name or any(
                within(path, folder) for folder in self._rule_folders
            ):
                continue
            if not (
                re.search(r"(^|/)\.(claude|cursor|github|windsurf|devin|cline|kiro)", name)
                and os.path.isdir(path)
            ):
                yield name
            elif (target := self.project.relative(path)) is None:
                self._skip(
                    name, "it is a link that leads outside the project, so cos does not read it"
                )
            else:
                yield from (
                    name + one[len(target) :]
                    for one in sorted(self._listed)
                    if one.startswith(target + "/")
                )

    def _skip(self, name: str, why: str) -> None:
        self._others.setdefault(name, Skipped(name, why))

    def _read(self, name: str) -> tuple[str, str] | None:
        """The file's origin and text."""
        path = self.project.path(name)
        origin = self.project.relative(path)
        if origin is None:
            self._skip(name, "it leads outside the project, so cos does not read it")
        elif not os.path.isfile(path):
            self._skip(name, "it leads to no file")
        elif is_personal(path):
            self._skip(name, "it is personal, and the corpus is shared")
        elif any(within(self.project.path(origin), folder) for folder in self._rule_folders):
            self._skip(name, "it is in the rule folder already")
        elif origin not in self._listed:
            self._skip(name, "git ignores it")
        else:
            try:
                return origin, read_source(self.project, origin, name)
            except Unreadable as error:
                self._skip(name, f"line {error.line}: {error.cause}; {error.remedy}")
        return None

    def _host_file(self, name: str, match: formats.Match) -> None:
        if (read := self._read(name)) is None:
            return
        origin, raw = read
        text = without_map(raw)
        try:
            scope = match.scope(text)
        except ValueError as error:
            self._skip(name, f"its scope cannot be read: {error}")
            return
        if text.strip() or text == raw:
            self.host_files[name] = match, origin
            self.scopes[name] = scope
            self._add(
                Source(name, origin, text, match.stem, digest(raw), scope), match.format.imports, 0
            )
        else:
            self.maps[name] = match

    def _add(self, source: Source, syntax: str, hops: int) -> None:
        assert source.scope
        key = "\n".join(
            line.rstrip()
            for line in source.text[header.find(source.text).end :].strip().split("\n")
        )
        rest, imports = key, []
        if (source.origin, source.scope) not in self._visited:
            self._visited.add((source.origin, source.scope))
            imports = list(self._imports(source, syntax, hops))
            self.imports[source.origin] = [origin for _, origin in imports]
        elif key not in self._sources:
            return  # An import cycle.
        for written, _ in imports:
            rest = rest.replace(written, "")
        first = self._sources.get(key)
        if imports and not rest.strip() and source.scope != formats.ON_REQUEST:
            self._others[source.name] = Copy(
                replace(source, imports=tuple(imports)),
                "it only imports other files",
                imports[0][1],
            )
        elif first is None:
            self._sources[key] = replace(source, imports=tuple(imports))
        else:
            self._sources[key] = replace(first, scope=source.scope.union(first.scope))
            if source.name != first.name:
                self._others[source.name] = Copy(
                    source, f"it is the same text as {first.name}", first.origin
                )

    def _imports(self, source: Source, syntax: str, hops: int) -> Iterator[tuple[str, str]]:
        """Adopt what a file imports, under its scope. Yields each import as written, with its origin."""
        for found in (
            re.finditer(syntax, _prose(source.text))
            if syntax and re.search(syntax, source.text)
            else ()
        ):
            name = self._resolve(source, found[1])
            if name and hops >= _HOPS:
                self._skip(name, f"it is more than {_HOPS} imports deep, where no host loads it")
            elif name and (read := self._read(name)):
                origin, raw = read
                stem, suffix = os.path.splitext(origin)
                is_prose = suffix.lower() in (*SUFFIXES, ".txt", "")
                match = formats.recognise(origin)
                stem = (
                    match.stem
                    if match
                    else f"{os.path.basename(stem if is_prose else origin)}.rules"
                )
                imported = Source(
                    origin,
                    origin,
                    without_map(raw) if is_prose else _fenced(raw),
                    stem,
                    digest(raw),
                    source.scope,
                )
                if imported.text.strip():
                    self._add(imported, syntax * is_prose, hops + 1)
                yield found[0], origin
            elif name or found[1].startswith("~"):
                self.incomplete.add(source.origin)

    def _resolve(self, source: Source, written: str) -> str:
        """The imported file's name; empty where the word is a package or a person."""
        written = written.replace("\\ ", " ").strip().partition("#")[0]
        bare = written.rstrip(".,;:!?)*_\"'")
        folders = (os.path.dirname(source.origin), os.path.dirname(source.name))
        bases = folders if source.name.endswith(("CLAUDE.md", "AGENTS.md")) else (*folders, "")
        if bare.startswith(("~", "/")) and self.project.relative(os.path.expanduser(bare)) is None:
            if "." in bare:  # Else it is a bundler's alias, such as @/components.
                self._skip(
                    bare,
                    f"{source.name} imports it, but it is outside the project, so cos does not read it",
                )
            return ""
        names = [
            os.path.normpath(os.path.join(base, path)) for base in bases for path in (written, bare)
        ]
        found = next((name for name in names if os.path.isfile(self.project.path(name))), "")
        if not found and bare.lower().endswith(SUFFIXES):
            outside = names[1].startswith("..")
            self._skip(
                names[1],
                f"{source.name} imports it, but it {'is outside the project' if outside else 'does not exist'}",
            )
        return os.path.relpath(self.project.path(found), self.project.root) if found else ""


def _prose(text: str) -> str:
    """The text outside code and comments."""
    document = outline(text).document
    blocks = (token.content for token in document.tokens if token.type in ("inline", "html_block"))
    return "\n".join(re.sub(r"(?s)(`+).*?\1|<!--.*?-->", " ", block) for block in blocks)


def _fenced(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall(r"`+", text))])
    return f"{fence}\n{text.rstrip()}\n{fence}\n"
