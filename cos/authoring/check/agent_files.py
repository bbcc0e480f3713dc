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
    absent = []
    for fields in index.derived("paths in agent files", lambda: _mentions(index)):
        mention = _Mention(*fields)
        if not any(os.path.lexists(project.path(path)) for path in mention.readings):
            absent.append(mention)
    tracked = gone.once_tracked(index, {path for one in absent for path in one.readings})

    faulty: dict[tuple[str, str], list[_Mention]] = {}
    for mention in absent:
        if _is_a_fault(project, inventory, mention, tracked):
            faulty.setdefault((mention.code, mention.file), []).append(mention)
    for (code, file), mentions in faulty.items():
        fact, remedy = _WORDING[code]
        message = f"{fact}: {some(dict.fromkeys(one.written for one in mentions))}"
        first = mentions[0]
        yield Problem(code, "warning", file, first.line, message, remedy, first.column)


def _is_a_fault(
    project: Project, inventory: Inventory, mention: _Mention, tracked: set[str]
) -> bool:
    meant = list(tracked.intersection(mention.readings))
    if not meant and mention.is_a_link_to_a_file:
        meant = mention.readings  # A link claims that its file exists.
    if not meant:
        meant = [path for path in mention.readings if _lies_deeper(project, inventory, path)]
    # People often leave out the first folders.
    if not meant or inventory.ending_in(mention.written):
        return False
    return not any(gone.may_be_elsewhere(project, path) for path in meant)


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
    for file, name in surroundings.named_files(index, "agent-file"):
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
    faulty = []
    for row in unmatched:
        file, line, _, folder, suffix, *_ = row
        has_evidence = (file, line) not in working or folder in tracked
        if has_evidence and not gone.may_be_elsewhere(project, f"{folder}x{suffix}"):
            faulty.append(row)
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
