"""Warnings about the paths in agent files.

Such a file names examples, generated files and files of other projects, and starts a path at the
root or at any folder above itself. So it is no fault that a path leads nowhere, without evidence.
"""

from __future__ import annotations

import os

from cos.authoring.check import gone, surroundings
from cos.authoring.inventory import Inventory
from cos.corpus.agent_files.places import folders_above
from cos.files import read_text
from cos.model import Problem, some
from cos.project import Project
from cos.record import Record
from cos.store import authoring as queries
from cos.store.index import Index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

# The words with which a sentence says that the file need not be there.
_HEDGE = r"""(?ix) \b (?: e\.g | examples? | for\ instance | such\ as | if\ (?:it\ )?exists?
    | if\ present | optional(?:ly)? | creates? | recreate | generates | writes
    | (?:was|were|been|is|are)\ (?:removed|deleted|renamed|moved|replaced|gone|generated)
    | former(?:ly)? | previously | no\ longer | used\ to\ (?:be|live) ) \b"""
_MOST_STARTS = 3  # A name that more folders have, such as src, points to none of them.
_WORDING = {
    "dead-link": ("a link leads to no file", "write the path as it is now"),
    "missing-file": ("no such file", "name the file as it is now"),
}


class _Mention(Record):
    code: str  # Of the warning that it would get.
    file: str
    line: int
    column: int
    written: str

    @property
    def is_a_link_to_a_file(self) -> bool:
        """And not to a page of a web site, a placeholder or the stock path/to/file.md."""
        _, suffix = os.path.splitext(self.written)
        is_placeholder = "path/" in self.written or any(sign in self.written for sign in "*<{$")
        return self.code == "dead-link" and bool(suffix) and not is_placeholder

    @property
    def readings(self) -> list[str]:
        """What it may mean, as paths from the root."""
        found = []
        for folder in folders_above(self.file):
            path = os.path.normpath(folder + self.written.lstrip("/"))
            if not path.startswith("..") and path.isprintable():
                found.append(path)
        return found


def stale_paths(index: Index, inventory: Inventory) -> Iterator[Problem]:
    if not index.has_agent_files:
        return
    project = index.project
    absent = _absent(index)
    tracked = gone.once_tracked(index, {path for paths in absent.values() for path in paths})
    suspects = {}
    for mention, readings in absent.items():
        meant = _meant(project, inventory, mention, tracked.intersection(readings))
        if meant and not inventory.ending_in(mention.written):
            suspects[mention] = meant
    elsewhere = gone.perhaps_elsewhere(project, set().union(*suspects.values()))

    faulty: dict[tuple[str, str], list[_Mention]] = {}
    for mention, meant in suspects.items():
        if meant.isdisjoint(elsewhere):
            faulty.setdefault((mention.code, mention.file), []).append(mention)
    for (code, file), mentions in faulty.items():
        fact, remedy = _WORDING[code]
        message = f"{fact}: {some(dict.fromkeys(one.written for one in mentions))}"
        first = mentions[0]
        yield Problem(code, "warning", file, first.line, message, remedy, first.column)


def _absent(index: Index) -> dict[_Mention, list[str]]:
    """The mentions that lead to no file, each with all that it may mean."""

    def is_absent(readings: list[str]) -> bool:
        return not any(os.path.lexists(index.project.path(path)) for path in readings)

    kept = index.derived("paths in agent files", lambda: _mentions(index))
    mentions = [_Mention(*fields) for fields in kept]
    mentions = [mention for mention in mentions if is_absent(mention.readings)]
    if not mentions:
        return {}
    parents: dict[str, list[str]] = {}  # By a folder's own name.
    for folder in queries.searched_folders(index):
        parent, name = os.path.split(folder.rstrip("/"))
        parents.setdefault(name, []).append(parent)
    found = {}
    for mention in mentions:
        readings = mention.readings
        # People often leave out the first folders.
        starts = parents.get(mention.written.partition("/")[0], [])
        if len(starts) <= _MOST_STARTS:
            readings += [os.path.normpath(os.path.join(one, mention.written)) for one in starts]
        if is_absent(readings):
            found[mention] = [path for path in readings if not path.startswith("..")]
    return found


