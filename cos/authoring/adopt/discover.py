"""From the agent files that the reader finds, to sources. One text under many names counts once."""

from __future__ import annotations

import os
from dataclasses import replace
from functools import cached_property

from cos.authoring.adopt.source import (
    IN_THE_RULE_FOLDER,
    Copy,
    Found,
    Source,
    refuse_conflicts,
    unreadable,
)
from cos.authoring.adopt.wording import without_front_matter
from cos.authoring.inventory import project_files
from cos.corpus.agent_files import choosing, formats, namespaces, places, reader, tree
from cos.corpus.agent_files.placing import comparable
from cos.corpus.agent_files.scope import ON_REQUEST
from cos.corpus.agent_files.texts import SUFFIXES, Skipped
from cos.files import Unreadable
from cos.store import manifest
from cos.store.index import Index
from cos.store.manifest import digest

# The other settings are one person's, and the corpus is shared.
_SHARED_SETTINGS = ".claude/settings.json"
_EXCLUDED = f"`claudeMdExcludes` in {_SHARED_SETTINGS} leaves it out"
_IGNORED = "git ignores it"


class Discovery:
    """One search of a project. `find` fills the public attributes.

    A file's name is where a host finds it. Its origin is where its text lies, behind any link.
    """

    def __init__(self, index: Index) -> None:
        self.project = index.project
        self.read: list[reader.Found] = []  # All that some host reads, be it a source or not.
        self.host_files: dict[str, reader.Found] = {}  # Those that are sources, by name.
        self.maps: dict[str, formats.Match] = {}  # The agent files that hold only cos's map.
        self.imports: dict[str, dict[str, str]] = {}  # By origin: each as written, and its origin.
        self.incomplete: set[str] = set()  # Origins with an import that exists but was not adopted.
        self.overrides: set[str] = set()  # The files that take the place of another.

        self._reader = reader.Reader(self.project)
        self._adopted = {origin for origin, one in manifest.load(index).items() if one.file}
        self._rule_files: set[str] = set()
        self._required: set[str] = set()  # The files with a rule on which another depends.
        rules = index.by_id()
        for rule in index.outlines():
            if rule.source == "rule-folder":
                self._rule_files.add(rule.file)
            self._required.update(rules[one].file for one in rule.requires if one in rules)
        self._bringers: dict[str, list[reader.Found]] = {}  # By origin.
        self._copies: list[Copy] = []

    def find(self) -> list[Found]:
        self.read = self._reader.read(self._names())
        self.incomplete = set(self._reader.incomplete)
        for one in self._as_their_tools_choose(list(filter(self._is_shared, self.read))):
            self._take(one)
        sources = self._sources()
        # A file that one tool leaves out may be another's import.
        skipped = [one for one in self._reader.skipped.values() if not self._is_taken(one.source)]
        return [*sources, *self._copies, *skipped]

    @cached_property
    def originals(self) -> dict[str, str]:
        """After `find`: each copy's origin, with that of another source which has its text."""
        originals = {}
        for copy in self._copies:
            if copy.source.origin != copy.original:
                originals[copy.source.origin] = copy.original
        return originals

    def reach(self, origins: list[str]) -> set[str]:
        """These sources, all that they import, and all the others that have one of those texts."""
        twins: dict[str, set[str]] = {}
        for origin, original in self.originals.items():
            twins.setdefault(origin, set()).add(original)
            # A copy that stayed in place would bring the adopted text a second time.
            if not self._only_imports(origin):
                twins.setdefault(original, set()).add(origin)
        reached = set(origins)
        waiting = list(origins)
        while waiting:
            origin = waiting.pop()
            further = {*self.imports.get(origin, {}).values(), *twins.get(origin, ())}
            waiting += further - reached
            reached |= further
        return reached

    # Which files count.

    def _names(self) -> list[str]:
        names = []
        for folder, entries in tree.walk(self.project):
            names += places.among(self.project.root, folder, entries)
            # These are no sources, but the report is to say so.
            names += [folder + entry for entry in entries if entry.endswith(".local.md")]
        return names

    @cached_property
    def _listed(self) -> set[str]:
        return set(project_files(self.project))

    def _skip(self, name: str, why: str) -> None:
        self._reader.skipped.setdefault(name, Skipped(name, why))

    def _is_taken(self, name: str) -> bool:
        return name in self._bringers or name in self.host_files

    def _is_shared(self, one: reader.Found) -> bool:
        # git lists a link to a folder as one file, but a host looks into it.
        links = [folder.rstrip("/") for folder in places.folders_above(one.name)]
        if self._listed.isdisjoint([one.name, *links]):
            self._skip(one.name, _IGNORED)
            return False
        return True

    def _as_their_tools_choose(self, found: list[reader.Found]) -> list[reader.Found]:
        """A file that was adopted before stays a source, so that its rules can follow it."""
        overrides = {one.match.folder: one.name for one in found if one.kind == "agents-override"}
        claudes = [one for one in found if one.match.format.tool == formats.CLAUDE_CODE]
        heeded = choosing.without_excluded(self.project, claudes, [_SHARED_SETTINGS])
        heeded_by_name = {one.name: one for one in heeded}
        chosen = []
        for one in found:
            why = ""
            if one.kind == "agents-md" and one.match.folder in overrides:
                self.overrides.add(overrides[one.match.folder])
                why = f"{overrides[one.match.folder]} takes its place"
            elif one.name in heeded_by_name:
                for origin in set(one.origins) - set(heeded_by_name[one.name].origins):
                    self._skip(origin, _EXCLUDED)
                one = heeded_by_name[one.name]
            elif one.match.format.tool == formats.CLAUDE_CODE:
                why = _EXCLUDED
            if why and one.name not in self._adopted:
                self._skip(one.name, why)
            else:
                chosen.append(one)
        return chosen

    def _may_be_adopted(self, name: str, origin: str) -> bool:
        """If not, the reason is noted."""
        if origin not in self._listed:
            self._skip(name, _IGNORED)
            return False
        if origin in self._rule_files:
            self._skip(name, IN_THE_RULE_FOLDER)
            return False
        try:
            refuse_conflicts(self.project, origin, name, self._reader.texts[origin].raw)
        except Unreadable as error:
            self._skip(name, unreadable(name, error).why)
            return False
        return True

    def _take(self, one: reader.Found) -> None:
        if not self._may_be_adopted(one.name, one.origin):
            return
        text = self._reader.texts[one.origin]
        if text.markdown != text.raw and not text.markdown.strip():
            self.maps[one.name] = one.match
            return
        self.host_files[one.name] = one
        reached = {one.origin: None}
        for imported in one.imports:  # The nearest come first.
            if imported.importer not in reached:
                continue
            if self._may_be_adopted(imported.origin, imported.origin):
                self.imports.setdefault(imported.importer, {})[imported.written] = imported.origin
                reached[imported.origin] = None
            else:
                self.incomplete.add(imported.importer)
        for origin in reached:
            if origin == one.origin or self._reader.texts[origin].markdown.strip():
                self._bringers.setdefault(origin, []).append(one)

    # From their texts to sources.

    def _sources(self) -> list[Source]:
        """Of equal texts, one that has rules already is the source, and the rest are copies."""

        def precedence(origin: str) -> tuple[bool, tuple[int, bool, str]]:
            return origin not in self._adopted, namespaces.precedence(origin)

        by_text: dict[str, Source] = {}
        apart = []
        for origin in sorted(self._bringers, key=precedence):
            source = self._source(origin)
            text = comparable(source.text)
            if self._only_imports(origin) and source.scope != ON_REQUEST:
                _, original = source.imports[0]
                self._copies.append(Copy(source, "it only imports other files", original))
            elif text in by_text and (origin in self._adopted or origin in self._required):
                apart.append(source)  # Its ids must go on. Its sections will lead to the first's.
            elif text in by_text:
                first = by_text[text]
                by_text[text] = _joined(first, source)
                self._note_copy(source, first)
            else:
                by_text[text] = source
            for one in self._bringers[origin]:
                if one.origin == origin and one.name != source.name:
                    self._note_copy(replace(source, name=one.name), source)
        return [*by_text.values(), *apart]

    def _note_copy(self, copy: Source, first: Source) -> None:
        self._copies.append(Copy(copy, f"it is the same text as {first.name}", first.origin))

    def _source(self, origin: str) -> Source:
        bringers = self._bringers[origin]
        own = [one for one in bringers if one.origin == origin]  # Links come last.
        text = self._reader.texts[origin]
        markdown = text.markdown
        if not all(one.match.format.has_front_matter for one in own):
            markdown = without_front_matter(markdown)
        scope = ON_REQUEST
        for one in bringers:
            scope = one.scope.union(scope)
        return Source(
            name=own[0].name if own else origin,
            origin=origin,
            text=markdown,
            stem=own[0].match.stem if own else _stem_of_an_import(origin),
            hash=digest(text.raw),
            scope=scope,
            imports=tuple(self.imports.get(origin, {}).items()),
            folders=tuple(dict.fromkeys(one.match.folder for one in bringers)),
            drops_comments=all(one.match.format.drops_comments for one in bringers),
        )

    def _only_imports(self, origin: str) -> bool:
        text = comparable(self._reader.texts[origin].markdown)
        # The longest first, since one may be the start of another.
        for written in sorted(self.imports.get(origin, ()), key=len, reverse=True):
            text = text.replace(written, "")
        return origin in self.imports and not text.strip()


def _joined(first: Source, copy: Source) -> Source:
    assert copy.scope
    return replace(
        first,
        scope=copy.scope.union(first.scope),
        folders=tuple(dict.fromkeys(first.folders + copy.folders)),
        drops_comments=first.drops_comments and copy.drops_comments,
    )


def _stem_of_an_import(origin: str) -> str:
    match = formats.recognise(origin)
    if match:
        return match.stem
    name = os.path.basename(origin)
    base, suffix = os.path.splitext(name)
    if suffix.lower() in (*SUFFIXES, ".txt"):
        return f"{base}.rules"
    return f"{name}.rules"
