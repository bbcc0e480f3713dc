"""The closure: roots, `always` rules and governing rules, and all that they reach."""

from __future__ import annotations

import json

from cos.model import Closure, Problem, Rule, Task, Via, withheld_when_unattended
from cos.store import graph
from cos.store.index import EACH, INCOMPLETE, Index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Iterable


def closure(index: Index, task: Task) -> Closure:
    """`task.roots` are ids and `task.paths` are relative to the project root."""
    seeds = [(root, Via("root")) for root in sorted(task.roots)]
    seeds += [(rule, Via("always")) for rule in index.always()]
    seeds += [(rule, Via("path")) for rule in governing(index, task.paths, task.commands)]
    walk = Walk(index, task.unattended)
    walk.follow(seeds)
    roots = _current(index, task.roots)
    first = {rule.file for rule in walk.rules if rule.id in roots}
    rules = sorted(walk.rules, key=lambda rule: (rule.file not in first, rule.file, rule.line))
    return Closure(
        tuple(roots), tuple(rules), walk.via, tuple(sorted(walk.withheld)), tuple(walk.problems())
    )


def closure_ids(index: Index, task: Task) -> list[str]:
    """The ids of `closure(index, task).rules`, in their order, fast enough for every edit check."""
    level = {*task.roots, *index.always(), *governing(index, task.paths, task.commands)}
    seen: set[str] = set()
    delivered = []
    while level:
        seen |= level
        onward = []
        for file, line, rule_id, is_delivered, leads_to in graph.edges(
            index, level, task.unattended
        ):
            if rule_id not in level:
                continue  # Of two rules with one id, the first counts.
            level.remove(rule_id)
            onward.append(leads_to)
            if is_delivered:
                delivered.append((file, line, rule_id))
        level = set(" ".join(onward).split()) - seen
    roots = _current(index, task.roots)
    first = {file for file, _, rule_id in delivered if rule_id in roots}
    delivered.sort(key=lambda place: (place[0] not in first, place))
    return [rule_id for _, _, rule_id in delivered]


def _current(index: Index, ids: Iterable[str]) -> dict[str, None]:
    """What these ids stand for today, each once and in their order."""
    replacements = index.replacements()
    return dict.fromkeys(replacements.get(rule_id, rule_id) for rule_id in ids)


def governing(index: Index, paths: Iterable[str], commands: Iterable[str] = ()) -> list[str]:
    found = {rule for path in paths for rule in index.governing(path)}
    return sorted(
        found.union(rule for command in commands for rule, _ in index.commanding(command))
    )


def reach(
    find: Callable[[str], Rule | None],
    roots: Iterable[str],
    paid: Collection[str] = (),
    room: float = float("inf"),
) -> set[str]:
    """The ids that the roots add to those in `paid`; empty as soon as that takes more than `room` bytes."""
    reached, stack = set(), list(roots)
    while stack:
        rule_id = stack.pop()
        if rule_id not in reached and rule_id not in paid and (rule := find(rule_id)):
            reached.add(rule_id)
            stack += rule.leads_to
            if (room := room - rule.size) < 0:
                return set()
    return reached


class Walk:
    """Breadth first, one query per level, so that each rule's `via` lies on a shortest chain."""

    def __init__(self, index: Index, unattended: bool = False) -> None:
        self.index, self.unattended = index, unattended
        self.rules: list[Rule] = []
        self.via: dict[str, Via] = {}
        self.withheld: list[str] = []
        self._retired: dict[str, Rule] = {}
        self._replacements: dict[str, str] = {}
        self._files: set[str] = set()
        self._missing: set[str] = set()
        self._duplicates: list[Problem] = []

    def follow(self, level: list[tuple[str, Via]]) -> None:
        while level:
            new = []
            for rule_id, via in level:
                if rule_id not in self.via:
                    self.via[rule_id] = via
                    new.append(rule_id)
            found: dict[str, Rule] = {}
            for rule in self.index.rules(new, self.unattended):
                if found.setdefault(rule.id, rule) is not rule:
                    self._duplicates.append(duplicate(rule, found[rule.id]))
            self._missing.update(rule_id for rule_id in new if rule_id not in found)
            level = [
                step for rule_id in new if rule_id in found for step in self._visit(found[rule_id])
            ]

    def _visit(self, rule: Rule) -> list[tuple[str, Via]]:
        self._files.add(rule.file)
        if rule.replaced_by:
            self._retired[rule.id] = rule
            self._replacements = self._replacements or self.index.replacements()
            if rule.replaced_by in self.via and not self.via[rule.id].source:
                self.via[rule.replaced_by] = self.via[rule.id]
            return [(rule.replaced_by, self.via[rule.id])]
        child = Via("child", rule.id)
        steps = [(one, child) for one in rule.children]
        if self.unattended and withheld_when_unattended(rule.tags):
            self.withheld.append(rule.id)
            return steps
        self.rules.append(rule)
        requires = Via("requires", rule.id)
        return steps + [(one, requires) for one in rule.requires]

    def current(self, rule_id: str) -> str:
        """What a retired id stands for today."""
        return self._replacements[rule_id] if rule_id in self._retired else rule_id

    def problems(self) -> list[Problem]:
        """The errors inside the closure."""
        ids = json.dumps([*(rule.id for rule in self.rules), *self._retired])
        files = json.dumps(list(self._files))
        of_the_file = f"code = 'bad-front-matter' OR {INCOMPLETE}"
        own = f"severity = 'error' AND file IN {EACH} AND (rule IN {EACH} OR {of_the_file})"
        found = [*self._duplicates, *self.index.problems(own, files, ids)]
        if self._missing:
            found += dangling(
                self.index,
                f"source IN {EACH} AND target IN {EACH}",
                ids,
                json.dumps([*self._missing]),
            )
        found += [
            circular(rule) for rule in self._retired.values() if self.current(rule.id) == rule.id
        ]
        return sorted(found, key=lambda problem: (problem.file, problem.line))


def duplicate(rule: Rule, first: Rule) -> Problem:
    message = f"[#{rule.id}] is also the anchor at {first.file}:{first.line}, and only that one is delivered"
    return Problem(
        "duplicate-anchor",
        "error",
        rule.file,
        rule.line,
        message,
        "give one a new id",
        rule=rule.id,
    )


def circular(rule: Rule) -> Problem:
    message = f"the replacements of [#{rule.id}] lead back to it"
    return Problem(
        "dangling-reference",
        "error",
        rule.file,
        rule.line,
        message,
        "name a live rule",
        rule=rule.id,
    )


def dangling(index: Index, where: str, *values: str) -> list[Problem]:
    from cos.delivery.roots import nearest

    hints: dict[str, list[str]] = {}
    found = []
    for file, source, target, line, column in index.rows(
        f"SELECT * FROM mentions WHERE {where}", *values
    ):
        if (
            target not in hints and len(hints) < 20
        ):  # Hints are slow to find, and nobody reads more.
            hints[target] = nearest(index, target)
        near = hints.get(target)
        remedy = (
            f"did you mean [#{near[0]}]?" if near else "add that rule, or put the id in backticks"
        )
        message = f"no rule has the anchor [#{target}]"
        found.append(
            Problem("dangling-reference", "error", file, line, message, remedy, column, source)
        )
    return found
