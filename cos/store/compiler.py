"""Writing the index: compile the files that changed, and forget the ones that went."""

from __future__ import annotations

import json
import os
import re

from cos.corpus import conflicts, header
from cos.files import Unreadable, read_text
from cos.model import CosError, Problem, Rule, tuples
from cos.project import Project, folded
from cos.store.database import sqlite3
from cos.store.sources import UNSETTLED, Sources

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence
    from typing import Any

    from cos.corpus.compiled import Compiled
    from cos.model import Json, RuleSource

MAX_RULES = 200_000
_SHORTEST_RULE = "# [#a:b]\n"
# The first group is set for a code fence, which is skipped whole.
_FENCE_OR_RULE = r"(?s)\n(?:(```+|~~~+).*?(?:\n\1|\Z)|(#)#* [^\n]*\[#)"
# The text comes last, so that a scan of the other columns does not page through it.
_RULE = ", ".join([*(name for name in Rule.names if name != "text"), "text"])
# The tables whose rows come from one file, and go with it.
_BY_FILE = {
    "rules": f"number INTEGER PRIMARY KEY AUTOINCREMENT, {_RULE}",
    "unattended": _RULE,  # What such runs get in place of a rule with withheld tagged items.
    "always": "file, rule",
    "mentions": "file, source, target, line, column",
    "globs": (
        "file, rule, line, pattern, folder, suffix, regex, alternative,"
        " folded_folder, folded_suffix"
    ),
    "links": "file, line, column, path, from_root",
    "commands": "file, rule, program, words",
    "problems": ", ".join(Problem.names),
}
_SCHEMA = [
    "CREATE TABLE notes (key PRIMARY KEY, value) WITHOUT ROWID",
    "CREATE TABLE files (path PRIMARY KEY, stamp, title, description, source) WITHOUT ROWID",
    "CREATE TABLE headers (body PRIMARY KEY, header)",
    *(f"CREATE TABLE {table} ({columns})" for table, columns in _BY_FILE.items()),
    *(f"CREATE INDEX {table}_file ON {table} (file)" for table in _BY_FILE),
    # It holds all that `graph.edges` reads, so an edit check does not page through the texts.
    "CREATE INDEX rules_id ON rules (id, file, line, replaced_by, tags, children, requires)",
    "CREATE INDEX rules_retired ON rules (id, replaced_by) WHERE replaced_by != ''",
    "CREATE INDEX unattended_id ON unattended (id)",
    "CREATE INDEX globs_folder ON globs (folded_folder)",
    "CREATE INDEX commands_program ON commands (program)",
]
_PROJECT_HAS = "EXISTS (SELECT 1 FROM rules AS own WHERE own.id = {} AND own.source != 'personal')"
# The personal files in which a rule is newly outranked, or is outranked no longer.
_RANK_CHANGED = f"""
    SELECT file FROM rules AS personal
    WHERE file IN (SELECT path FROM files WHERE source = 'personal')
        AND {_PROJECT_HAS.format("personal.id")}
    UNION SELECT file FROM problems
    WHERE code = 'outranked-rule' AND NOT {_PROJECT_HAS.format("problems.rule")}
"""


def bring_up_to_date(
    db: sqlite3.Connection,
    project: Project,
    sources: Sources,
    notes: Json,
    progress: Callable[[list[str], str], Iterable[str]],
) -> None:
    """Call this inside a transaction, so that what a rival process has compiled is kept."""
    if not db.execute("SELECT 1 FROM sqlite_master WHERE name = 'notes'").fetchall():
        for statement in _SCHEMA:
            db.execute(statement)
    current = set()
    stale = []
    for path, stamp, source in db.execute("SELECT path, stamp, source FROM files").fetchall():
        is_unchanged = stamp != UNSETTLED and sources.files.get(path) == stamp
        if is_unchanged and sources.source_of(path) == source:
            current.add(path)
        else:
            stale.append(path)
    _forget(db, stale)

    def compile_all(paths: Iterable[str]) -> None:
        ordered = sorted(paths)
        if not ordered:
            return
        room = MAX_RULES - db.execute("SELECT count(*) FROM rules").fetchone()[0]
        if _surely_over(project, ordered, room):
            raise _too_many()
        for path in progress(ordered, "Compiling rules"):
            room -= _compile(db, project, path, sources.files[path], sources.source_of(path))
            if room < 0:
                raise _too_many()

    # The project's files come first, since their ids decide which personal rules count.
    compile_all(sources.files.keys() - current - sources.personal)
    if sources.personal:
        rank_changed = [path for (path,) in db.execute(_RANK_CHANGED)]
        _forget(db, rank_changed)
        compile_all((sources.personal - current).union(rank_changed))
    db.execute("DELETE FROM notes")  # Other notes were derived from the former corpus.
    _insert(db, "notes", [(key, json.dumps(value)) for key, value in notes.items()])