def _meant(
    project: Project, inventory: Inventory, mention: _Mention, tracked: set[str]
) -> set[str]:
    """The paths for which there is evidence that the writer meant a real file."""
    if tracked:
        return tracked
    if mention.is_a_link_to_a_file:
        return set(mention.readings)  # A link claims that its file exists.
    return {path for path in mention.readings if _lies_deeper(project, inventory, path)}


def _lies_deeper(project: Project, inventory: Inventory, path: str) -> bool:
    """Whether the project's only file of that name is further down in the path's folder."""
    folder, name = os.path.split(path)
    if not os.path.isdir(project.path(folder)):
        return False
    namesakes = inventory.ending_in(name)
    return len(namesakes) == 1 and namesakes[0].startswith(f"{folder}/")


def _mentions(index: Index) -> list[tuple[str, str, int, int, str]]:
    """The fields of each `_Mention` that is not hedged, in the order of their places."""
    from functools import cache

    @cache
    def lines_of(file: str) -> list[str]:
        return read_text(index.project.path(file), file).split("\n")

    found = []
    for file, line, column, path, _ in queries.links(index, "agent-file"):
        found.append(("dead-link", file, line, column, path))
    linked = {(file, line, os.path.basename(path)) for _, file, line, _, path in found}
    named = surroundings.named_files(index, "agent-file")
    moved = surroundings.linked_from_agent_files(index)
    named += [pair for pair in surroundings.named_files(index, "rule-folder") if pair[0] in moved]
    for file, name in named:
        for number, text in enumerate(lines_of(file), 1):
            at = max(text.find(f"`{name}"), text.find(f"`./{name}"))
            # The words of a link often repeat its path, and one warning is enough.
            if at >= 0 and (file, number, os.path.basename(name)) not in linked:
                found.append(("missing-file", file, number, at + 2, name))
    plain = []
    for code, file, line, column, path in sorted(found):
        if not _is_hedged(lines_of(file)[:line][-1], column):
            plain.append((code, file, line, column, path))
    return plain


def _is_hedged(line: str, column: int) -> bool:
    import re

    # Only the sentence around the path counts, without its code and its links' targets.
    sentence_end = r"(?<!e\.g)[.!?]\s+(?=[A-Z])"
    sentence = re.split(sentence_end, line[:column])[-1] + re.split(sentence_end, line[column:])[0]
    words = re.sub(r"`[^`]*`|\]\([^)]*\)", " ", sentence)
    return re.search(_HEDGE, words) is not None


def stale_globs(index: Index, inventory: Inventory) -> Iterator[Problem]:
    """People list globs for files that may come. It counts if all fail, or if a folder has gone."""
    if not index.has_agent_files:
        return
    project = index.project
    rows = queries.written_globs(index, "agent-file")
    unmatched = surroundings.without_a_match(rows, inventory)
    working = {(file, line) for file, line, *_ in set(rows) - set(unmatched)}
    absent = {row[3] for row in unmatched if not os.path.lexists(project.path(row[3]))}
    tracked = gone.once_tracked(index, absent)
    samples = {}  # For each glob with evidence against it, a path that it might match.
    for row in unmatched:
        file, line, _, folder, suffix, *_ = row
        if (file, line) not in working or folder in tracked:
            samples[row] = f"{folder}x{suffix}"
    elsewhere = gone.perhaps_elsewhere(project, set(samples.values()))
    faulty = [row for row, sample in samples.items() if sample not in elsewhere]
    yield from surroundings.glob_warnings(faulty)


def not_read(index: Index) -> list[str]:
    """What cos has found and left, in a line for each reason. None of it is a fault."""
    skipped = (index.note("agent files") or {}).get("skipped", {})
    faulty = index.unread_files()
    by_reason: dict[str, list[str]] = {}
    for name, why in skipped.items():
        if name not in faulty:
            by_reason.setdefault(why, []).append(name)
    return [f"{some(names, 3)}: {why}" for why, names in by_reason.items()]
