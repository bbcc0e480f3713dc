"""Missing edges: roots that come with another far more often than they come otherwise."""

from __future__ import annotations

import os
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import combinations
from typing import Any

from cos.corpus.outline import outline
from cos.delivery.closure import reach
from cos.files import read_text
from cos.insight.history import DECLARED, Session
from cos.insight.suggestions import chance
from cos.model import Rule
from cos.routing.ranking import Catalogue
from cos.store.index import Index

Edge = tuple[str, str]
Roots = dict[str, str]  # A task's roots in the order in which they came, with their load's kind.

_LEAST_TOGETHER = 5
_OFTEN = 0.4  # As a share of the tasks that chose the edge's source.
_MOST_ROOTS = 8  # A task with more says little about any two of them.
_CLEAR_ORDER = 0.75
_EXPLAINED = 0.7


class _Choices:
    """How often the tasks chose each root, and each pair of roots."""

    def __init__(self, sessions: list[Session]) -> None:
        self.tasks = list(_tasks(sessions))
        self.chosen: Counter[str] = Counter()
        self.in_order: Counter[Edge] = Counter()
        self.late: Counter[Edge] = Counter()
        for roots in self.tasks:
            for root in roots:
                self.chosen[root] += 1
            for first, second in combinations(roots, 2):
                self.in_order[first, second] += 1
                if roots[second] == "late":
                    self.late[first, second] += 1

    def pairs(self) -> list[tuple[frozenset[str], int]]:
        """In either order, and the most frequent first."""
        pairs: Counter[frozenset[str]] = Counter()
        for edge, number in self.in_order.items():
            pairs[frozenset(edge)] += number
        return pairs.most_common()

    def stands_out(self, source: str, target: str, together: int) -> bool:
        with_source = self.chosen[source]
        # The two constants keep the rate sensible when few tasks lack the source.
        otherwise = (self.chosen[target] - together + 0.5) / (len(self.tasks) - with_source + 5)
        if together < max(_OFTEN, 2 * otherwise) * with_source:
            return False
        apart = with_source - together
        return chance.is_too_few(apart, with_source, 1 - otherwise, len(self.chosen) ** 2)

    def direction(self, edges: list[Edge], together: int) -> Edge:
        """The source is the root that mostly came first, or else the rarer one."""

        def rank(edge: Edge) -> tuple[bool, int]:
            source, _ = edge
            return self.in_order[edge] >= _CLEAR_ORDER * together, -self.chosen[source]

        return max(edges, key=rank)


def find(rules: Catalogue, sessions: list[Session]) -> list[dict[str, Any]]:
    choices = _Choices(sessions)
    always = reach(rules.__getitem__, rules.index.always())
    neighbours: dict[str, set[str]] = defaultdict(set)  # By the edges suggested so far.
    found = []
    for pair, together in choices.pairs():
        if together < _LEAST_TOGETHER:
            break
        one, other = sorted(pair)
        edges = []
        for source, target in ((one, other), (other, one)):
            if target not in always and choices.stands_out(source, target, together):
                edges.append((source, target))
        if not edges or _connected_or_gone(rules, one, other):
            continue
        thirds = neighbours[one] & neighbours[other]
        if any(_explains(third, pair, together, choices.tasks) for third in thirds):
            continue
        source, target = choices.direction(edges, together)
        rule = rules[source]
        if rule is None:
            continue
        neighbours[source].add(target)
        neighbours[target].add(source)
        line = _last_line(rules.index, rule)
        sentence = f"Also follow [#{target}]."
        found.append(
            {
                "from": source,
                "to": target,
                "together": together,
                "of": choices.chosen[source],
                "late": choices.late[source, target],
                "file": rule.file,
                "line": line,
                "edit": f"Below {rule.file}:{line}, add an empty line and then: {sentence}",
            }
        )
    return found


def _last_line(index: Index, rule: Rule) -> int:
    """Of the text under its heading. In the heading itself, a second `[#id]` is an error."""
    parsed = outline(read_text(os.path.join(index.project.root, rule.file), rule.file))
    end = next(section.end for section in parsed.sections if section.end >= rule.line)
    while end > rule.line and not parsed.document.lines[end - 1].strip():
        end -= 1
    return end


def _tasks(sessions: list[Session]) -> Iterator[Roots]:
    """A task is the loads of one session for one target, or else for one prompt.

    Routed roots are not an agent's choice.
    """
    for session in sessions:
        tasks: dict[tuple[int, str], Roots] = defaultdict(dict)
        prompts = 0
        for load in session.loads:
            if load.kind == "prompt":
                prompts += 1
            elif load.kind in DECLARED and not load.routed:
                for root in load.roots:
                    tasks[prompts, load.target].setdefault(root, load.kind)
        for roots in tasks.values():
            if len(roots) <= _MOST_ROOTS:
                yield roots


def _connected_or_gone(rules: Catalogue, one: str, other: str) -> bool:
    below_one = reach(rules.__getitem__, [one])
    below_other = reach(rules.__getitem__, [other])
    if not below_one or not below_other:
        return True
    return other in below_one or one in below_other


def _explains(third: str, pair: frozenset[str], together: int, tasks: list[Roots]) -> bool:
    """Two rules that meet only because each goes with a third need no edge of their own."""
    all_three = pair | {third}
    with_third = sum(all_three <= roots.keys() for roots in tasks)
    return with_third >= _EXPLAINED * together
