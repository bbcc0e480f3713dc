"""Adopting a batch of sources: decide every file first, then write."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

from cos.authoring.adopt import convert, front, wording
from cos.authoring.adopt.convert import Draft
from cos.authoring.adopt.in_place import InPlace
from cos.authoring.adopt.merge import merge
from cos.authoring.adopt.naming import Naming
from cos.authoring.adopt.pointers import Copying
from cos.authoring.adopt.repeats import Repeats
from cos.authoring.adopt.source import Copy, Found, Source
from cos.authoring.editing import text_to_edit
from cos.corpus import header
from cos.corpus.agent_files.scope import ON_REQUEST, Scope
from cos.corpus.agent_files.texts import Skipped
from cos.corpus.outline import outline
from cos.files import MAX_BYTES, read_text, write_text
from cos.model import Rule, size_of, some
from cos.store import lookup, manifest
from cos.store.index import Index
from cos.store.manifest import Adopted, Written, digest
from cos.terminal import progress

Change = Literal["new", "updated", "unchanged"]


@dataclass(frozen=True)
class Outcome:
    source: Source
    file: str
    change: Change
    text: str
    sections: list[Written]


class Adoption:
    """`plan` fills the public attributes and changes no file. `write` carries the plan out."""

    def __init__(self, index: Index) -> None:
        self.index = index
        self.outcomes: list[Outcome] = []
        self.skipped: list[Skipped] = []
        # Each source's origin, with the rule file that has its text.
        self.homes: dict[str, str] = {}

        self._before = manifest.load(index)
        self._adopted = dict(self._before)
        self._copies: set[str] = set()  # The origins that now only repeat another source.
        self._originals: dict[str, str] = {}  # From a copy's origin to its original's.
        self._indexed = set(lookup.file_paths(index))
        self._defined = set(lookup.all_ids(index))  # The ids that a reference may name.
        self._in_place: dict[str, list[Rule]] = {}  # By origin.
        for rule in lookup.outlines_of(index, lookup.agent_files(index)):
            self._in_place.setdefault(rule.file, []).append(rule)
        self._naming = Naming(index, self._before.values())

    def plan(self, found: Iterable[Found]) -> None:
        sources, copies = self._sort_out(found)
        for source in sources.values():
            if source.may_have_anchors:
                self._defined.update(section.anchor for section in outline(source.text).sections)
        self._copies = {copy.source.origin for copy in copies} - sources.keys()
        for origin in self._copies:
            self._defined.difference_update(rule.id for rule in self._in_place.get(origin, ()))
        # Every source gets its place first, because each may link to any other.
        records = {origin: self._record(source) for origin, source in sources.items()}
        self._find_homes(records, copies)
        drafts = {}
        for source in progress(list(sources.values()), "Adopting", least=50):
            drafts[source.origin] = self._draft(source, records[source.origin])
        whole = [self._with_imports(draft, drafts) for draft in drafts.values()]
        others = {}
        for key, record in self._adopted.items():
            if key not in sources:
                others[key] = record
        for draft in Repeats(self.index).once(whole, others):
            self._adopt(draft)
        for copy in copies:
            origin = copy.source.origin
            if origin not in sources:
                # It has no rule file, but a change to it must be noticed.
                former = self._adopted.get(origin, manifest.blank())
                self._adopted[origin] = former.but(source_hash=copy.source.hash)
                self._originals.setdefault(origin, copy.original)

    def _sort_out(self, found: Iterable[Found]) -> tuple[dict[str, Source], list[Copy]]:
        """The sources that get a rule file, by origin, and the copies."""
        sources: dict[str, Source] = {}
        copies = []
        for one in found:
            if isinstance(one, Skipped):
                self.skipped.append(one)
            elif isinstance(one, Copy):
                self._skip(one.source, one.why)
                copies.append(one)
            elif not one.text[header.find(one.text).end :].strip():
                self._skip(one, "it holds no text")
            elif one.origin not in sources:
                sources[one.origin] = one
            elif sources[one.origin].name != one.name:
                self._skip(one, f"it is the same file as {sources[one.origin].name}")
        return sources, copies

    def _skip(self, source: Source, why: str) -> None:
        self.skipped.append(Skipped(source.name, why))

    def _record(self, source: Source) -> Adopted:
        former = self._adopted.get(source.origin)
        if former and former.file:
            return former
        return self._moved(source) or self._naming.fresh(source, self._as_read_in_place(source))

    def _as_read_in_place(self, source: Source) -> InPlace:
        return InPlace(self._in_place.get(source.origin, []))

    def _find_homes(self, records: dict[str, Adopted], copies: list[Copy]) -> None:
        for origin, record in self._adopted.items():
            if not record.file:
                continue
            file = self._whereabouts(record)
            if file in self._indexed:
                self.homes[origin.removeprefix(manifest.REPLACED)] = file
        for origin, record in records.items():
            self.homes[origin] = self._whereabouts(record)
        originals = {}
        for copy in copies:
            if copy.source.origin not in (*records, copy.original):
                originals[copy.source.origin] = copy.original
        for origin, original in originals.items():
            # An original may be a copy in its turn, and imports may go round in a circle.
            for _ in originals:
                original = originals.get(original, original)
            if original in self.homes:
                self.homes[origin] = self.homes[original]

    def note_vanished(self) -> None:
        """After a search of the whole project: report the sources that it no longer found."""
        present = {outcome.source.origin for outcome in self.outcomes}
        present.update(skipped.source for skipped in self.skipped)
        for origin, record in self._adopted.items():
            if origin in present or origin.startswith(manifest.REPLACED):
                continue
            # A plain guide has no scope, and the search does not look for guides.
            if record.scope and record.file in self._indexed:
                why = f"no host loads it any more, but its rules stay in {record.file}"
                self.skipped.append(Skipped(origin, why))

    def covers(self, origin: str) -> bool:
        """Whether all that this source says now is in the rules."""
        one = self._adopted.get(origin)
        if one is None or origin not in self.homes:
            return False
        original = self._originals.get(origin, origin)
        if original != origin and not self.covers(original):
            return False
        return one.source_hash == digest(read_text(self.index.project.path(origin)))

    def write(self) -> None:
        """In an order that a second run can finish, wherever the first was killed."""
        self._write("updated")
        if self._adopted != self._before:
            manifest.save(self.index, self._adopted)
        self._write("new")

    def _write(self, change: Change) -> None:
        for outcome in self.outcomes:
            if outcome.change == change:
                write_text(self.index.project.inside(outcome.file), outcome.text)

    def _draft(self, source: Source, former: Adopted) -> Draft:
        if source.drops_comments and former.drops_comments:
            text, comments = wording.without_comments(source.text)
            source = replace(source, text=text, comments=comments)
        source = replace(source, text=self._repointed(source, source.text))
        source = replace(source, scope=_scope(source, former))
        in_place = InPlace([])
        if not former.sections:
            in_place = self._as_read_in_place(source)
        anchors = self._naming.anchors(former)
        pieces = convert.pieces(source, anchors, former.sections, in_place, self._defined)
        return Draft(source, former, pieces)

    def _adopt(self, draft: Draft) -> None:
        source = draft.source
        former = draft.former
        file = self.homes[source.origin]
        front_matter = front.front_matter(source)
        pieces = draft.pieces + convert.further_paths(draft, self._naming.anchors(former))
        sections = [piece.written() for piece in pieces]

        change: Change
        if not os.path.exists(self.index.project.inside(file)):
            text = convert.joined(front_matter, pieces)
            change = "new"
        else:
            current = text_to_edit(self.index, file)
            text = current
            if sections != former.sections or digest(front_matter) != former.header:
                text, sections = self._merged(source, former, current, pieces)
            change = "unchanged" if text == current else "updated"
        if size_of(text) > MAX_BYTES:
            self._skip(source, "with anchors it is over the limit of 5 MB; split it")
            return

        source_hash = source.hash
        disputed = [section.id for section in sections if section.disputed]
        if disputed:
            source_hash = former.source_hash  # So `cos check` goes on warning.
            why = f"{some(disputed)} changed both there and in the rules, which were kept"
            self._skip(source, f"{why}; merge by hand and adopt again")
        self._adopted[source.origin] = former.but(
            file=file,
            source_hash=source_hash,
            header=digest(front_matter),
            scope=source.scope.to_store() if source.scope else None,
            sections=sections,
        )
        self.outcomes.append(Outcome(source, file, change, text, sections))

    def _repointed(self, source: Source, text: str) -> str:
        return Copying(self.index.project.root, source.origin, self.homes).text(text)

    def _merged(
        self, source: Source, former: Adopted, current: str, pieces: list[convert.Piece]
    ) -> tuple[str, list[Written]]:
        """The rule file's text with the source's changes in it, and the sections to record."""
        former_ids = [section.id for section in former.sections]
        texts = {rule.id: rule.text for rule in self.index.rules(former_ids)}
        merged = merge(current, former.sections, pieces, elsewhere=texts)
        front_matter = front.merged(current, former, source)
        if front_matter is None:
            front_matter = current[: header.find(current).end]
            file = self.homes[source.origin]
            self._skip(source, f"its scope is now {source.scope}; {file} keeps the one you gave it")
        if merged.removed:
            self._skip(source, f"it no longer holds {some(merged.removed)}; only the anchors stay")
        return front_matter + merged.text, merged.sections

    def _with_imports(self, draft: Draft, drafts: dict[str, Draft]) -> Draft:
        """What a file imports shares its scope. On request, only a dependency can say that."""
        source = draft.source
        if source.scope != ON_REQUEST or not source.imports:
            return draft
        by_file = {self.homes[origin]: other for origin, other in drafts.items()}
        pieces = []
        for piece in draft.pieces:
            references = []
            for written, origin in source.imports:
                imported = by_file.get(self.homes.get(origin, ""), draft)
                if imported is not draft and self._repointed(source, written) in piece.body:
                    references += convert.references_to(imported.pieces)
            if references:
                line = " ".join(dict.fromkeys(references))
                piece = replace(piece, body=f"{piece.body.rstrip()}\n\nImports: {line}\n")
            pieces.append(piece)
        return replace(draft, pieces=pieces)

    def _moved(self, source: Source) -> Adopted | None:
        """Take over the record of the same text, if that has only moved."""
        for origin, record in self._before.items():
            if record.source_hash != source.hash or not record.file or origin not in self._adopted:
                continue
            # A folder outside the project may have been fetched again, to another place.
            is_fetched_again = origin.startswith("..") and origin.endswith(f"/{source.name}")
            is_gone = not os.path.exists(self.index.project.path(origin))
            if is_fetched_again or is_gone or origin in self._copies:
                return self._adopted.pop(origin)
        return None

    def _whereabouts(self, former: Adopted) -> str:
        """A person may have renamed the rule file."""
        if not os.path.exists(self.index.project.path(former.file)):
            for rule in self.index.rules([section.id for section in former.sections]):
                if rule.source != "agent-file":
                    return rule.file
        return former.file


def _scope(source: Source, former: Adopted) -> Scope | None:
    own = source.scope or Scope.stored(former.scope)  # Its importer may be gone.
    inherited = Scope.stored(former.inherited)
    if inherited:
        return inherited.union(own)
    return own
