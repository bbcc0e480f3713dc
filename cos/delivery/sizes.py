"""What a rule or a rule file would load as a root, in bytes.

The answers are kept with the index until a rule changes.
"""

from __future__ import annotations

from cos.record import Record
from cos.store import graph
from cos.store.index import Index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from cos.model import Json

    Size = int | None  # None for a closure of more than MOST_RULES.

TOO_LARGE = 28_000  # Bytes. Of such a file, an agent should choose a part.
MOST_RULES = 2_000  # Counting on would take quadratic time in a corpus that is one long chain.
_MOST_HEADINGS = 60


class Heading(Record):
    id: str
    title: str
    size: Size


class FileSize(Record):
    size: Size
    headings: tuple[Heading, ...]  # Only for a file that is too large.


def shown(size: Size) -> str:
    if size is None:
        return f"over {MOST_RULES:,} rules"
    return f"{size:,}"


def of_rules(index: Index) -> dict[str, Size]:
    found: dict[str, Size] = index.derived("rule sizes", lambda: _Sizes(index).of_every_rule())
    return found


def of_files(index: Index) -> dict[str, FileSize]:
    """By path, for each file that holds a rule."""
    return _file_sizes(index.derived("file sizes", lambda: _Sizes(index).of_every_file()))


def measure_files(index: Index) -> dict[str, FileSize]:
    """As `of_files`, for a caller that is itself computing a value for the index to keep."""
    return _file_sizes(_Sizes(index).of_every_file())


def _file_sizes(kept: Json) -> dict[str, FileSize]:
    found = {}
    for path, (size, headings) in kept.items():
        found[path] = FileSize(size, tuple(Heading(*heading) for heading in headings))
    return found


class _Sizes:
    def __init__(self, index: Index) -> None:
        self._own: dict[str, int] = {}
        self._leads_to: dict[str, list[str]] = {}
        self._titles: dict[str, str] = {}
        self._places: dict[str, int] = {}
        self._children: dict[str, list[str]] = {}
        self._tops: dict[str, list[str]] = {}  # By file.
        self._beyond_counting: set[str] = set()
        for file, rule_id, title, parent, size, leads_to in graph.weighed_edges(index):
            if not parent:
                self._tops.setdefault(file, []).append(rule_id)
            if rule_id in self._own:
                continue  # Of two rules with one id, the first counts.
            self._own[rule_id] = size
            self._leads_to[rule_id] = leads_to.split()
            self._titles[rule_id] = title
            self._places[rule_id] = len(self._places)
            self._children.setdefault(parent, []).append(rule_id)

    def of_every_rule(self) -> dict[str, Size]:
        return {rule_id: self._of([rule_id]) for rule_id in self._deepest_first()}

    def of_every_file(self) -> Json:
        found = {}
        for file, tops in self._tops.items():
            size = self._of(tops)
            headings = []
            if _is_too_large(size):
                headings = self._headings(tops)
            found[file] = (size, headings)
        return found

    def _headings(self, tops: list[str]) -> list[tuple[str, str, Size]]:
        """The outermost ones, and those under each that is itself too large, in file order."""
        sizes: dict[str, Size] = {}
        level = tops
        if len(tops) == 1:
            level = self._children.get(tops[0], [])  # That heading is the file itself.
        while level:
            below = []
            for rule_id in level[: _MOST_HEADINGS - len(sizes)]:
                sizes[rule_id] = self._of([rule_id])
                if _is_too_large(sizes[rule_id]):
                    below += self._children.get(rule_id, [])
            level = [rule_id for rule_id in below if rule_id not in sizes]
        in_order = sorted(sizes, key=self._places.__getitem__)
        return [(rule_id, self._titles[rule_id], sizes[rule_id]) for rule_id in in_order]

    def _deepest_first(self) -> list[str]:
        """Each rule after those that it leads to, so it learns at once if it is beyond counting."""
        ordered = []
        unseen = set(self._own)
        stack = [(rule_id, False) for rule_id in self._own]
        while stack:
            rule_id, is_finished = stack.pop()
            if is_finished:
                ordered.append(rule_id)
            elif rule_id in unseen:
                unseen.remove(rule_id)
                stack.append((rule_id, True))
                stack += [(onward, False) for onward in self._leads_to[rule_id]]
        return ordered

    def _of(self, roots: list[str]) -> Size:
        reached: set[str] = set()
        level = set(roots)
        while level:
            reached |= level
            if len(reached) > MOST_RULES or not level.isdisjoint(self._beyond_counting):
                if len(roots) == 1:
                    self._beyond_counting.add(roots[0])
                return None
            level = self._next_to(level) - reached
        return sum(self._own.get(rule_id, 0) for rule_id in reached)

    def _next_to(self, ids: Iterable[str]) -> set[str]:
        found: set[str] = set()
        for rule_id in ids:
            found.update(self._leads_to.get(rule_id, ()))
        return found


def _is_too_large(size: Size) -> bool:
    return size is None or size > TOO_LARGE
