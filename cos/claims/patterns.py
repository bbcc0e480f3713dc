"""The globs that are claimed when an agent names a glob, a path or a rule."""

from __future__ import annotations

import os
import re

from cos.corpus import globs
from cos.delivery import roots
from cos.delivery.closure import reach
from cos.model import CosError, Rule, UsageError
from cos.store import claims
from cos.store.index import Index

_RULE_ID = r"[^/*{]+:([^/*{]+|\*)"


def patterns_of(index: Index, named: str, cwd: str) -> dict[str, list[str]]:
    """Each pattern that a glob, path or rule id stands for, with its brace-free alternatives."""
    try:
        if re.fullmatch(_RULE_ID, named):
            return {pattern: _alternatives(index, pattern) for pattern in _governed(index, named)}
        is_glob = bool(re.search(r"[*?{]", named)) and not os.path.isabs(named)
        if is_glob and index.project.relative(cwd) in (".", None):
            return {named: _alternatives(index, named)}
        paths = roots.project_paths(index, [named], cwd)
        if not paths:
            raise ValueError("it leads outside the project")
        (path,) = paths
        if is_glob or "*" in path:
            return {path: _alternatives(index, path)}
        return {path: _alternatives(index, f"/{globs.literal(path)}")}
    except ValueError as error:
        raise UsageError(f"cannot claim {named}: {error}") from None


def _alternatives(index: Index, pattern: str) -> list[str]:
    """A file's name is not also taken for a folder, which would clash with every `*.md`."""
    found = globs.alternatives(pattern)
    below_files = {f"{one}/**" for one in found if _is_file(index.project.path(one))}
    return [one for one in found if one not in below_files]


def _is_file(path: str) -> bool:
    """A path that does not exist yet is a file if it has an ending, unlike `v1.2`."""
    if os.path.exists(path):
        return not os.path.isdir(path)
    return bool(os.path.splitext(path)[1].strip(".0123456789"))


def _governed(index: Index, named: str) -> list[str]:
    def with_children_only(rule_id: str) -> Rule | None:
        for rule in index.rules([rule_id]):
            return rule.but(requires=())
        return None

    rules = reach(with_children_only, roots.resolve(index, [named]))
    patterns = [pattern for rule, pattern in claims.rule_patterns(index) if rule in rules]
    if not patterns:
        raise CosError(
            f"{named} and its children govern no paths", "give it a `Paths:` line, or claim a glob"
        )
    return patterns
