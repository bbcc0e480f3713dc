"""Which checks cover a path."""

from __future__ import annotations

from cos.corpus.agent_files import places
from cos.corpus.demands import Check
from cos.project import folded, within
from cos.store import checks as queries
from cos.store import matching
from cos.store.index import Index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    Globs = tuple[tuple[str, str, str, str], ...]


class Scopes:
    """Some checks, sorted by the folders in which their globs start."""

    def __init__(self, index: Index, checks: Iterable[Check]) -> None:
        self.index = index
        self.checks = list(checks)
        self._by_folder: dict[str, dict[Globs, list[Check]]] = {}
        self._known: dict[str, list[Check]] = {}
        for check in self.checks:
            for folder in {folded(folder) for folder, *_ in check.globs} or {""}:
                self._by_folder.setdefault(folder, {}).setdefault(check.globs, []).append(check)

    def covering(self, path: str) -> list[Check]:
        """Those that judge a change to this file."""
        return [check for check in self.reaching(path) if check.covers_files]

    def reaching(self, path: str) -> list[Check]:
        """Those too that judge only commands, but for which an edit of this file counts."""
        if path not in self._known:
            nearby: dict[Globs, list[Check]] = {}
            for folder in places.folders_above(folded(path)):
                nearby.update(self._by_folder.get(folder, {}))
            found = []
            for globs, checks in nearby.items():
                matches = (matching.glob_matches(self.index, path, *glob) for glob in globs)
                if not globs or any(matches):
                    found += checks
            self._known[path] = [] if found and is_rule_text(self.index, path) else found
        return self._known[path]


def is_rule_text(index: Index, path: str) -> bool:
    """No check covers it, or a rule could not even name what it forbids."""
    if places.holds_rules(path):
        return True
    if not path.lower().endswith((".md", ".mdc", ".mdx", ".markdown", ".lock")):
        return False
    if any(within(path, folder) for folder in index.rule_folders):
        return True
    return queries.is_rule_text(index, path)
