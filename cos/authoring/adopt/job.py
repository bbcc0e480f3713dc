"""One run of `cos adopt`, and its report."""

from __future__ import annotations

import os
from dataclasses import asdict
from typing import Any

from cos.authoring.adopt import folder, repeats, replace, sizes, source
from cos.authoring.adopt.discover import Discovery
from cos.authoring.adopt.follow import Followed
from cos.authoring.adopt.front import scope_in_words
from cos.authoring.adopt.run import Adoption
from cos.authoring.adopt.source import Copy, Found, Source
from cos.authoring.editing import rule_folder
from cos.corpus.agent_files import formats
from cos.corpus.agent_files.texts import Skipped
from cos.store import lookup, manifest
from cos.store.index import Index


def adopt(index: Index, paths: list[str], write: bool) -> dict[str, Any]:
    """Copy the sources at `paths`, or else all the project's agent files, into the rule folder."""
    needs_config = folder.make_room(index)
    adoption = Adoption(index)
    discovery = Discovery(index)
    found = _named(index, paths, discovery) if paths else discovery.find()
    adoption.plan(found)
    if not paths:
        adoption.note_vanished()
    report = _report(adoption, discovery, found, needs_config)
    if write:
        _write(adoption, needs_config)
    offer = replace.Replacement()  # What `--replace` would do.
    if not paths:
        offer = replace.plan(discovery, adoption, discovery.host_files)
    return report | _replacement_report(offer, None)


def move(index: Index, paths: list[str], write: bool) -> dict[str, Any]:
    """Adopt the agent files at `paths`, and take away those files and no others."""
    needs_config = folder.make_room(index)
    names = replace.names(index, paths)
    adoption = Adoption(index)
    discovery = Discovery(index)
    found = _named(index, list(map(index.project.path, names)), discovery)
    adoption.plan(found)
    replace.refuse_ignored(adoption, needs_config)
    replacement = replace.plan(discovery, adoption, names)
    report = _report(adoption, discovery, found, needs_config)
    followed = None
    if write:
        _write(adoption, needs_config)
        if replacement.mapped or replacement.removed:
            followed = replace.apply(replacement, discovery, adoption)
    return report | _replacement_report(replacement, followed)


def _write(adoption: Adoption, needs_config: bool) -> None:
    if needs_config and not adoption.outcomes:
        return  # The project gets no rule folder that would hold nothing.
    if needs_config:
        folder.write_config(adoption.index)
    adoption.write()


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
    # Any file that has rules already may have come in as an agent file's import.
    with_rules = lookup.agent_files(index).union(adopted)
    if any(_is_agent_file(guide) or guide.origin in with_rules for guide in inside):
        everything = discovery.find()
        reached = discovery.reach([guide.origin for guide in inside])
        # Where a shared section changes, the other sources need their own text again.
        reached |= discovery.reach(repeats.leaning_on(reached, adopted))
        for one in everything:
            if _origin(one) in reached and not _is_of_an_unread_format(one):
                found.append(one)
    known = set(map(_origin, found))
    return found + [guide for guide in guides if _origin(guide) not in known]


def _is_agent_file(guide: Source) -> bool:
    return bool(formats.recognise(guide.origin) or formats.recognise(guide.name))


def _is_of_an_unread_format(found: Found) -> bool:
    """Its scope is unknown, but whoever names it gets it as a plain guide."""
    match = formats.recognise(_origin(found))
    return isinstance(found, Skipped) and match is not None and match.format.kind == "unread"


def _origin(found: Found) -> str:
    match found:
        case Source():
            return found.origin
        case Copy():
            return found.source.origin
        case Skipped():
            return found.source


def _report(
    adoption: Adoption, discovery: Discovery, found: list[Found], needs_config: bool
) -> dict[str, Any]:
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
                "scope": scope_in_words(outcome.source),
            }
        )
    new_folder = None
    if needs_config and files:
        new_folder = rule_folder(adoption.index)
    return {
        "rules": rules,
        "skipped": [skipped.fields() for skipped in adoption.skipped],
        "files": files,
        "always_bytes": sizes.always_bytes(adoption, discovery, found),
        "new_rule_folder": new_folder,
    }
