"""Warnings about rules that the project around them has left behind. Each gives one per rule file."""

from __future__ import annotations

import os

from cos.authoring.adopt import manifest
from cos.authoring.inventory import Inventory
from cos.files import Unreadable, read_text
from cos.model import Problem, Settings, some
from cos.project import CONFIG
from cos.store.index import Index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_NAMED_FILE = r"`(?:\./)?((?:[\w.@-]+/)+[\w.@-]*\w\.[A-Za-z]\w{0,7})(?::\d+)?`"
_OTHER_MARKDOWN = (".markdown", ".mdx", ".mdc", ".mdown", ".md.txt")


def changed_sources(index: Index) -> Iterator[Problem]:
    known = manifest.load(index)
    for origin, adopted in known.items():
        is_replaced, origin = (
            origin.startswith(manifest.REPLACED),
            origin.removeprefix(manifest.REPLACED),
        )
        path = index.project.path(origin)
        if not os.path.isfile(path) or index.project.relative(path) is None:
            continue
        if not adopted.source_hash and not adopted.file:
            continue  # It was a link, and the file behind it has a record of its own.
        try:
            text = read_text(path)
            if manifest.digest(text) == adopted.source_hash or (
                is_replaced and _is_covered(origin, text, known)
            ):
                continue
        except Unreadable:
            pass
        message = f"{origin} has changed since it was adopted"
        yield Problem("source-changed", "warning", origin, 1, message, f"run `cos adopt {origin}`")


def _is_covered(origin: str, text: str, known: dict[str, manifest.Adopted]) -> bool:
    """Whether a replaced file holds only the map, or has a newer record."""
    from cos.authoring.adopt.source import without_map

    return origin in known or not without_map(text).strip()


def unmatched_globs(index: Index, inventory: Inventory) -> Iterator[Problem]:
    rows = index.rows(
        "SELECT DISTINCT file, line, pattern, folder, suffix, regex, alternative FROM globs"
        " WHERE file NOT LIKE '../%'"
    )
    if not rows:
        return
    from cos.corpus.globs import Glob

    matched = set()
    for fields in dict.fromkeys(row[2:] for row in rows):
        glob = Glob(*fields)
        if glob.pattern not in matched and inventory.any_matches(glob):
            matched.add(glob.pattern)
    by_file: dict[str, dict[str, int]] = {}
    for file, line, pattern, *_ in rows:
        if pattern not in matched:
            by_file.setdefault(file, {}).setdefault(pattern, line)
    for file, lines in by_file.items():
        message = f"no file matches {some(f'`{pattern}`' for pattern in lines)}"
        yield Problem(
            "unmatched-glob",
            "warning",
            file,
            min(lines.values()),
            message,
            "mend or remove the glob",
        )


def dead_links(index: Index) -> Iterator[Problem]:
    rows = index.rows("SELECT * FROM links WHERE file NOT LIKE '../%' ORDER BY file, line, column")
    by_file: dict[str, dict[str, tuple[int, int]]] = {}
    for file, line, column, path, from_root in rows:
        if from_root and "." not in path:
            continue  # Such as /settings: a page of a web site.
        folder = "" if from_root else os.path.dirname(file)
        if not os.path.exists(os.path.normpath(index.project.path(folder, path))):
            by_file.setdefault(file, {}).setdefault(path, (line, column))
    for file, places in by_file.items():
        line, column = min(places.values())
        message = f"a link leads to no file: {some(places)}"
        remedy = "write the path as it is now, starting at the rule file's folder"
        yield Problem("dead-link", "warning", file, line, message, remedy, column)


def unread_rules(index: Index) -> Iterator[Problem]:
    """A rule folder that is not there, and rules in files that are not named `.md`."""
    for folder in index.note("folders") or ():
        path = index.project.path(folder)
        if not os.path.lexists(path) and index.settings.rules != Settings().rules:
            message = f"the rule folder {folder} does not exist"
            yield Problem("unread-rules", "warning", CONFIG, 1, message, "mend `rules`")
        if not (os.path.isdir(path) and os.access(path, os.R_OK)):
            continue
        for name in sorted(os.listdir(path)):
            if name.lower().endswith(_OTHER_MARKDOWN) and not name.startswith("."):
                file = os.path.normpath(os.path.join(folder, name))
                message = "cos reads rules only from files that end in .md"
                yield Problem("unread-rules", "warning", file, 1, message, "rename the file")


def missing_files(index: Index, inventory: Inventory) -> Iterator[Problem]:
    named = index.derived("named files", lambda: _named_files(index))
    absent = [(file, name) for file, name in named if not os.path.lexists(index.project.path(name))]
    if not absent:
        return
    # A guide names files as examples; there a name counts only where its folder is this project's.
    adopted = {one.file for one in manifest.load(index).values()}
    absent = [
        (f, name)
        for f, name in absent
        if f not in adopted or os.path.isdir(index.project.path(os.path.dirname(name)))
    ]
    by_file: dict[str, list[str]] = {}
    for file, name in absent:
        if not inventory.ending_in(name):
            by_file.setdefault(file, []).append(name)
    for file, names in by_file.items():
        before = read_text(index.project.path(file)).partition(names[0])[0]
        line, column = before.count("\n") + 1, len(before.rpartition("\n")[2]) + 1
        yield Problem(
            "missing-file",
            "warning",
            file,
            line,
            f"no such file: {some(names)}",
            "name the file as it is now",
            column,
        )


def _named_files(index: Index) -> list[tuple[str, str]]:
    import re

    rows = index.rows(
        "SELECT file, text FROM rules WHERE text LIKE '%`%/%`%' AND file NOT LIKE '../%' ORDER BY file, line"
    )
    found = (
        (file, name)
        for file, text in rows
        for name in re.findall(_NAMED_FILE, re.sub(r"(?s)```.*?```", "", text))
    )
    return list(
        dict.fromkeys(
            (f, name)
            for f, name in found
            if ".." not in name and not name.startswith(("@", "path/"))
        )
    )
