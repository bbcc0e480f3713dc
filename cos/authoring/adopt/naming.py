"""A rule file and a namespace for each new source, which nothing else has."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable

from cos.authoring.adopt.in_place import InPlace
from cos.authoring.adopt.source import Source
from cos.authoring.editing import rule_folder
from cos.corpus import names
from cos.corpus.agent_files import namespaces
from cos.corpus.agent_files.anchors import Anchors, slug, unique
from cos.store import lookup, manifest
from cos.store.index import Index
from cos.store.manifest import Adopted


class Naming:
    def __init__(self, index: Index, adopted: Iterable[Adopted]) -> None:
        self._index = index
        # A name stays taken when a person deletes its rule or file. Files are compared in lower
        # case, because some file systems do so.
        self._ids = set(lookup.all_ids(index))
        self._files = set(map(str.lower, lookup.file_paths(index)))
        for record in adopted:
            self._files.add(record.file.lower())
            self._ids.update(section.id for section in record.sections)
        self._namespaces = {rule_id.partition(":")[0] for rule_id in self._ids}

    def anchors(self, record: Adopted) -> Anchors:
        return Anchors(record.namespace, self._ids)

    def fresh(self, source: Source, in_place: InPlace) -> Adopted:
        folder, stem = os.path.split(source.stem)
        stem = stem.lstrip(".")
        if names.axes(stem).file_class != "rules" and not source.may_have_anchors:
            stem += ".rules"  # A guide about projections is no projection.
        if stem.lower() in ("claude", "agents"):
            stem += ".rules"  # Or a host would load it by its name.

        file = self._file(folder, stem)
        self._files.add(file.lower())
        namespace = in_place.namespace(source.text) or self._namespace(source, folder, stem)
        self._namespaces.add(namespace)
        return manifest.blank(file, namespace).but(drops_comments=source.drops_comments)

    def _file(self, folder: str, stem: str) -> str:
        # A number goes before the ending, which says the file's class.
        ending = ".rules.md" if stem.endswith(".rules") else ".md"
        base = os.path.join(rule_folder(self._index), folder, stem.removesuffix(".rules"))
        taken = {path.removesuffix(ending) for path in self._files}
        return unique([os.path.normpath(base)], taken) + ending

    def _namespace(self, source: Source, folder: str, stem: str) -> str:
        if source.scope:
            return namespaces.of_origins([source.origin], self._namespaces)[source.origin]
        short = slug(re.sub(r"\.(rules|instructions)$", "", stem), "rules")
        return unique([short, slug(f"{folder} {short}", short)], self._namespaces)
