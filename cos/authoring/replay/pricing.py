"""What each commit would have loaded: the closure of `always` and of its paths."""

from __future__ import annotations

import statistics
from dataclasses import dataclass
from functools import cache

from cos.authoring.replay.history import Commit
from cos.delivery.closure import reach
from cos.model import EVERY_FILE, Rule
from cos.store import matching
from cos.store.index import Index


@dataclass(frozen=True)
class Load:
    commit: Commit
    rules: frozenset[str]
    size: int


@dataclass(frozen=True)
class Cost:
    rule: Rule
    commits: int  # Those that would have loaded it.

    @property
    def total(self) -> int:
        return self.rule.size * self.commits


class Replay:
    """The prices for the index's audience."""

    def __init__(self, index: Index, commits: list[Commit]) -> None:
        index.notice([EVERY_FILE])  # A host's index does not search for new agent files by itself.
        self.rules = index.by_id()
        self._always = index.always()
        # Most commits are governed by the same few sets of rules.
        self._closure = cache(self._closure_of)
        self.always, self.always_size = self._closure(frozenset())
        governing = cache(lambda path: matching.governing(index, path))
        self.loads: list[Load] = []
        for commit in index.progress(commits, "Replaying commits"):
            seeds: set[str] = set()
            for path in commit.paths:
                seeds.update(governing(path))
            self.loads.append(Load(commit, *self._closure(frozenset(seeds))))

    def _closure_of(self, seeds: frozenset[str]) -> tuple[frozenset[str], int]:
        reached = reach(self.rules.get, [*self._always, *seeds])
        # A retired rule only leads to its replacement.
        delivered = frozenset(one for one in reached if not self.rules[one].replaced_by)
        return delivered, sum(self.rules[one].size for one in delivered)

    @property
    def median(self) -> int:
        if not self.loads:
            return 0
        return round(statistics.median(load.size for load in self.loads))

    @property
    def largest(self) -> int:
        return max((load.size for load in self.loads), default=0)

    def loads_of(self, rule_id: str) -> list[Load]:
        return [load for load in self.loads if rule_id in load.rules]

    def costs(self) -> list[Cost]:
        """The rules that cost anything, the costliest first."""
        commits: dict[str, int] = {}
        for load in self.loads:
            for rule_id in load.rules:
                commits[rule_id] = commits.get(rule_id, 0) + 1
        costs = [Cost(self.rules[rule_id], number) for rule_id, number in commits.items()]
        costs.sort(key=lambda cost: (-cost.total, cost.rule.id))
        return [cost for cost in costs if cost.total]
