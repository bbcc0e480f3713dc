"""`cos check`: every fault in the corpus, each check a small function in a table."""

from __future__ import annotations

from cos.authoring.check import agent_files, context, errors, surroundings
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
_OF_THE_FILES = (
    surroundings.unmatched_globs,
    surroundings.unmet_requirements,
    surroundings.missing_files,
    agent_files.stale_paths,
    agent_files.stale_globs,
    context.context_files,
)


def problems(index: Index) -> list[Problem]:
    """All errors, and the warnings that cos.toml does not silence, in the order of their places."""
    kept = index.derived("problems", lambda: _of_the_corpus(index))
    found = [Problem(**fields) for fields in kept]
    inventory = Inventory(index.project)
    # Each check is a generator, so it runs only inside the `try` below.
    checks = [check(index) for check in _EACH_TIME]
    checks += [check(index, inventory) for check in _OF_THE_FILES]
    for results in checks:
        try:
            found += results
        except Unreadable as error:
            if error.problem not in found:  # Several checks read the same lock file.
                found.append(error.problem)
    shown = []
    for problem in found:
        if problem.severity == "error" or problem.code not in index.settings.check_ignore:
            shown.append(problem)
    return sorted(shown, key=lambda problem: (problem.file, problem.line, problem.column))


def has_errors(index: Index) -> bool:
    """Whether the rule files themselves hold an error. This is cheap enough for a hook."""
    for check in errors.OF_THE_CORPUS:
        for problem in check(index):
            if problem.severity == "error":
                return True
    return False


def _of_the_corpus(index: Index) -> list[dict[str, object]]:
    """What follows from the rules and cos.toml alone, as JSON for the index to keep."""
    # Imported here, so that a check of an unchanged corpus does not pay for them.
    from cos.authoring.check import duplicates, structure

    checks = (
        *errors.OF_THE_CORPUS,
        duplicates.duplicate_authorities,
        structure.weak_dependencies,
        structure.oversized_closures,
        structure.axis_names,
    )
    found = []
    for check in checks:
        found += [problem.fields() for problem in check(index)]
    return found
