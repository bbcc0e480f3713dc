"""Which of a project's agent files an agent gets."""

from __future__ import annotations

import json
import os
from collections import Counter
from collections.abc import Iterable

from cos.corpus.agent_files.formats import AGENTS_MD, CLAUDE_CODE
from cos.corpus.agent_files.reader import Found
from cos.files import Unreadable, read_text
from cos.model import Audience
from cos.project import Project

CLAUDE_SETTINGS = (".claude/settings.json", ".claude/settings.local.json")
_AGENTS_FILES = ("agents-override", "agents-md")


def for_audience(
    project: Project, found: list[Found], audience: Audience, shares_claude_files: bool = False
) -> list[Found]:
    """Those that its host would read, and what stands in where the host has none."""
    if not audience.name:
        return found
    own = _as_a_host_reads(found, audience)
    chosen = list(own)
    if all(one.match.folder for one in own):
        chosen += [one for one in _of_one_tool(project, found) if one not in own]
    # A folder's AGENTS.md is for every host that has no main file of its own there.
    served = {one.match.folder for one in chosen if not one.match.own_name}
    for_all = (*_AGENTS_FILES, "claude-md") if shares_claude_files else _AGENTS_FILES
    for one in first_in_each_folder(found, for_all):
        if one.match.folder and one.match.folder not in served:
            chosen.append(one)
    # Claude Code reads AGENTS.md too, so this comes last: an excluded file has no stand-in.
    return without_excluded(project, chosen, audience.excluding_settings)


def _as_a_host_reads(found: list[Found], audience: Audience) -> list[Found]:
    others = [one for one in found if one.kind in audience.other_files]
    # A main file in a tool's folder, such as .claude/CLAUDE.md, also takes the place of AGENTS.md.
    served = {one.match.folder for one in others if not one.match.own_name}
    own = []
    for one in first_in_each_folder(found, audience.main_files):
        if not (one.kind in _AGENTS_FILES and one.match.folder in served):
            own.append(one)
    if audience.follows_imports:
        return own + others
    # A CLAUDE.md is written for imports. It may hold nothing else.
    return [one.but(imports=()) if one.kind in _AGENTS_FILES else one for one in own + others]


def first_in_each_folder(found: list[Found], kinds: tuple[str, ...]) -> list[Found]:
    best: dict[str, Found] = {}
    for kind in kinds:
        for one in found:
            if one.kind == kind:
                best.setdefault(one.match.folder, one)
    return list(best.values())


def _of_one_tool(project: Project, found: list[Found]) -> list[Found]:
    """The whole set of a tool that has a file at the root."""
    at_the_root = {one.match.format.tool for one in found if not one.match.folder}
    if AGENTS_MD in at_the_root:
        return first_in_each_folder(found, _AGENTS_FILES)
    if CLAUDE_CODE in at_the_root:
        own = [one for one in found if one.match.format.tool == CLAUDE_CODE]
        return without_excluded(project, own, CLAUDE_SETTINGS)
    numbers = Counter(one.match.format.tool for one in found)
    tool = max(sorted(at_the_root), key=numbers.__getitem__, default="")
    return [one for one in found if one.match.format.tool == tool]


def without_excluded(project: Project, found: list[Found], settings: Iterable[str]) -> list[Found]:
    """`claudeMdExcludes` holds globs for absolute paths. Those of all the settings add up."""
    patterns = [pattern for name in settings for pattern in _excludes(project.path(name))]
    if not patterns:
        return found
    from wcmatch import glob

    flags = glob.GLOBSTAR | glob.DOTGLOB | glob.BRACE | glob.EXTGLOB
    # Here `**/x` has to match an absolute path, so both sides lose their first slash.
    matcher = glob.compile([pattern.lstrip("/") for pattern in patterns], flags=flags)

    def is_kept(name: str) -> bool:
        return not matcher.match(project.path(name).lstrip("/"))

    kept = []
    for one in found:
        if is_kept(one.name):
            imported = tuple(each for each in one.imports if is_kept(each.origin))
            kept.append(one.but(imports=imported))
    return kept


def _excludes(path: str) -> list[str]:
    if not os.path.isfile(path):
        return []
    try:
        settings = json.loads(read_text(path))
    except (Unreadable, ValueError):
        return []  # The client heeds nothing in such a file either.
    patterns = settings.get("claudeMdExcludes") if isinstance(settings, dict) else None
    if not isinstance(patterns, list):
        return []
    return [pattern for pattern in patterns if isinstance(pattern, str)]
