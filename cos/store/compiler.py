"""Writing the index: compile the files that changed, and forget the ones that went."""

from __future__ import annotations

import json
import os
import re
import sqlite3

from cos.corpus import conflicts, header
from cos.files import Unreadable, read_text
from cos.model import CosError, Problem, Rule, tuples
from cos.project import Project
from cos.store.sources import UNSETTLED, Sources
from cos.terminal import progress

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence
    from typing import Any

    from cos.model import Json

MAX_RULES = 200_000
_FENCE_OR_RULE = r"(?s)\n(?:(```+|~~~+).*?(?:\n\1|\Z)|(#)#* [^\n]*\[#)"
# The text comes last, so that a scan of the other columns does not page through it.
_RULE = ", ".join([*(name for name in Rule.names if name != "text"), "text"])
_BY_FILE = {
    "rules": f"number INTEGER PRIMARY KEY AUTOINCREMENT, {_RULE}",
    "firm": _RULE,
    "always": "file, rule",
    "mentions": "file, source, target, line, column",
    "globs": "file, rule, line, pattern, folder, suffix, regex, alternative",
    "links": "file, line, column, path, from_root",
    "commands": "file, rule, program, words",
    "problems": ", ".join(Problem.names),
}
_SCHEMA = [
    "CREATE TABLE notes (key PRIMARY KEY, value) WITHOUT ROWID",
    "CREATE TABLE files (path PRIMARY KEY, stamp, title, description) WITHOUT ROWID",
    "CREATE TABLE headers (body PRIMARY KEY, header)",
    *(f"CREATE TABLE {table} ({columns})" for table, columns in _BY_FILE.items()),
    *(f"CREATE INDEX {table}_file ON {table} (file)" for table in _BY_FILE),
    "CREATE INDEX rules_id ON rules (id)",
    "CREATE INDEX rules_retired ON rules (id, replaced_by) WHERE replaced_by != ''",
    "CREATE INDEX firm_id ON firm (id)",
    "CREATE INDEX globs_folder ON globs (folder)",
    "CREATE INDEX commands_program ON commands (program)",
]


def bring_up_to_date(
    db: sqlite3.Connection, project: Project, sources: Sources, notes: Json
) -> None:
    """Runs inside a transaction, so whatever a rival process has compiled meanwhile is seen and kept."""
    if not db.execute("SELECT 1 FROM sqlite_master WHERE name = 'notes'").fetchall():
        for statement in _SCHEMA:
            db.execute(statement)
    stored = dict(db.execute("SELECT path, stamp FROM files"))
    stale = {
        path
        for path, stamp in stored.items()
        if stamp == UNSETTLED or sources.files.get(path) != stamp
    }
    for table in _BY_FILE:
        db.executemany(f"DELETE FROM {table} WHERE file = ?", [(path,) for path in stale])
    db.executemany("DELETE FROM files WHERE path = ?", [(path,) for path in stale])
    total = db.execute("SELECT count(*) FROM rules").fetchone()[0]
    changed = sorted(path for path in sources.files if path in stale or path not in stored)
    if _surely_over(project, changed, MAX_RULES - total):
        raise _too_many()
    for path in progress(changed, "Compiling rules"):
        total += _compile(db, project, path, sources.files[path])
        if total > MAX_RULES:
            raise _too_many()
    db.execute("DELETE FROM notes")  # Other notes were derived from the former corpus.
    _insert(db, "notes", [(key, json.dumps(value)) for key, value in notes.items()])


def _surely_over(project: Project, changed: list[str], room: int) -> bool:
    """Count plain anchored headings, so that a corpus past the limit is refused before it is parsed."""
    paths = [path for name in changed if os.path.isfile(path := project.path(name))]
    if sum(map(os.path.getsize, paths)) < room * len("# [#a:b]\n"):
        return False
    for path in paths:
        try:
            text = "\n" + read_text(path)
        except Unreadable:
            continue
        room -= sum(not found[0] for found in re.findall(_FENCE_OR_RULE, text))
        if room < 0:
            return True
    return False


def _too_many() -> CosError:
    return CosError(
        f"the corpus is over the limit of {MAX_RULES:,} rules", "name fewer folders in cos.toml"
    )


def _compile(db: sqlite3.Connection, project: Project, path: str, stamp: int) -> int:
    from cos.corpus.parse import parse

    try:
        compiled = parse(
            path,
            read_text(project.path(path), path),
            read_header=lambda body: _header(db, body),
            merging=lambda: conflicts.being_merged(project, path),
        )
    except Unreadable as error:
        _insert(db, "files", [(path, stamp, "", "")])
        _insert(db, "problems", [_row(error.problem)])
        return 0
    _insert(
        db,
        "files",
        [(path, stamp, compiled.rules[0].title if compiled.rules else "", compiled.description)],
    )
    _insert(db, f"rules ({', '.join(Rule.names)})", map(_row, compiled.rules))
    _insert(db, f"firm ({', '.join(Rule.names)})", map(_row, compiled.unattended))
    _insert(db, "always", [(path, rule) for rule in compiled.always])
    _insert(
        db,
        "mentions",
        [(path, at.source, at.target, at.line, at.column) for at in compiled.references],
    )
    _insert(
        db,
        "globs",
        [(path, rule, line, *glob.fields().values()) for rule, line, glob in compiled.globs],
    )
    _insert(
        db, "commands", [(path, rule, words.split()[0], words) for rule, words in compiled.commands]
    )
    _insert(db, "links", [(path, *link) for link in compiled.links])
    _insert(db, "problems", map(_row, compiled.problems))
    return len(compiled.rules)


def _header(db: sqlite3.Connection, body: str) -> header.Header:
    """Front matter that was checked once is not checked again, which spares loading YAML and pydantic."""
    if row := db.execute("SELECT header FROM headers WHERE body = ?", (body,)).fetchone():
        return header.Header(**tuples(json.loads(row[0])))
    checked = header.read(body)
    _insert(db, "headers", [(body, json.dumps(checked.fields()))])
    return checked


def _row(record: Rule | Problem) -> list[Any]:
    values = record.fields().values()
    return ["\n".join((*value, "")) if type(value) is tuple else value for value in values]


def _insert(db: sqlite3.Connection, table: str, rows: Iterable[Sequence[Any]]) -> None:
    if rows := list(rows):
        db.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", rows)
