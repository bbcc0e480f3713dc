"""One run of `cos adopt`, and its report."""

from __future__ import annotations

import os
from dataclasses import asdict
from typing import Any

from cos.authoring.adopt import replace, source
from cos.authoring.adopt.discover import Discovery
from cos.authoring.adopt.follow import Followed
from cos.authoring.adopt.run import Adoption
from cos.authoring.adopt.source import Copy, Found, Source
from cos.corpus.agent_files import formats
from cos.corpus.agent_files.texts import Skipped
from cos.corpus.parse import parse
from cos.delivery.closure import closure
from cos.delivery.render import rule_texts
from cos.model import Task, size_of
from cos.store import manifest
from cos.store.index import Index


def adopt(index: Index, paths: list[str], write: bool) -> dict[str, Any]:
    """Copy the sources at `paths`, or else all the project's agent files, into the rule folder."""
    adoption = Adoption(index)
    discovery = Discovery(index.project, _rule_folders(index))
    found = _named(index, paths, discovery) if paths else discovery.find()
    adoption.plan(found)
    if write:
        adoption.write()
    offer = replace.Replacement()  # What `--replace` would do.
    if not paths:
        adoption.note_vanished()
        offer = replace.plan(discovery, adoption, discovery.host_files)
    return _report(adoption, found) | _replacement_report(offer, None)


def move(index: Index, paths: list[str], write: bool) -> dict[str, Any]:
    """Adopt the agent files at `paths`, and take away those files and no others."""
    names = replace.names(index, paths)
    adoption = Adoption(index)
    discovery = Discovery(index.project, _rule_folders(index))
    found = _named(index, list(map(index.project.path, names)), discovery)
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


def _named(index: Index, paths: list[str], discovery: Discovery) -> list[Found]:
    """An agent file keeps its scope and brings its imports, also when it is named."""
    guides: list[Source | Skipped] = []
    for path in paths:
        guides += source.guides(index.project, path, _rule_folders(index))
    inside = []
    for guide in guides:
        if isinstance(guide, Source) and not guide.origin.startswith(".."):
            inside.append(guide)

    found: list[Found] = []
    adopted = manifest.load(index)
    # A file that was adopted before may have come in as an agent file's import.
    if any(_is_agent_file(guide) or guide.origin in adopted for guide in inside):
        everything = discovery.find()
        reached = discovery.reach([guide.origin for guide in inside])
        found = [one for one in everything if _origin(one) in reached]
    known = set(map(_origin, found))
    return found + [guide for guide in guides if _origin(guide) not in known]


def _is_agent_file(guide: Source) -> bool:
    return bool(formats.recognise(guide.origin) or formats.recognise(guide.name))


def _always_bytes(adoption: Adoption, found: list[Found]) -> dict[str, int]:
    """How much loads in every session: from the sources before, and from the rules after."""
    sizes = {}
    for one in found:
        if isinstance(one, Copy):
            one = one.source  # Hosts load a copy too.
        if isinstance(one, Source) and one.scope and one.scope.always:
            sizes[one.origin] = size_of(one.text)
    if not sizes:
        return {"before": 0, "after": 0}

    # The index does not know the new rule files yet, and in a dry run it never will.
    files = {outcome.file: parse(outcome.file, outcome.text) for outcome in adoption.outcomes}
    rules = [rule for rule in closure(adoption.index, Task()).rules if rule.file not in files]
    for compiled in files.values():
        if compiled.always:
            rules += compiled.rules
    # As a model gets them: with their headings, and a blank line after each.
    after = sum(size_of(f"{text}\n\n") for text in rule_texts(rules))
    return {"before": sum(sizes.values()), "after": after}


def _origin(found: Found) -> str:
    match found:
        case Source():
            return found.origin
        case Copy():
            return found.source.origin
        case Skipped():
            return found.source


def _report(adoption: Adoption, found: list[Found]) -> dict[str, Any]:
    rules = []
    files = []
    for outcome in adoption.outcomes:
        name = outcome.source.name
        for section in outcome.sections:
            rules.append(
                {"id": section.id, "source": name, "heading": section.heading, "file": outcome.file}
            )
        files.append(
            {
                "source": name,
                "file": outcome.file,
                "rules": len(outcome.sections),
                "change": outcome.change,
                "scope": str(outcome.source.scope or "as its header says"),
            }
        )
    return {
        "rules": rules,
        "skipped": [skipped.fields() for skipped in adoption.skipped],
        "files": files,
        "always_bytes": _always_bytes(adoption, found),
    }
