"""Who gets which agent file, with cos and without it, before and after a move."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace
from glob import glob

from cos import hosts
from cos.corpus.agent_files import choosing
from cos.corpus.agent_files.formats import AGENTS_MD
from cos.corpus.agent_files.placing import Plan
from cos.corpus.agent_files.reader import Found, Reader, Text
from cos.hosts.base import Host
from cos.model import EVERY_FILE, NO_HOST, Audience
from cos.project import Project
from cos.store import audiences, manifest
from cos.store.index import Index


@dataclass(frozen=True)
class AgentFiles:
    project: Project
    found: list[Found]
    texts: dict[str, Text]  # By origin. Only those that are read in place.
    adopted: frozenset[str]
    shares_claude_files: bool

    @classmethod
    def of(cls, index: Index) -> AgentFiles:
        index.notice([EVERY_FILE])
        reader = Reader(index.project)
        found = reader.read((index.note("agent files") or {}).get("found", ()))
        adopted = frozenset(key.removeprefix(manifest.REPLACED) for key in manifest.load(index))
        texts = {}
        for origin, text in reader.texts.items():
            if origin not in adopted and not is_in_a_rule_folder(index, origin):
                texts[origin] = text
        return cls(index.project, found, texts, adopted, index.settings.share_claude_files)

    @property
    def in_place(self) -> list[Found]:
        return [one for one in self.found if one.origin not in self.adopted]

    def changed(self, texts: dict[str, str], new: Found | None = None) -> AgentFiles:
        found = list(self.found)
        origins = set(self.texts)
        if new:
            found.append(new)
            origins.add(new.origin)
        changed = {file: Text(file, text) for file, text in texts.items() if file in origins}
        return replace(self, found=found, texts=self.texts | changed)

    def bringers(self, files: list[str]) -> list[Found]:
        """The agent files that are these files, link to them or import them. The widest first."""
        found = [one for one in self.in_place if self._brings(one, files)]
        return sorted(found, key=lambda one: len(one.match.folder))

    def folder_of(self, file: str) -> str:
        """The one that a file's rules govern. Empty for the root, and for a rule file."""
        bringers = self.bringers([file])
        if not bringers:
            return ""
        return bringers[0].match.folder

    def is_linked_from_elsewhere(self, file: str) -> bool:
        """Then a relative path in it means one thing here, and another there."""
        names = [one.name for one in self.in_place if one.origin == file]
        return any(os.path.dirname(name) != os.path.dirname(file) for name in names)

    def with_copies(self, file: str) -> list[str]:
        """A file, then its copies for other tools. They count as one only while they are equal."""
        homes = Plan(self.in_place, self.texts).homes
        if file not in homes:
            return [file]
        return [file, *(other for other in homes if other != file and homes[other] == homes[file])]

    def chosen(self, audience: Audience) -> list[Found]:
        return choosing.for_audience(self.project, self.found, audience, self.shares_claude_files)

    def reach(self, audience: Audience, files: list[str]) -> list[Found]:
        """The agent files through which an audience gets one of these files from cos."""
        return [one for one in self.chosen(audience) if self._brings(one, files)]

    def is_read_without_cos(self, audience: Audience, files: list[str]) -> bool:
        kinds = (*audience.main_files, *audience.other_files)
        return any(one.kind in kinds for one in self.reach(audience, files))

    def is_a_bystander(self, audience: Audience, files: list[str]) -> bool:
        """Whether a host only falls back on another tool's file, and nobody here uses that host."""
        if audience == NO_HOST or _is_used(hosts.named(audience.name), self.project):
            return False
        own_kinds = (*audience.main_files[:1], *audience.other_files)
        for one in self.reach(audience, files):
            is_a_fallback = one.kind in audience.main_files and one.kind not in own_kinds
            if one.match.format.tool == AGENTS_MD or not is_a_fallback:
                return False
        return self.is_read_without_cos(audience, files)

    def _brings(self, one: Found, files: list[str]) -> bool:
        return any(origin in files and origin in self.texts for origin in one.origins)


def every_audience() -> list[Audience]:
    return [*(hosts.named(name).audience() for name in hosts.NAMES), NO_HOST]


def name_of(audience: Audience) -> str:
    if audience == NO_HOST:
        return "a program that is no host"
    return audience.name


def is_in_a_rule_folder(index: Index, file: str) -> bool:
    """Whether the walk over the rule folders would take this file."""
    for folder in index.rule_folders:
        real = os.path.realpath(index.project.path(folder))
        names = os.path.relpath(index.project.path(file), real).split("/")
        if file.lower().endswith(".md") and not any(name.startswith(".") for name in names):
            return True
    return False


def _is_used(host: Host, project: Project) -> bool:
    installs = glob(f"{host.name}-*", root_dir=audiences.invitations(project))
    return bool(installs) or os.path.isdir(project.path(host.project_folder))
