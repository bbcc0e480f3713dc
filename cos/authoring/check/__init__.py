"""`cos check`: every fault in the corpus, each check a small function in a table."""

from __future__ import annotations

from cos.authoring.check import context, errors, surroundings
from cos.authoring.inventory import Inventory
from cos.files import Unreadable
from cos.model import Problem
from cos.store.index import Index

# These look at more than the rule files, so their results are never kept.
_EACH_TIME = (
    errors.removed_anchors,
    surroundings.changed_sources,
    surroundings.dead_links,
    surroundings.unread_rules,
)
# These too, and they share one listing of the project's files.
_OF_THE_FILES = (surroundings.unmatched_globs, surroundings.missing_files, context.context_files)


def _of_the_corpus(index: Index) -> list[Problem]:
    from cos.authoring.check import duplicates, structure

    checks = (
        *errors.OF_THE_CORPUS,
        duplicates.duplicate_authorities,
        structure.weak_dependencies,
        structure.oversized_closures,
        structure.axis_names,
    )
    return [problem for check in checks for problem in check(index)]


def problems(index: Index) -> list[Problem]:
    kept = index.derived(
        "problems", lambda: [problem.fields() for problem in _of_the_corpus(index)]
    )
    found = [Problem(**fields) for fields in kept]
    inventory = Inventory(index.project)
    checks = [check(index) for check in _EACH_TIME]
    checks += [check(index, inventory) for check in _OF_THE_FILES]
    for results in checks:
        try:
            found += results
        except Unreadable as error:
            if error.problem not in found:
                found.append(error.problem)
    found = [
        one
        for one in found
        if one.severity == "error" or one.code not in index.settings.check_ignore
    ]
    return sorted(found, key=lambda problem: (problem.file, problem.line, problem.column))


def has_errors(index: Index) -> bool:
    return any(
        problem.severity == "error" for check in errors.OF_THE_CORPUS for problem in check(index)
    )
