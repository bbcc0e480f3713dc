"""One run of `cos adopt`, and its report."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from cos.authoring.adopt import formats, manifest, replace, source
from cos.authoring.adopt.discover import Discovery
from cos.authoring.adopt.follow import Followed
from cos.authoring.adopt.run import Adoption
from cos.authoring.adopt.source import Copy, Skipped, Source
from cos.corpus.parse import parse
from cos.delivery.closure import closure
from cos.delivery.render import rule_texts
from cos.model import Task, size_of
from cos.store.index import Index


def adopt(index: Index, paths: list[str], write: bool) -> dict[str, Any]:
    """Copy the sources at `paths`, or else all the project's agent files, into the rule folder."""
    adoption = Adoption(index)
    discovery = Discovery(index.project, _rule_folders(index))
    found = list(_named(index, paths, discovery)) if paths else discovery.find()
    adoption.plan(found)
    if write:
        adoption.write()
    offer = replace.Replacement()
    if not paths:
        adoption.note_vanished()
        offer = replace.plan(discovery, adoption, discovery.host_files)
    return _report(adoption, found) | _replacement_report(offer, None)


def move(index: Index, paths: list[str], write: bool) -> dict[str, Any]:
    """Adopt the agent files at `paths`, and take away those files and no others."""
    names = replace.names(index, paths)
    adoption = Adoption(index)
    discovery = Discovery(index.project, _rule_folders(index))
    found = list(_named(index, [index.project.path(name) for name in names], discovery))
    adoption.plan(found)
    replace.refuse_ignored(adoption)
    replacement = replace.plan(discovery, adoption, names)
    report = _report(adoption, found)
    followed = None
    if write:
        adoption.write()
        if replacement.mapped or replacement.removed:
            followed = replace.apply(replacement, discovery, adoption)
    return report | _replacement_report(replacement, followed)


def _replacement_report(plan: replace.Replacement, followed: Followed | None) -> dict[str, Any]:
    return {
        "replacement": asdict(plan) | asdict(followed or Followed()),
        "replaced": followed is not None,
    }


def _rule_folders(index: Index) -> list[str]:
    return [os.path.realpath(index.project.path(folder)) for folder in index.settings.rules]


def _named(
    index: Index, paths: list[str], discovery: Discovery
) -> Iterator[Source | Copy | Skipped]:
    """An agent file keeps its scope and brings its imports, also when it is named."""
    folders = _rule_folders(index)
    guides = [one for path in paths for one in source.guides(index.project, path, folders)]
    inside = [one for one in guides if isinstance(one, Source) and not one.origin.startswith("..")]
    adopted = manifest.load(index)
    scoped: list[Source | Copy | Skipped] = []
    if any(
        formats.recognise(one.origin) or formats.recognise(one.name) or one.origin in adopted
        for one in inside
    ):
        everything = discovery.find()
        reached = discovery.reach([one.origin for one in inside])
        scoped = [one for one in everything if _origin(one) in reached]
    yield from scoped
    known = set(map(_origin, scoped))
    yield from (one for one in guides if _origin(one) not in known)


def _sources(found: list[Source | Copy | Skipped]) -> list[Source]:
    return [
        one.source if isinstance(one, Copy) else one
        for one in found
        if not isinstance(one, Skipped)
    ]


def _always_bytes(adoption: Adoption) -> int:
    """As a model gets them, headings and all."""
    files = {one.file: parse(one.file, one.text) for one in adoption.outcomes}
    rules = [rule for rule in closure(adoption.index, Task()).rules if rule.file not in files]
    rules += [rule for compiled in files.values() if compiled.always for rule in compiled.rules]
    return sum(size_of(text) + 2 for text in rule_texts(rules))


def _origin(found: Source | Copy | Skipped) -> str:
    match found:
        case Source():
            return found.origin
        case Copy():
            return found.source.origin
        case Skipped():
            return found.source


def _report(adoption: Adoption, found: list[Source | Copy | Skipped]) -> dict[str, Any]:
    outcomes = adoption.outcomes
    loaded = {
        one.origin: size_of(one.text) for one in _sources(found) if one.scope and one.scope.always
    }
    return {
        "rules": [
            {
                "id": written.id,
                "source": one.source.name,
                "heading": written.heading,
                "file": one.file,
            }
            for one in outcomes
            for written in one.sections
        ],
        "skipped": [asdict(skipped) for skipped in adoption.skipped],
        "files": [
            {
                "source": one.source.name,
                "file": one.file,
                "rules": len(one.sections),
                "change": one.change,
            }
            | {"scope": str(one.source.scope or "as its header says")}
            for one in outcomes
        ],
        "always_bytes": {
            "before": sum(loaded.values()),
            "after": _always_bytes(adoption) if loaded else 0,
        },
    }
