"""The ledger's schema. Append only: a migration that has been released never changes."""

from __future__ import annotations

import json
import sqlite3
from contextlib import closing

from sqlite_utils import Database, Migrations

from cos.store import format_4

migrations = Migrations("cos")


def migrate(path: str, patience: float) -> None:
    """The caller holds the file lock: sqlite-utils does not expect a rival."""
    with closing(sqlite3.connect(path, timeout=patience)) as connection:
        migrations.apply(Database(connection, execute_plugins=False))


def _apply(db: Database, version: int, script: str) -> None:
    # The version is set in the migration's own transaction, for hooks to read without sqlite-utils.
    for statement in [*script.split(";"), f"PRAGMA user_version = {version}"]:
        db.execute(statement)


@migrations()
def m001_loads(db: Database) -> None:
    _apply(
        db,
        1,
        """
        CREATE TABLE loads (
            id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, at REAL NOT NULL,
            consumer TEXT NOT NULL, session TEXT NOT NULL, agent TEXT NOT NULL, kind TEXT NOT NULL,
            intent TEXT NOT NULL, target TEXT NOT NULL, mode TEXT NOT NULL, roots TEXT NOT NULL,
            routed INTEGER NOT NULL, proof TEXT NOT NULL, bytes INTEGER NOT NULL
        );
        CREATE INDEX loads_session ON loads (session);
        CREATE TABLE load_rules (
            load INTEGER NOT NULL REFERENCES loads, position INTEGER NOT NULL, rule TEXT NOT NULL,
            hash TEXT NOT NULL, via TEXT NOT NULL, source TEXT NOT NULL, bytes INTEGER NOT NULL,
            PRIMARY KEY (load, position)
        ) WITHOUT ROWID;
        CREATE TABLE texts (hash TEXT PRIMARY KEY, text TEXT NOT NULL)
        """,
    )


@migrations()
def m002_gate(db: Database) -> None:
    _apply(
        db,
        2,
        """
        CREATE TABLE agents (
            consumer TEXT NOT NULL, session TEXT NOT NULL, agent TEXT NOT NULL, root TEXT NOT NULL,
            transcript TEXT NOT NULL, started REAL NOT NULL, seen REAL NOT NULL,
            ended INTEGER NOT NULL, attended INTEGER NOT NULL, unattended INTEGER NOT NULL,
            away INTEGER NOT NULL, window INTEGER NOT NULL, version INTEGER NOT NULL,
            gate TEXT NOT NULL, state TEXT NOT NULL, marks TEXT NOT NULL, PRIMARY KEY (session,
            agent, consumer)
        );
        CREATE TABLE holdings (agent TEXT PRIMARY KEY, rules TEXT NOT NULL);
        CREATE TABLE deliveries (pin TEXT PRIMARY KEY, agent TEXT NOT NULL, delivery TEXT NOT NULL);
        CREATE INDEX deliveries_agent ON deliveries (agent);
        CREATE TABLE facts (
            key TEXT NOT NULL UNIQUE, at REAL NOT NULL, consumer TEXT NOT NULL,
            session TEXT NOT NULL, agent TEXT NOT NULL, kind TEXT NOT NULL, subject TEXT NOT NULL,
            detail TEXT NOT NULL
        );
        CREATE INDEX facts_subject ON facts (subject, kind);
        CREATE TABLE calls (
            agent TEXT NOT NULL, call TEXT NOT NULL, root TEXT NOT NULL, started REAL NOT NULL,
            ended REAL, shut INTEGER NOT NULL, words TEXT NOT NULL, PRIMARY KEY (agent, call)
        )
        """,
    )


@migrations()
def m003_errands(db: Database) -> None:
    _apply(db, 3, "CREATE TABLE errands (key TEXT PRIMARY KEY, at REAL NOT NULL)")


@migrations()
def m004_claims(db: Database) -> None:
    _apply(
        db,
        4,
        """
        CREATE TABLE claims (
            session TEXT NOT NULL, pattern TEXT NOT NULL, glob TEXT NOT NULL, folder TEXT NOT NULL,
            suffix TEXT NOT NULL, regex TEXT NOT NULL, lease REAL NOT NULL, expires REAL NOT NULL,
            named TEXT NOT NULL, PRIMARY KEY (session, pattern, glob)
        );
        CREATE TABLE slots (
            id INTEGER PRIMARY KEY AUTOINCREMENT, at REAL NOT NULL, path TEXT NOT NULL,
            note TEXT NOT NULL, author TEXT NOT NULL, told TEXT NOT NULL, closed REAL
        );
        CREATE INDEX slots_open ON slots (closed)
        """,
    )


@migrations()
def m005_one_state_for_the_gate(db: Database) -> None:
    """The gate's state takes in the held rules, and each feature gets a memory of its own."""
    agents = db.table("agents")
    agents.add_column("round", str, not_null_default="")
    agents.add_column("compactions", int, not_null_default=0)
    db.execute("ALTER TABLE agents RENAME COLUMN marks TO memory")
    holdings = {row["agent"]: json.loads(row["rules"]) for row in db.table("holdings").rows}
    for row in list(agents.rows):
        held = holdings.get(f"{row['consumer']} {row['session']} {row['agent']}", {})
        key = [row[column] for column in agents.pks]
        agents.update(key, format_4.converted(row, held))
    db.table("holdings").drop()
    # The pages of a delivery under way are planned again when they are next needed.
    db.execute("DELETE FROM deliveries")
    _apply(db, 5, "CREATE INDEX agents_round ON agents (round) WHERE round != ''")


@migrations()
def m006_the_board(db: Database) -> None:
    _apply(
        db,
        6,
        """
        CREATE TABLE names (
            session TEXT PRIMARY KEY, word TEXT NOT NULL, number INTEGER NOT NULL,
            UNIQUE (word, number)
        );
        CREATE INDEX agents_seen ON agents (seen);
        CREATE INDEX facts_of_work ON facts (session, at)
            WHERE kind IN ('edit', 'early-edit', 'slipped', 'denial', 'broken', 'mended', 'waived')
        """,
    )


@migrations()
def m007_what_writes_left(db: Database) -> None:
    _apply(
        db,
        7,
        """
        CREATE TABLE writes (
            fact TEXT NOT NULL, session TEXT NOT NULL, agent TEXT NOT NULL, fields TEXT NOT NULL,
            PRIMARY KEY (session, fact)
        );
        CREATE TABLE marks (fact TEXT PRIMARY KEY, at REAL NOT NULL, marks TEXT NOT NULL);
        CREATE INDEX marks_at ON marks (at)
        """,
    )
