"""Taking named agent files away once they are adopted, so that no host loads their text twice."""

from __future__ import annotations

import os
from collections.abc import Collection
from dataclasses import dataclass, field

from cos.authoring.adopt.discover import Discovery
from cos.authoring.adopt.follow import Followed, Follower
from cos.authoring.adopt.run import Adoption
from cos.authoring.editing import rule_folder
from cos.corpus.agent_files import formats
from cos.corpus.agent_files.scope import Scope
from cos.corpus.agent_files.texts import MAP_END, MAP_START
from cos.files import write_text
from cos.model import CosError, UsageError
from cos.project import CONFIG, Project, git
from cos.store import manifest
from cos.store.index import Index

_MAP = """\
{start}
This project's rules are in `{folder}/`. If a hook of the tool cos has spoken to you, follow that.
If not, load the rules that your task needs before you change a file:

    cos anchor --topics "concepts of the task" --intent "..." --target "..." --path FILE

{end}
"""
_LINK_MODE = "120000"
_LOSERS = {"AGENTS.md": "tools that read AGENTS.md and run no cos hook"}


@dataclass(frozen=True)
class Replacement:
    mapped: list[str] = field(default_factory=list)  # Each becomes the map.
    removed: list[str] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)  # Not adopted whole, or git cannot restore them.
    losers: list[str] = field(default_factory=list)  # Tools that then get no rules by themselves.


def names(index: Index, typed: list[str]) -> list[str]:
    """The agent files that the user typed, from the project root, less those removed earlier."""
    project = index.project
    replaced = manifest.load(index)
    found = []
    for path in typed:
        if os.path.isdir(path):
            raise UsageError(
                f"{path} is a folder", "name each agent file that --replace may remove"
            )
        # The last name is not resolved: a link is a file of its own.
        folder, leaf = os.path.split(os.path.abspath(path))
        parent = project.relative(folder)
        name = os.path.normpath(os.path.join(parent or "", leaf))
        if not os.path.lexists(path) and manifest.REPLACED + name in replaced:
            continue
        if parent is None or formats.recognise(name) is None:
            raise UsageError(f"{path} is no agent file of this project", "leave out --replace")
        found.append(name)
    return list(dict.fromkeys(found))


def refuse_ignored(adoption: Adoption, needs_config: bool) -> None:
    """Else the next commit would remove the sources, and hold no rules in their place."""
    project = adoption.index.project
    if not project.git_top:
        return
    files = [outcome.file for outcome in adoption.outcomes] + [manifest.name(adoption.index)]
    if needs_config:
        files.append(CONFIG)
    paths = "\0".join(os.path.realpath(project.path(file)) for file in files)
    # check-ignore refuses the literal pathspecs that `git` asks for by default.
    command = ("--no-literal-pathspecs", "check-ignore", "-z", "--stdin")
    ignored = git(project.root, *command, stdin=paths, check=False)
    if ignored:
        first = project.relative(ignored.split("\0")[0])
        raise CosError(
            f"git ignores {first}, so a commit would lose the rules; nothing was changed",
            f"remove the pattern that `git check-ignore -v {first}` shows, "
            "or name another rule folder in cos.toml",
        )


def plan(discovery: Discovery, adoption: Adoption, named: Collection[str]) -> Replacement:
    project = discovery.project
    committed = _committed(project)
    done: dict[str, formats.Match] = {}
    kept = []
    for name in named:
        if name in discovery.maps:
            continue
        if name not in discovery.host_files:
            kept.append(name)
            continue
        origin = discovery.host_files[name].origin
        is_adopted = adoption.covers(origin) and origin not in discovery.incomplete
        if is_adopted and {name, origin} <= committed:
            done[name] = discovery.host_files[name].match
        else:
            kept.append(name)
    needed = _needed(discovery, done.keys())
    mapped = []
    removed = []
    for name, match in done.items():
        if match.is_root_file or name in needed:
            mapped.append(name)
        else:
            removed.append(name)
    # Some file must tell an agent without hooks where the rules went.
    has_map = any(match.is_root_file for match in (*done.values(), *discovery.maps.values()))
    if done and not has_map and not os.path.lexists(project.path("AGENTS.md")):
        mapped.append("AGENTS.md")
    tools = sorted({match.format.tool for match in done.values()} - {"Claude Code"})
    return Replacement(mapped, removed, kept, [_LOSERS.get(tool, tool) for tool in tools])


