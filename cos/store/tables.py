"""The index's tables, and how a compiled file goes into them."""

from __future__ import annotations

import json

from cos.corpus import demands
from cos.corpus.demands import Check
from cos.model import Problem, Rule, TaggedItem
from cos.project import folded
from cos.store.checks import OF_A_PROGRAM, OF_SESSIONS
from cos.store.database import sqlite3
from cos.store.manifest import digest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence
    from typing import Any

    from cos.corpus.compiled import Compiled
    from cos.model import RuleSource

# The text comes last, so that a scan of the other columns does not page through it.
_RULE = ", ".join([*(name for name in Rule.names if name != "text"), "text"])
_MENTION = "file, source, target, line, column"
# The tables whose rows come from one file, and go with it.
_BY_FILE = {
    "rules": f"number INTEGER PRIMARY KEY AUTOINCREMENT, {_RULE}",
    "unattended": _RULE,  # What such runs get in place of a rule with withheld tagged items.
    "items": ", ".join(TaggedItem.names),
    "always": "file, rule",
    "mentions": _MENTION,
    "possible_mentions": _MENTION,  # Those in agent files, also the ones that name no rule.
    "globs": (
        "file, rule, line, pattern, folder, suffix, regex, alternative,"
        " folded_folder, folded_suffix"
    ),
    "links": "file, line, column, path, from_root",
    "commands": "file, rule, program, words",
    "checks": "number INTEGER PRIMARY KEY, file, fingerprint, fields",  # One row for each rule.
    "check_keys": "file, key, suffix, number",  # By which `cos.store.checks` finds them.
    "problems": ", ".join(Problem.names),
}
_LARGE = ("rules", "unattended", "items", "mentions", "globs", "links", "problems")
_SCHEMA = [
    "CREATE TABLE notes (key PRIMARY KEY, value) WITHOUT ROWID",
    "CREATE TABLE files (path PRIMARY KEY, stamp, title, description, source) WITHOUT ROWID",
    # Each file in the rule folders, also if it is someone else's and so is not in `files`.
    "CREATE TABLE stamps (path PRIMARY KEY, stamp, source) WITHOUT ROWID",
    "CREATE TABLE headers (body PRIMARY KEY, header)",
    "CREATE TABLE watched (folder, name, role, stamp)",
    "CREATE TABLE tree (name PRIMARY KEY, stamp) WITHOUT ROWID",
    "CREATE TABLE host_files (folder, fields)",
    "CREATE TABLE true_copies (rule)",
    *(f"CREATE TABLE {table} ({columns})" for table, columns in _BY_FILE.items()),
    # Every hook parses the schema, so a table that stays small goes without an index.
    *(f"CREATE INDEX {table}_file ON {table} (file)" for table in _LARGE),
    # It holds all that `graph.edges` reads, so an edit check does not page through the texts.
    "CREATE INDEX rules_id ON rules (id, file, line, replaced_by, tags, children, requires)",
    "CREATE INDEX rules_retired ON rules (id, replaced_by) WHERE replaced_by != ''",
    "CREATE INDEX unattended_id ON unattended (id)",
    "CREATE INDEX globs_folder ON globs (folded_folder)",
    "CREATE INDEX check_keys_key ON check_keys (key)",
    "CREATE INDEX commands_program ON commands (program)",
]


def create(db: sqlite3.Connection) -> None:
    if not db.execute("SELECT 1 FROM sqlite_master WHERE name = 'notes'").fetchall():
        for statement in _SCHEMA:
            db.execute(statement)


def forget(db: sqlite3.Connection, paths: Iterable[str]) -> None:
    rows = [(path,) for path in paths]
    for table in _BY_FILE:
        db.executemany(f"DELETE FROM {table} WHERE file = ?", rows)
    db.executemany("DELETE FROM files WHERE path = ?", rows)


def store(
    db: sqlite3.Connection,
    path: str,
    stamp: int | str,
    source: RuleSource,
    compiled: Compiled,
    table_of_mentions: str = "mentions",
) -> None:
    title = compiled.rules[0].title if compiled.rules else ""
    insert(db, "files", [(path, stamp, title, compiled.description, source)])
    columns = ", ".join(Rule.names)
    insert(db, f"rules ({columns})", map(_row, compiled.rules))
    insert(db, f"unattended ({columns})", map(_row, compiled.unattended))
    insert(db, "items", map(_row, compiled.items))
    insert(db, "always", [(path, rule) for rule in compiled.always])
    mentions = [(path, at.source, at.target, at.line, at.column) for at in compiled.references]
    insert(db, table_of_mentions, mentions)
    globs = []
    for rule, line, glob in compiled.globs:
        fields = glob.fields().values()
        globs.append((path, rule, line, *fields, folded(glob.folder), folded(glob.suffix)))
    insert(db, "globs", globs)
    commands = [(path, rule, words.split()[0], words) for rule, words in compiled.commands]
    insert(db, "commands", commands)
    insert(db, "links", [(path, *link) for link in compiled.links])
    store_checks(db, compiled.checks)
    insert(db, "problems", map(_row, compiled.problems))


def store_checks(db: sqlite3.Connection, checks: list[Check], fingerprint: str = "") -> None:
    """A `fingerprint` marks those of an agent file, which bind also those who do not get it."""
    by_rule: dict[str, list[Check]] = {}
    for check in checks:
        by_rule.setdefault(check.rule, []).append(check)
    for own in by_rule.values():
        first = own[0]
        row = first.file, fingerprint, json.dumps(demands.to_store(own))
        number = db.execute("INSERT INTO checks VALUES (NULL, ?, ?, ?)", row).lastrowid
        keys = {(OF_A_PROGRAM + words.split()[0], "") for words in first.commands}
        if first.covers_files:
            keys.update((folded(folder), folded(suffix)) for folder, suffix, *_ in first.globs)
        if first.covers_files and not first.globs:
            keys.add(("", ""))
        has_a_run = any(isinstance(check.demand, demands.RequireRun) for check in own)
        if has_a_run or (first.commands and first.globs):
            keys.add((OF_SESSIONS, ""))
        insert(db, "check_keys", [(first.file, *key, number) for key in keys])


def forget_checks(db: sqlite3.Connection, paths: Iterable[str]) -> None:
    rows = [(path,) for path in paths]
    db.executemany("DELETE FROM checks WHERE file = ?", rows)
    db.executemany("DELETE FROM check_keys WHERE file = ?", rows)


def checks_digest(db: sqlite3.Connection) -> str:
    """Empty if there are none."""
    texts = [fields for (fields,) in db.execute("SELECT fields FROM checks ORDER BY fields")]
    return digest("\n".join(texts)) if texts else ""


def store_unreadable(
    db: sqlite3.Connection, path: str, stamp: int | str, source: RuleSource, problem: Problem
) -> None:
    insert(db, "files", [(path, stamp, "", "", source)])
    insert(db, "problems", [_row(problem)])


def joined(parts: Iterable[str]) -> str:
    """A tuple is stored as text, with a newline after each of its parts."""
    return "\n".join((*parts, ""))


def _row(record: Rule | TaggedItem | Problem) -> list[Any]:
    row = []
    for value in record.fields().values():
        if type(value) is tuple:
            value = joined(value)
        row.append(value)
    return row


def insert(db: sqlite3.Connection, table: str, rows: Iterable[Sequence[Any]]) -> None:
    rows = list(rows)
    if rows:
        places = ", ".join("?" * len(rows[0]))
        db.executemany(f"INSERT INTO {table} VALUES ({places})", rows)
