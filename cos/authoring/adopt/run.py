"""Adopting a batch of sources: decide every file first, then write."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal

from cos.authoring.adopt import convert, front, manifest
from cos.authoring.adopt.anchors import Anchors, slug, unique
from cos.authoring.adopt.manifest import Adopted, Written, digest
from cos.authoring.adopt.merge import merge
from cos.authoring.adopt.pointers import Copying
from cos.authoring.adopt.source import Copy, Scope, Skipped, Source
from cos.authoring.editing import rule_folder, text_to_edit
from cos.corpus import header, names
from cos.corpus.outline import outline
from cos.corpus.parse import parse
from cos.files import MAX_BYTES, read_text, write_text
from cos.model import size_of, some
from cos.store.index import Index
from cos.terminal import progress

Change = Literal["new", "updated", "unchanged"]


@dataclass(frozen=True)
class Outcome:
    source: Source
    file: str
    change: Change
    text: str
    sections: list[Written]


@dataclass
class Adoption:
    index: Index
    outcomes: list[Outcome] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    # Each source's origin, with the rule file that has its text.
    homes: dict[str, str] = field(default_factory=dict)

    def plan(self, found: Iterable[Source | Copy | Skipped]) -> None:
        self._before = manifest.load(self.index)
        self._adopted = dict(self._before)
        self._originals: dict[str, str] = {}
        self._indexed = set(self.index.column("SELECT path FROM files"))
        self._files = {path.lower() for path in self._indexed}
        self._files |= {one.file.lower() for one in self._adopted.values()}
        self._existing = set(self.index.column("SELECT id FROM rules"))
        self._taken = self._existing | {
            s.id for one in self._adopted.values() for s in one.sections
        }
        self._namespaces = {rule_id.partition(":")[0] for rule_id in self._taken}
        sources: dict[str, Source] = {}
        copies: list[Copy] = []
        for one in found:
            if isinstance(one, Skipped):
                self.skipped.append(one)
            elif isinstance(one, Copy):
                self.skipped.append(Skipped(one.source.name, one.why))
                copies.append(one)
            elif not one.text[header.find(one.text).end :].strip():
                self.skipped.append(Skipped(one.name, "it holds no text"))
            elif sources.setdefault(one.origin, one).name != one.name:
                self.skipped.append(
                    Skipped(one.name, f"it is the same file as {sources[one.origin].name}")
                )
        anchored = [
            source.text for source in sources.values() if re.search(r"\[#\S+:", source.text)
        ]
        self._defined = self._existing | {
            section.anchor for text in anchored for section in outline(text).sections
        }
        self._copies = {copy.source.origin for copy in copies} - sources.keys()
        # Every source gets its place first, because each may link to any other.
        records = {origin: self._record(source) for origin, source in sources.items()}
        self._find_homes(records, copies)
        for source in progress(list(sources.values()), "Adopting", least=50):
            self._adopt(source, records[source.origin])
        for copy in copies:
            origin = copy.source.origin
            if origin not in sources:
                # It has no rule file, but a change to it must be noticed.
                former = self._adopted.get(origin, Adopted("", "", "", "", None, []))
                self._adopted[origin] = former.but(source_hash=copy.source.hash)
                self._originals[origin] = copy.original

    def _record(self, source: Source) -> Adopted:
        former = self._adopted.get(source.origin)
        if former and former.file:
            return former
        return self._moved(source) or self._fresh(source)

    def _find_homes(self, records: dict[str, Adopted], copies: list[Copy]) -> None:
        for origin, record in self._adopted.items():
            if record.file and (file := self._whereabouts(record)) in self._indexed:
                self.homes[origin.removeprefix(manifest.REPLACED)] = file
        for origin, record in records.items():
            self.homes[origin] = self._whereabouts(record)
        for copy in copies:  # What is imported comes before its importer.
            if copy.original in self.homes and copy.source.origin not in records:
                self.homes[copy.source.origin] = self.homes[copy.original]

    def note_vanished(self) -> None:
        """After a search of the whole project: agent rule files that are gone, or no longer imported."""
        present = {outcome.source.origin for outcome in self.outcomes} | {
            one.source for one in self.skipped
        }
        for origin, one in self._adopted.items():
            if (
                one.scope
                and origin not in present
                and not origin.startswith(manifest.REPLACED)
                and one.file in self._indexed
            ):
                self.skipped.append(
                    Skipped(origin, f"no host loads it any more, but its rules stay in {one.file}")
                )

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

    def _adopt(self, source: Source, former: Adopted) -> None:
        file = self.homes[source.origin]
        path = self.index.project.inside(file)
        inherited = Scope.stored(former.inherited)
        own_scope = source.scope or Scope.stored(former.scope)  # Its importer may be gone.
        source = replace(
            source,
            text=Copying(self.index.project.root, source.origin, self.homes).text(source.text),
            scope=inherited.union(own_scope) if inherited else own_scope,
        )
        head = front.front_matter(source)
        parts = convert.pieces(
            source, Anchors(former.namespace, self._taken), former.sections, self._defined
        )
        parts = (
            [self._with_imports(source, piece) for piece in parts]
            if source.scope == Scope()
            else parts
        )
        text, sections, disputed = (
            convert.joined(head, parts),
            [piece.written() for piece in parts],
            [],
        )
        current = text_to_edit(self.index, file) if os.path.exists(path) else None
        if current is not None and (sections, digest(head)) == (former.sections, former.header):
            text = current
        elif current is not None:
            moved = {
                rule.id: rule.text for rule in self.index.rules(one.id for one in former.sections)
            }
            merged, own_head = (
                merge(current, former.sections, parts, moved),
                front.merged(current, former, source),
            )
            text = (
                current[: header.find(current).end] if own_head is None else own_head
            ) + merged.text
            sections, disputed = (
                merged.sections,
                [written.id for written in merged.sections if written.disputed],
            )
            if own_head is None:
                self.skipped.append(
                    Skipped(
                        source.name,
                        f"its scope is now {source.scope}; {file} keeps the one you gave it",
                    )
                )
            if merged.removed:
                self.skipped.append(
                    Skipped(
                        source.name,
                        f"it no longer holds {some(merged.removed)}; only the anchors stay",
                    )
                )
        if size_of(text) > MAX_BYTES:
            self.skipped.append(
                Skipped(source.name, "with anchors it is over the limit of 5 MB; split it")
            )
            return
        if disputed:
            why = (
                f"{some(disputed)} changed both there and in the rules, which were kept; "
                "merge by hand and adopt again"
            )
            self.skipped.append(Skipped(source.name, why))
        source_hash = former.source_hash if disputed else source.hash
        scope = source.scope.to_store() if source.scope else None
        self._adopted[source.origin] = Adopted(
            file, former.namespace, source_hash, digest(head), scope, sections, former.inherited
        )
        change: Change = "new" if current is None else "unchanged" if text == current else "updated"
        self.outcomes.append(Outcome(source, file, change, text, sections))

    def _with_imports(self, source: Source, piece: convert.Piece) -> convert.Piece:
        """What a file imports shares its scope. On request, only a dependency can say that."""
        copying = Copying(self.index.project.root, source.origin, self.homes)
        origins = {
            origin for written, origin in source.imports if copying.text(written) in piece.body
        }
        texts = [(one.file, one.text) for one in self.outcomes if one.source.origin in origins]
        tops = [
            f"[#{rule.id}]"
            for file, text in texts
            for rule in parse(file, text).rules
            if not rule.parent
        ]
        return (
            replace(piece, body=f"{piece.body.rstrip()}\n\nImports: {' '.join(tops)}\n")
            if tops
            else piece
        )

    def _moved(self, source: Source) -> Adopted | None:
        """The record of the same text under a name that is gone, or in another copy of an outside folder."""
        for origin, one in self._before.items():
            if one.source_hash != source.hash or not one.file or origin not in self._adopted:
                continue
            elsewhere = origin.startswith("..") and origin.endswith(f"/{source.name}")
            if (
                elsewhere
                or origin in self._copies
                or not os.path.exists(self.index.project.path(origin))
            ):
                return self._adopted.pop(origin)
        return None

    def _fresh(self, source: Source) -> Adopted:
        folder, stem = os.path.split(source.stem)
        stem = stem.lstrip(".")
        if names.axes(stem).file_class != "rules" and not re.search(r"\[#\S+:", source.text):
            stem += ".rules"  # A guide about projections is no projection.
        if stem.lower() in ("claude", "agents"):
            stem += ".rules"  # Or a host would load it by its name.
        ending = ".rules.md" if stem.endswith(".rules") else ".md"
        base = os.path.normpath(
            os.path.join(rule_folder(self.index), folder, stem.removesuffix(".rules"))
        )
        file = unique([base], {path.removesuffix(ending) for path in self._files}) + ending
        own = slug(re.sub(r"\.(rules|instructions)$", "", stem), "rules")
        namespace = unique([own, slug(f"{folder} {own}", own)], self._namespaces)
        self._files.add(file.lower())
        self._namespaces.add(namespace)
        return Adopted(file, namespace, "", "", None, [])

    def _whereabouts(self, former: Adopted) -> str:
        """A person may have renamed the rule file."""
        if not os.path.exists(self.index.project.path(former.file)):
            for rule in self.index.rules([written.id for written in former.sections]):
                return rule.file
        return former.file