def _committed(project: Project) -> set[str]:
    """The files that git could bring back as they are."""
    if not project.git_top:
        return set()
    listed = git(project.root, "ls-tree", "-r", "--name-only", "-z", "HEAD", check=False)
    changed = git(project.root, "diff", "--name-only", "--relative", "-z", "HEAD", check=False)
    # git does not look for changes in a file marked assume-unchanged or skip-worktree.
    entries = git(project.root, "ls-files", "-v", "-z").split("\0")
    unwatched = {entry[2:] for entry in entries if not entry.startswith("H")}
    return set(listed.split("\0")) - set(changed.split("\0")) - unwatched


def _needed(discovery: Discovery, going: Collection[str]) -> set[str]:
    """These must not vanish: what an agent file that stays imports, and what a link leads to."""
    needed = set(discovery.overrides)  # Without one, hosts would read the file that it hides.
    for one in discovery.read:
        if one.name not in going:
            needed.update(one.origins)
    project = discovery.project
    for entry in git(project.root, "ls-files", "--stage", "-z", check=False).split("\0"):
        name = entry.partition("\t")[2]
        if entry.startswith(_LINK_MODE) and name not in going:
            needed.add(project.relative(project.path(name)) or name)
    return needed


def apply(replacement: Replacement, discovery: Discovery, adoption: Adoption) -> Followed:
    """Files go last, so a second run can finish wherever the first was killed."""
    index = adoption.index
    project = index.project
    going = {*replacement.mapped, *replacement.removed}
    homes = {}
    for name, one in discovery.host_files.items():
        if name in going:
            homes[name] = adoption.homes[one.origin]
    records = _record_replacement(index, discovery, sorted(homes))

    # A run that was stopped has removed some already, and adopting again undid their pointers.
    removed = {name: homes[name] for name in replacement.removed}
    for key in records:
        name = key.removeprefix(manifest.REPLACED)
        if name != key and name in adoption.homes and not os.path.lexists(project.path(name)):
            removed[name] = adoption.homes[name]
    mapped = {name: homes[name] for name in replacement.mapped if name in homes}
    followed = Follower(index, removed, mapped).follow(skip=going)

    # Links come first, so that none is ever left leading nowhere.
    def is_no_link(name: str) -> bool:
        return not os.path.islink(project.path(name))

    for name in sorted(replacement.mapped, key=is_no_link):
        _put_map(index, name, replacement)
    for name in sorted(replacement.removed, key=is_no_link):
        os.unlink(project.path(name))
    return followed


def _record_replacement(
    index: Index, discovery: Discovery, going: list[str]
) -> dict[str, manifest.Adopted]:
    records = manifest.load(index)
    shared = set(discovery.originals.values())
    for name in going:
        one = discovery.host_files[name]
        own = one.origin
        for origin in discovery.reach([own]) & records.keys():
            # Later runs cannot see the scope that this file gave to a text that lives on.
            if origin != own or own in shared or own != name:
                scope = one.scope.union(Scope.stored(records[origin].inherited))
                records[origin] = records[origin].but(inherited=scope.to_store())
    # The record stays under another name: a source that git restores is then known again.
    for name in going:
        # A link has no record of its own yet.
        records[manifest.REPLACED + name] = records.pop(name, manifest.blank())
    manifest.save(index, records)
    return records


def _put_map(index: Index, name: str, replacement: Replacement) -> None:
    path = index.project.path(name)
    if os.path.islink(path):
        if index.project.relative(path) in replacement.mapped:
            return
        os.unlink(path)
    write_text(path, _MAP.format(start=MAP_START, end=MAP_END, folder=rule_folder(index)))
