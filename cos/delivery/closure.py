"""The closure: roots, `always` rules and governing rules, and all that they reach."""

from __future__ import annotations

from cos.model import Closure, Problem, Rule, Task, Via, withheld_when_unattended
from cos.store import graph, matching
from cos.store.index import Index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Iterable

    from cos.store.lookup import Mention

_MOST_HINTS = 20  # Hints are slow to find, and nobody reads more.


def closure(index: Index, task: Task) -> Closure:
    """`task.roots` are ids and `task.paths` are relative to the project root."""
    seeds = [(root, Via("root")) for root in sorted(task.roots)]
    for rule_id in index.always():
        seeds.append((rule_id, Via("always")))
    for rule_id in governing(index, task.paths, task.commands):
        seeds.append((rule_id, Via("path")))
    walk = Walk(index, task.unattended)
    walk.follow(seeds)
    roots = _current(index, task.roots)
    # The files of the roots come first.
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
        edges = graph.edges(index, level, task.unattended)
        for file, line, rule_id, is_delivered, leads_to in edges:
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


def size_of_roots(index: Index, task: Task) -> int:
    """The bytes that a task's roots add to the rules that would come anyway."""
    if not task.roots:
        return 0
    anyway = set(closure_ids(index, task.but(roots=())))
    walk = Walk(index, task.unattended)
    walk.follow([(root, Via("root")) for root in task.roots])
    return sum(rule.size for rule in walk.rules if rule.id not in anyway)


def _current(index: Index, ids: Iterable[str]) -> dict[str, None]:
    """What these ids stand for today, each once and in their order."""
    replacements = index.replacements()
    return dict.fromkeys(replacements.get(rule_id, rule_id) for rule_id in ids)


def governing(index: Index, paths: Iterable[str], commands: Iterable[str] = ()) -> list[str]:
    found: set[str] = set()
    for path in paths:
        found.update(matching.governing(index, path))
    for command in commands:
        found.update(rule for rule, _ in matching.commanding(index, command))
    return sorted(found)


def reach(
    find: Callable[[str], Rule | None],
    roots: Iterable[str],
    paid: Collection[str] = (),
    room: float = float("inf"),
) -> set[str]:
    """The ids that the roots add to those in `paid`; none if they take more than `room` bytes."""
    reached = set()
    stack = list(roots)
    while stack:
        rule_id = stack.pop()
        if rule_id in reached or rule_id in paid:
            continue
        rule = find(rule_id)
        if rule is None:
            continue
        reached.add(rule_id)
        stack += rule.leads_to
        room -= rule.size
        if room < 0:
            return set()
    return reached


class Walk:
    """Breadth first, one query per level, so that each rule's `via` lies on a shortest chain."""

    def __init__(self, index: Index, unattended: bool = False) -> None:
        self.index = index
        self.unattended = unattended
        self.rules: list[Rule] = []
        self.via: dict[str, Via] = {}
        self.withheld: list[str] = []
        self._retired: list[Rule] = []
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
            found = self._first_definitions(new)
            level = []
            for rule_id in new:
                if rule_id in found:
                    level += self._visit(found[rule_id])
                else:
                    self._missing.add(rule_id)

    def _first_definitions(self, ids: list[str]) -> dict[str, Rule]:
        found: dict[str, Rule] = {}
        for rule in self.index.rules(ids, self.unattended):
            if rule.id in found:
                self._duplicates.append(duplicate(rule, found[rule.id]))
            else:
                found[rule.id] = rule
        return found

    def _visit(self, rule: Rule) -> list[tuple[str, Via]]:
        """Take a rule in, and return where it leads. `graph.edges` says the same in SQL."""
        self._files.add(rule.file)
        if rule.replaced_by:
            self._retired.append(rule)
            via = self.via[rule.id]
            # The replacement of a seed is a seed, even if another rule has led to it before.
            if rule.replaced_by in self.via and not via.source:
                self.via[rule.replaced_by] = via
            return [(rule.replaced_by, via)]
        as_child = Via("child", rule.id)
        steps = [(child, as_child) for child in rule.children]
        if self.unattended and withheld_when_unattended(rule.tags):
            self.withheld.append(rule.id)
            return steps
        self.rules.append(rule)
        as_required = Via("requires", rule.id)
        return steps + [(target, as_required) for target in rule.requires]

    def problems(self) -> list[Problem]:
        """The errors inside the closure."""
        from cos.store import lookup

        ids = [rule.id for rule in self.rules + self._retired]
        found = self._duplicates + lookup.errors_touching(self.index, self._files, ids)
        if self._missing:
            found += dangling(self.index, lookup.mentions(self.index, ids, self._missing))
        if self._retired:
            replacements = self.index.replacements()
            for rule in self._retired:
                if replacements[rule.id] == rule.id:
                    found.append(circular(rule))
        return sorted(found, key=lambda problem: (problem.file, problem.line))


def duplicate(rule: Rule, first: Rule) -> Problem:
    place = f"{first.file}:{first.line}"
    message = f"[#{rule.id}] is also the anchor at {place}, and only that one is delivered"
    return _error(rule, "duplicate-anchor", message, "give one a new id")


def circular(rule: Rule) -> Problem:
    message = f"the replacements of [#{rule.id}] lead back to it"
    return _error(rule, "dangling-reference", message, "name a live rule")


def _error(rule: Rule, code: str, message: str, remedy: str) -> Problem:
    return Problem(code, "error", rule.file, rule.line, message, remedy, rule=rule.id)


def dangling(index: Index, mentions: Iterable[Mention]) -> list[Problem]:
    """An error for each of these mentions of an id that no rule has."""
    from cos.delivery.roots import nearest

    hints: dict[str, list[str]] = {}
    found = []
    for file, source, target, line, column in mentions:
        if target not in hints and len(hints) < _MOST_HINTS:
            hints[target] = nearest(index, target)
        remedy = "add that rule, or put the id in backticks"
        if hints.get(target):
            remedy = f"did you mean [#{hints[target][0]}]?"
        message = f"no rule has the anchor [#{target}]"
        found.append(
            Problem("dangling-reference", "error", file, line, message, remedy, column, source)
        )
    return found
