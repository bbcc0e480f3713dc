"""The conflicts that a merge leaves in a file, in git's `merge`, `diff3` and `zdiff3` styles."""

from __future__ import annotations

import re

from cos.files import Unreadable, plain
from cos.model import Problem
from cos.project import Project, git
from cos.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

# The attribute `conflict-marker-size` can make the markers longer than the usual seven.
_OPENING = r"(<{7,})(?:\s|$)"
_LEFT_OVER = r"(?:<{7}|\|{7}|>{7}) \S"
_MARKERS = ("<" * 7, "|" * 7, ">" * 7)


class Conflict(Record):
    """Lines count from 0. A marker that is left over alone is a conflict with empty sides."""

    lines: range  # With the markers.
    ours: range
    theirs: range


class Conflicted(Unreadable):
    def __init__(self, name: str, conflict: Conflict) -> None:
        super().__init__(
            name,
            "a merge conflict is not resolved here",
            "keep what should stay of each side, and remove the markers",
            conflict.lines.start + 1,
        )

    @property
    def problem(self) -> Problem:
        return super().problem.but(code="merge-conflict")


def find(text: str) -> list[Conflict]:
    if not any(marker in text for marker in _MARKERS):
        return []
    lines = text.split("\n")
    found = []
    number = 0
    while number < len(lines):
        conflict = _starting_at(lines, number)
        if conflict is None:
            number += 1
        else:
            found.append(conflict)
            number = conflict.lines.stop
    return found


def _starting_at(lines: list[str], start: int) -> Conflict | None:
    opening = re.match(_OPENING, lines[start])
    if opening:
        size = len(opening[1])
        markers: dict[str, int] = {}
        for number in range(start + 1, len(lines)):
            word = lines[number].partition(" ")[0]
            if word == "<" * size:
                break
            if word == ">" * size:
                middle = markers.get("=", number)
                ours = range(start + 1, markers.get("|", middle))
                return Conflict(range(start, number + 1), ours, range(middle + 1, number))
            if word in ("|" * size, "=" * size):
                markers.setdefault(word[0], number)
    if re.match(_LEFT_OVER, lines[start]):
        return Conflict(range(start, start + 1), range(0), range(0))
    return None


def in_markdown(text: str, merging: Callable[[], Sequence[str]] = tuple) -> list[Conflict]:
    """Without the examples, which lie whole inside one code fence.

    A merge can also leave a conflict inside a fence. `merging` gives the versions of the file
    that git is merging, if any: an example was in one of them before.
    """
    found = find(text)
    if not found:
        return []
    from cos.corpus.grammar import span
    from cos.corpus.outline import outline

    document = outline(text).document
    fences = [span(token) for token in document.tokens if token.type == "fence"]
    versions = merging()

    def is_example(conflict: Conflict) -> bool:
        first = conflict.lines.start
        end = conflict.lines.stop
        if not any(start < first and end <= stop for start, stop in fences):
            return False
        written = "\n".join(document.lines[first:end])
        return not versions or any(written in version for version in versions)

    return [conflict for conflict in found if not is_example(conflict)]


def being_merged(project: Project, file: str) -> list[str]:
    """Our version of a file and theirs, while git counts it as unmerged."""
    if not project.git_top:
        return []
    versions = [git(project.root, "show", f":{stage}:./{file}", check=False) for stage in (2, 3)]
    return [plain(version) for version in versions if version]


def sides(text: str, conflicts: list[Conflict]) -> tuple[str, str]:
    """The file as each side has it. The other lines are blanked, so line numbers stay."""
    ours = text.split("\n")
    theirs = text.split("\n")
    for conflict in conflicts:
        for number in conflict.lines:
            if number not in conflict.ours:
                ours[number] = ""
            if number not in conflict.theirs:
                theirs[number] = ""
    return "\n".join(ours), "\n".join(theirs)


def refuse(name: str, found: list[Conflict]) -> None:
    """For a file that is of no use until its conflicts are resolved."""
    if found:
        raise Conflicted(name, found[0])
