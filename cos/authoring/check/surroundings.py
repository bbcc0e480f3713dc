"""Warnings about rules that the project around them has left behind.

A check gives one warning for a rule file, however many places in it are at fault.
"""

from __future__ import annotations

import os

from cos.authoring.inventory import Inventory
from cos.files import Unreadable, read_text
from cos.model import Problem, some
from cos.store import authoring as queries
from cos.store import manifest
from cos.store.index import Index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from cos.model import RuleSource
    from cos.store.authoring import GlobRow

# A path in backticks that has a folder and a suffix, and perhaps a line number.
_NAMED_FILE = r"`(?:\./)?((?:[\w.@-]+/)+[\w.@-]*\w\.[A-Za-z]\w{0,7})(?::\d+)?`"
_OTHER_MARKDOWN = (".markdown", ".mdx", ".mdc", ".mdown", ".md.txt")


def changed_sources(index: Index) -> Iterator[Problem]:
    known = manifest.load(index)
    for key, record in known.items():
        origin = key.removeprefix(manifest.REPLACED)
        path = index.project.path(origin)
        if not os.path.isfile(path) or index.project.relative(path) is None:
            continue
        if not record.source_hash and not record.file:
            continue  # It was a link, and the file behind it has a record of its own.
        try:
            text = read_text(path)
        except Unreadable:
            pass  # It could be read when it was adopted, so it has changed.
        else:
            if manifest.digest(text) == record.source_hash:
                continue
            # A replaced file is in order if it has a newer record, or holds only the map.
            if key.startswith(manifest.REPLACED) and (origin in known or _is_only_the_map(text)):
                continue
        message = f"{origin} has changed since it was adopted"
        yield Problem("source-changed", "warning", origin, 1, message, f"run `cos adopt {origin}`")


def _is_only_the_map(text: str) -> bool:
    from cos.corpus.agent_files.texts import without_map

    return not without_map(text).strip()


def unmatched_globs(index: Index, inventory: Inventory) -> Iterator[Problem]:
    rows = queries.written_globs(index, "rule-folder")
    yield from glob_warnings(without_a_match(rows, inventory))


def unmet_requirements(index: Index, inventory: Inventory) -> Iterator[Problem]:
    """An agent would be sent back to change a file that is not there."""
    if not index.checks_digest:
        return
    from cos.corpus.demands import RequireChange
    from cos.corpus.globs import Glob
    from cos.store import checks

    for check in checks.every(index):
        demand = check.demand
        if not isinstance(demand, RequireChange):
            continue
        if not inventory.any_matches(Glob(demand.written, "", "", demand.regex, "**")):
            message = f"no file matches `{demand.written}`, which has to change"
            remedy = "mend the glob; in a folder's own file it starts there, and ../ leads up"
            yield Problem("unmatched-glob", "warning", check.file, check.line, message, remedy)


def without_a_match(rows: list[GlobRow], inventory: Inventory) -> list[GlobRow]:
    if not rows:
        return []
    from cos.corpus.globs import Glob

    # A pattern with braces has a row for each alternative, and one match is enough.
    matched = set()
    for fields in dict.fromkeys(row[2:] for row in rows):
        glob = Glob(*fields)
        if glob.pattern not in matched and inventory.any_matches(glob):
            matched.add(glob.pattern)
    return [row for row in rows if row[2] not in matched]


def glob_warnings(rows: list[GlobRow]) -> Iterator[Problem]:
    by_file: dict[str, dict[str, int]] = {}
    for file, line, pattern, *_ in rows:
        by_file.setdefault(file, {}).setdefault(f"`{pattern}`", line)
    for file, lines in by_file.items():
        line = min(lines.values())
        message = f"no file matches {some(lines)}"
        yield Problem("unmatched-glob", "warning", file, line, message, "mend or remove the glob")


def dead_links(index: Index) -> Iterator[Problem]:
    by_file: dict[str, dict[str, tuple[int, int]]] = {}
    for file, line, column, path, from_root in queries.links(index, "rule-folder"):
        if from_root and "." not in path:
            continue  # Such as /settings: a page of a web site.
        if not os.path.exists(os.path.normpath(index.project.path(_target(file, path, from_root)))):
            by_file.setdefault(file, {}).setdefault(path, (line, column))
    for file, places in by_file.items():
        line, column = min(places.values())
        message = f"a link leads to no file: {some(places)}"
        remedy = "write the path as it is now, starting at the rule file's folder"
        yield Problem("dead-link", "warning", file, line, message, remedy, column)


def _target(file: str, path: str, from_root: bool) -> str:
    folder = "" if from_root else os.path.dirname(file)
    return os.path.normpath(os.path.join(folder, path))


def linked_from_agent_files(index: Index) -> set[str]:
    """`cos move` leaves such a link. The paths in what it has moved are judged as they were."""
    links = queries.links(index, "agent-file")
    return {_target(file, path, from_root) for file, _, _, path, from_root in links}


def unread_rules(index: Index) -> Iterator[Problem]:
    """Rules in files that are not named `.md`."""
    for folder in index.note("folders") if index.rule_folders else ():
        path = index.project.path(folder)
        if not (os.path.isdir(path) and os.access(path, os.R_OK)):
            continue
        for name in sorted(os.listdir(path)):
            if name.lower().endswith(_OTHER_MARKDOWN) and not name.startswith("."):
                file = os.path.normpath(os.path.join(folder, name))
                message = "cos reads rules only from files that end in .md"
                yield Problem("unread-rules", "warning", file, 1, message, "rename the file")


def missing_files(index: Index, inventory: Inventory) -> Iterator[Problem]:
    absent = []
    for file, name in index.derived("named files", lambda: named_files(index, "rule-folder")):
        if not os.path.lexists(index.project.path(name)):
            absent.append((file, name))
    if not absent:
        return
    adopted = {record.file for record in manifest.load(index).values()}
    moved = linked_from_agent_files(index)
    by_file: dict[str, list[str]] = {}
    for file, name in absent:
        if file in moved:
            continue
        # A guide names files as examples. There a name counts only if its folder exists here.
        if file in adopted and not os.path.isdir(index.project.path(os.path.dirname(name))):
            continue
        if not inventory.ending_in(name):  # People often leave out the first folders.
            by_file.setdefault(file, []).append(name)
    for file, names in by_file.items():
        before = read_text(index.project.path(file)).partition(names[0])[0]
        line = before.count("\n") + 1
        column = len(before.rpartition("\n")[2]) + 1
        message = f"no such file: {some(names)}"
        remedy = "name the file as it is now"
        yield Problem("missing-file", "warning", file, line, message, remedy, column)


def named_files(index: Index, source: RuleSource) -> list[tuple[str, str]]:
    """Each rule file, with each path that it names outside its code blocks."""
    import re

    found = []
    for file, text in queries.texts_quoting_a_path(index, source):
        for name in re.findall(_NAMED_FILE, re.sub(r"(?s)```.*?```", "", text)):
            # Not a relative path, a package such as @scope/x.js, or the stock path/to/file.py.
            if ".." not in name and not name.startswith(("@", "path/")):
                found.append((file, name))
    return list(dict.fromkeys(found))
