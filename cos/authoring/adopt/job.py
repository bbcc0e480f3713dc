"""One run of `cos adopt`, and its report."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from dataclasses import asdict
from typing import Any

from cos.authoring.adopt import formats, manifest, replace, source
from cos.authoring.adopt.discover import Discovery
from cos.authoring.adopt.run import Adoption
from cos.authoring.adopt.source import Copy, Skipped, Source
from cos.corpus.parse import parse
from cos.model import Task, size_of
from cos.preflight.closure import closure
from cos.preflight.render import rule_texts
from cos.store.index import Index


def adopt(
    index: Index, paths: list[str], write: bool, agreed: Callable[[dict[str, Any]], bool]
) -> dict[str, Any]:
    """`agreed` sees the report, and says whether to replace the sources."""
    folders = [os.path.realpath(index.project.path(folder)) for folder in index.settings.rules]
    adoption, replacement = Adoption(index), replace.Replacement([], [], [], [])
    if paths:
        found = [one for path in paths for one in _named(index, path, folders)]
    else:
        discovery = Discovery(index.project, folders)
        found = discovery.find()
    adoption.plan(found)
    if write:
        adoption.write()
    if not paths:
        adoption.note_vanished()
        replacement = replace.plan(discovery, adoption)
    report = _report(adoption, found) | {"replacement": asdict(replacement)}
    if replaced := agreed(report):
        replace.apply(replacement, adoption)
    return report | {"replaced": replaced}


def _named(index: Index, path: str, folders: list[str]) -> Iterator[Source | Copy | Skipped]:
    """An agent rule file keeps its scope, also when it is named."""
    guides = list(source.guides(index.project, path, folders))
    origins = {
        one.origin for one in guides if isinstance(one, Source) and not one.origin.startswith("..")
    }
    scoped: list[Source | Copy | Skipped] = []
    if (
        any(formats.recognise(origin) for origin in origins)
        or origins & manifest.load(index).keys()
    ):
        everything = Discovery(index.project, folders).find()
        imports = {
            one.origin: [origin for _, origin in one.imports] for one in _sources(everything)
        }
        reached = list(origins)
        for origin in reached:
            reached += [one for one in imports.get(origin, ()) if one not in reached]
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
