"""`cos check`: every fault in the corpus, each check a small function in one table."""

from __future__ import annotations

from cos.model import Problem, Rule
from cos.preflight.closure import circular, dangling, duplicate
from cos.store.index import Index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator


def file_faults(index: Index) -> Iterator[Problem]:
    yield from index.problems()
    yield from (Problem(**fields) for fields in index.note("walk") or ())


def duplicate_anchors(index: Index) -> Iterator[Problem]:
    first: dict[str, Rule] = {}
    for rule in index.select("id IN (SELECT id FROM rules GROUP BY id HAVING count(*) > 1)", text=False):
        if first.setdefault(rule.id, rule) is not rule:
            yield duplicate(rule, first[rule.id])


def dangling_references(index: Index) -> Iterator[Problem]:
    yield from dangling(index, "target NOT IN (SELECT id FROM rules)")
    retired = {rule.id: rule for rule in index.select("replaced_by != ''", text=False)}
    for rule in retired.values():
        seen, step = set(), rule.replaced_by
        while step in retired and step not in seen:
            seen.add(step)
            step = retired[step].replaced_by
        if rule.id in seen:
            yield circular(rule)


ERRORS = (file_faults, duplicate_anchors, dangling_references)


def has_errors(index: Index) -> bool:
    return any(problem.severity == "error" for check in ERRORS for problem in check(index))


def problems(index: Index) -> list[Problem]:
    found = [problem for check in ERRORS for problem in check(index)]
    return sorted(found, key=lambda problem: (problem.file, problem.line, problem.column))