def _forget(db: sqlite3.Connection, paths: list[str]) -> None:
    rows = [(path,) for path in paths]
    for table in _BY_FILE:
        db.executemany(f"DELETE FROM {table} WHERE file = ?", rows)
    db.executemany("DELETE FROM files WHERE path = ?", rows)


def _surely_over(project: Project, changed: list[str], room: int) -> bool:
    """Count plain anchored headings, to refuse a corpus past the limit before it is parsed."""
    paths = list(filter(os.path.isfile, map(project.path, changed)))
    if sum(map(os.path.getsize, paths)) < room * len(_SHORTEST_RULE):
        return False
    for path in paths:
        try:
            text = "\n" + read_text(path)
        except Unreadable:
            continue
        room -= sum(not fence for fence, _ in re.findall(_FENCE_OR_RULE, text))
        if room < 0:
            return True
    return False


def _too_many() -> CosError:
    return CosError(
        f"the corpus is over the limit of {MAX_RULES:,} rules", "name fewer folders in cos.toml"
    )


def _compile(
    db: sqlite3.Connection, project: Project, path: str, stamp: int, source: RuleSource
) -> int:
    """Add one file to the index. Returns the number of its rules."""
    from cos.corpus.parse import parse

    try:
        compiled = parse(
            path,
            read_text(project.path(path), path),
            read_header=lambda body: _header(db, body),
            merging=lambda: conflicts.being_merged(project, path),
            source=source,
        )
    except Unreadable as error:
        _insert(db, "files", [(path, stamp, "", "", source)])
        _insert(db, "problems", [_row(error.problem)])
        return 0
    if source == "personal":
        compiled = _without_outranked(db, compiled)
    title = compiled.rules[0].title if compiled.rules else ""
    _insert(db, "files", [(path, stamp, title, compiled.description, source)])
    _store(db, path, compiled)
    return len(compiled.rules)


def _without_outranked(db: sqlite3.Connection, compiled: Compiled) -> Compiled:
    from cos.corpus import outranking

    query = f"SELECT {_PROJECT_HAS.format('?')}"
    outranked = set()
    for rule in compiled.rules:
        if db.execute(query, (rule.id,)).fetchone()[0]:
            outranked.add(rule.id)
    return outranking.without(compiled, outranked)


def _store(db: sqlite3.Connection, path: str, compiled: Compiled) -> None:
    columns = ", ".join(Rule.names)
    _insert(db, f"rules ({columns})", map(_row, compiled.rules))
    _insert(db, f"unattended ({columns})", map(_row, compiled.unattended))
    _insert(db, "always", [(path, rule) for rule in compiled.always])
    mentions = [(path, at.source, at.target, at.line, at.column) for at in compiled.references]
    _insert(db, "mentions", mentions)
    globs = []
    for rule, line, glob in compiled.globs:
        fields = glob.fields().values()
        globs.append((path, rule, line, *fields, folded(glob.folder), folded(glob.suffix)))
    _insert(db, "globs", globs)
    commands = [(path, rule, words.split()[0], words) for rule, words in compiled.commands]
    _insert(db, "commands", commands)
    _insert(db, "links", [(path, *link) for link in compiled.links])
    _insert(db, "problems", map(_row, compiled.problems))


def _header(db: sqlite3.Connection, body: str) -> header.Header:
    """Front matter is checked only once, which spares loading YAML and pydantic."""
    row = db.execute("SELECT header FROM headers WHERE body = ?", (body,)).fetchone()
    if row:
        return header.Header(**tuples(json.loads(row[0])))
    checked = header.read(body)
    _insert(db, "headers", [(body, json.dumps(checked.fields()))])
    return checked


def _row(record: Rule | Problem) -> list[Any]:
    """A tuple is stored as text, with a newline after each of its parts."""
    row = []
    for value in record.fields().values():
        if type(value) is tuple:
            value = "\n".join((*value, ""))
        row.append(value)
    return row


def _insert(db: sqlite3.Connection, table: str, rows: Iterable[Sequence[Any]]) -> None:
    rows = list(rows)
    if rows:
        places = ", ".join("?" * len(rows[0]))
        db.executemany(f"INSERT INTO {table} VALUES ({places})", rows)
