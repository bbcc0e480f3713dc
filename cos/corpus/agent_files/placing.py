"""From the agent files that an audience gets, to how each text is to be compiled."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping

from cos.corpus import header
from cos.corpus.agent_files import namespaces
from cos.corpus.agent_files.reader import Found, Text
from cos.corpus.agent_files.scope import Scope
from cos.model import Audience
from cos.record import Record

_ANCHORED_HEADING = r"(?m)^ {0,3}#.*\[#|\[#.*\n {0,3}[=-]"


class Placing(Record):
    """All that decides, beside the text itself, what a text compiles to."""

    namespace: str
    scopes: tuple[Scope, ...]
    folders: tuple[str, ...]  # Those of the agent files that bring it.
    imports: tuple[str, ...]  # As they are written in it.
    has_front_matter: bool
    drops_comments: bool
    taken: tuple[str, ...]  # Ids that it might want, and that other files have.
    rivals: tuple[tuple[str, str], ...]  # Those that are faults, each with the file that has it.


def comparable(text: str) -> str:
    """Copies of one text for several tools differ in their front matter, and in spaces."""
    body = text[header.find(text).end :].strip()
    return "\n".join(line.rstrip() for line in body.split("\n"))


class Plan:
    """The texts of a project's agent files. Their ids are the same for every audience."""

    def __init__(
        self, found: list[Found], texts: Mapping[str, Text], adopted: Iterable[str] = ()
    ) -> None:
        """`adopted` has the namespaces that went into the rule folder with their sources."""
        self._texts = texts
        self._tools: dict[str, set[str]] = {}  # Those that read each origin.
        folders: dict[str, str] = {}
        for one in found:
            for origin in one.origins:
                if origin in texts:
                    folders.setdefault(origin, one.match.folder)
                    self._tools.setdefault(origin, set()).add(one.match.format.tool)
        # Each origin, with the one under which its rules stand. Copies for several tools share one.
        self.homes: dict[str, str] = {}
        originals: dict[tuple[str, str], str] = {}
        for origin in sorted(folders, key=namespaces.precedence):
            likeness = folders[origin], comparable(texts[origin].markdown)
            self.homes[origin] = originals.setdefault(likeness, origin)
        self._namespaces = namespaces.of_origins(originals.values(), taken=adopted)
        self._anchors = {home: _written_anchors(texts[home].markdown) for home in self._namespaces}

    def placings(
        self,
        chosen: list[Found],
        audience: Audience,
        other_ids: Mapping[str, str],
        wanted_ids: Iterable[str],
    ) -> dict[str, Placing]:
        """By home. `other_ids` has the ids in the rule folders, each with its file.

        `wanted_ids` are those on which these rules depend. A text that has one is there for every
        audience, if only on request.
        """
        bringers: dict[str, list[Found]] = {}
        for one in chosen:
            for origin in one.origins:
                if origin in self.homes:
                    bringers.setdefault(self.homes[origin], []).append(one)
        for rule_id in wanted_ids:
            for home, namespace in self._namespaces.items():
                if rule_id.startswith(f"{namespace}:") or rule_id in self._anchors[home]:
                    bringers.setdefault(home, [])

        owners = dict(other_ids)
        for home in sorted(bringers, key=namespaces.precedence):
            for anchor in self._anchors[home]:
                owners.setdefault(anchor, home)
        by_namespace: dict[str, list[str]] = {}
        for rule_id in owners:
            by_namespace.setdefault(rule_id.partition(":")[0], []).append(rule_id)

        found = {}
        for home, files in bringers.items():
            nearby = {*by_namespace.get(self._namespaces[home], ()), *self._anchors[home]}
            taken = {rule_id: owners[rule_id] for rule_id in nearby if owners[rule_id] != home}
            found[home] = self._placing(home, files, audience, taken)
        return found

    def _placing(
        self, home: str, files: list[Found], audience: Audience, taken: dict[str, str]
    ) -> Placing:
        # What an agent file imports is read as Claude Code reads it, without its front matter.
        own = [one for one in files if self.homes.get(one.origin) == home]
        keeps_front_matter = any(not one.match.format.has_front_matter for one in own)
        keeps_comments = any(not one.match.format.drops_comments for one in files)
        imports = []
        for one in files:
            imports += [
                each.written for each in one.imports if self.homes.get(each.importer) == home
            ]
        rivals = []
        for anchor in self._anchors[home]:
            if anchor in taken and not self._are_for_other_tools(home, taken[anchor]):
                rivals.append((anchor, taken[anchor]))
        return Placing(
            namespace=self._namespaces[home],
            scopes=tuple(dict.fromkeys(one.scope for one in files)),
            folders=tuple(dict.fromkeys(one.match.folder for one in files)),
            imports=tuple(dict.fromkeys(imports)),
            has_front_matter=audience.drops_asides or not keeps_front_matter,
            drops_comments=audience.drops_asides or not keeps_comments,
            taken=tuple(sorted(taken)),
            rivals=tuple(rivals),
        )

    def _are_for_other_tools(self, home: str, file: str) -> bool:
        """Then one anchor in both is most likely one rule, written for each tool."""
        return file in self._tools and self._tools[home].isdisjoint(self._tools[file])


def _written_anchors(text: str) -> list[str]:
    if "[#" not in text or not re.search(_ANCHORED_HEADING, text):
        return []  # This spares nearly all files a second parsing.
    from cos.corpus.outline import outline

    return [section.anchor for section in outline(text).sections if section.anchor]
