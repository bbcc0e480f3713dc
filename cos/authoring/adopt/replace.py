"""Putting a short map in place of the adopted files, so that no host loads the same text twice."""

from __future__ import annotations

import os
from dataclasses import dataclass

from cos.authoring.adopt import manifest
from cos.authoring.adopt.discover import Discovery
from cos.authoring.adopt.run import Adoption
from cos.authoring.adopt.source import MAP_END, MAP_START
from cos.authoring.editing import rule_folder
from cos.files import write_text
from cos.project import git

_MAP = """\
{start}
This project's rules are in `{folder}/`. Before you change a file, load those that your task needs:

    cos anchor ROOT... --intent "..." --target "..." --path FILE

`cos list --files` shows the roots, and `cos route "your task"` suggests some.
{end}
"""
_LOSERS = {"AGENTS.md": "tools that read AGENTS.md and run no cos hook"}


@dataclass(frozen=True)
class Replacement:
    mapped: list[str]  # Files that every task loads: each becomes the map.
    removed: list[str]
    kept: list[str]  # git could not bring them back.
    losers: list[str]  # Tools that will no longer get their rules by themselves.


def plan(discovery: Discovery, adoption: Adoption) -> Replacement:
    project = discovery.project
    files = {
        name: pair
        for name, pair in discovery.host_files.items()
        if adoption.covers(pair[1]) and pair[1] not in discovery.incomplete
    }
    safe: set[str] = set()
    if project.git_top:
        changed = git(
            project.root, "diff", "--name-only", "--relative", "-z", "HEAD", check=False
        ).split("\0")
        safe = set(
            git(project.root, "ls-tree", "-r", "--name-only", "-z", "HEAD", check=False).split("\0")
        ) - {*changed}
    done = {
        name: match for name, (match, origin) in files.items() if name in safe and origin in safe
    }
    mapped = [name for name, match in done.items() if not match.folder and not match.own_name]
    if done and not mapped and not os.path.lexists(project.path("AGENTS.md")):
        mapped = ["AGENTS.md"]
    tools = sorted({match.format.tool for match in done.values()} - {"Claude Code"})
    removed = [name for name in done if name not in mapped]
    return Replacement(
        mapped,
        removed,
        [name for name in files if name not in done],
        [_LOSERS.get(t, t) for t in tools],
    )


def apply(replacement: Replacement, adoption: Adoption) -> None:
    index, project = adoption.index, adoption.index.project
    # The record stays under another name: a source that git restores is then known again.
    gone = {*replacement.mapped, *replacement.removed}
    manifest.save(
        index,
        {manifest.REPLACED + o if o in gone else o: one for o, one in manifest.load(index).items()},
    )
    for name in replacement.removed:
        os.unlink(project.path(name))
    text = _MAP.format(start=MAP_START, end=MAP_END, folder=rule_folder(index))
    for name in replacement.mapped:
        if os.path.islink(project.path(name)):
            if project.relative(project.path(name)) in replacement.mapped:
                continue
            os.unlink(project.path(name))
        write_text(project.path(name), text)
