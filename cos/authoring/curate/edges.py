"""Links and "read X first" that could be dependencies, and guides that are not in the corpus."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from textwrap import shorten

import networkx as nx

from cos.authoring import graph
from cos.authoring.adopt import fragments, pointers
from cos.authoring.curate.suggestion import Suggestion
from cos.authoring.move import pointer
from cos.authoring.replay.pricing import Replay
from cos.corpus.agent_files import formats
from cos.corpus.grammar import Document
from cos.model import Rule, count
from cos.store.index import Index

_MOST = 4
_DEMAND = re.compile(r"(?i)\b(read|follow|consult)\b|\b(see|check)\b.*\b(first|before)\b")
_FRAGMENT_LINK = re.compile(r"\]\(([^()#\s]*)#([^()\s]+)\)")
_LONGEST_QUOTE = 140


@dataclass(frozen=True)
class Mention:
    rule: Rule
    line: str
    file: str
    fragment: str = ""

    @property
    def is_a_demand(self) -> bool:
        return _DEMAND.search(self.line) is not None

    @property
    def quote(self) -> str:
        return f'It says "{shorten(self.line, _LONGEST_QUOTE, placeholder=" …")}"'


class Edges:
    def __init__(self, index: Index, replay: Replay, rules: list[Rule]) -> None:
        self._index = index
        self._replay = replay
        self._rules = rules
        self._graph = graph.graph_of(index)
        self._automatic = graph.reachable(self._graph, graph.scopes_of(index))
        self._by_file: dict[str, list[Rule]] = {}
        for rule in rules:
            self._by_file.setdefault(rule.file, []).append(rule)

    def suggestions(self) -> list[Suggestion]:
        """Demands before mere links, and among them those of the rules that load most."""
        mentions = [mention for rule in self._rules for mention in self._mentions(rule)]
        loads = {cost.rule.id: cost.commits for cost in self._replay.costs()}
        mentions.sort(key=lambda one: (not one.is_a_demand, -loads.get(one.rule.id, 0)))
        found: dict[tuple[str, str], Suggestion] = {}
        for mention in mentions:
            if len(found) == _MOST:
                break
            if mention.file in self._by_file:
                suggestion = self._dependency(mention)
            else:
                suggestion = self._guide(mention)
            if suggestion:
                found.setdefault((mention.file, mention.fragment), suggestion)
        return list(found.values())

    def _mentions(self, rule: Rule) -> Iterator[Mention]:
        if rule.source == "personal" or not re.search(r"\.md|\]\(#", rule.text):
            return
        for token in Document(rule.text).tokens:
            if token.type != "inline" or pointer.LINE.fullmatch(token.content):
                continue
            for sentence in re.split(r"(?<=[.!?])\s+(?=[A-Z])", token.content):
                for path, fragment in _FRAGMENT_LINK.findall(sentence):
                    if file := self._file(rule, path or os.path.basename(rule.file)):
                        yield Mention(rule, sentence, file, fragment.lower())
                for path in re.findall(r"[\w./-]+\.md[xc]?(?![\w#])", sentence):
                    if file := self._file(rule, path):
                        yield Mention(rule, sentence, file)

    def _file(self, rule: Rule, written: str) -> str | None:
        project = self._index.project
        for folder in (os.path.dirname(rule.file), ""):
            path = project.path(pointers.joined(folder, written.lstrip("/")))
            if os.path.isfile(path):
                return project.relative(path)
        return None

    def _targets(self, mention: Mention) -> list[str]:
        rules = self._by_file[mention.file]
        if not mention.fragment:
            return [rule.id for rule in rules if not rule.parent]
        if mention.fragment in self._graph:
            return [mention.fragment]
        for rule in rules:
            names = fragments.renamed(f"# {rule.title} [#{rule.id}]")
            if mention.fragment in (*names, *names.values()):
                return [rule.id]
        return []

    def _dependency(self, mention: Mention) -> Suggestion | None:
        rule = mention.rule
        targets = []
        for target in self._targets(mention):
            if not (target in self._replay.always or nx.has_path(self._graph, rule.id, target)):
                targets.append(target)
        if not targets or _come_together(rule.file, mention.file):
            return None
        # A mere link to a rule that has a scope of its own says only where to read on.
        if not mention.is_a_demand and self._automatic.issuperset(targets):
            return None
        needed = graph.reachable(self._graph, targets)
        loads = self._replay.loads_of(rule.id)
        added = 0
        for load in loads:
            added += sum(self._replay.rules[one].size for one in needed - load.rules)
        if loads and not added:
            return None  # They have always come together.
        why = f"{mention.quote}, but a link loads nothing."
        anchors = " ".join(f"[#{target}]" for target in targets)
        edit = f"Add {anchors} to that sentence."
        return Suggestion("edge", rule, why, -added // len(self._replay.loads), edit=edit)

    def _guide(self, mention: Mention) -> Suggestion | None:
        # Another tool's file is in the corpus, though not for this audience.
        if not mention.is_a_demand or formats.recognise(mention.file):
            return None
        if not mention.file.lower().endswith((".md", ".mdx")):
            return None
        path = self._index.project.path(mention.file)
        size = os.path.getsize(path)
        loads = len(self._replay.loads_of(mention.rule.id))
        why = (
            f"{mention.quote}, but {mention.file} is not in the corpus, so nothing proves that it "
            f"was read. As a dependency it adds {size:,} bytes to {count(loads, 'commit')}."
        )
        command = shlex.join(["cos", "adopt", os.path.join(".", os.path.relpath(path))])
        edit = (
            "Then add the [#id] of the new file's first heading to that sentence. "
            "If the guide is only for some files, give that heading a `Paths:` line instead."
        )
        saving = -size * loads // len(self._replay.loads)
        return Suggestion("edge", mention.rule, why, saving, command, edit)


def _come_together(file: str, target: str) -> bool:
    """A folder's agent file comes with that folder. A mention from above it only says so."""
    own = formats.recognise(file)
    other = formats.recognise(target)
    if own is None or other is None or other.own_name:
        return False
    return other.folder.startswith(own.folder) or own.folder.startswith(other.folder)
