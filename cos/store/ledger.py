"""The durable record, shared by every worktree of a repository.

It uses a rollback journal, since a sandboxed reader cannot open a closed WAL file.
"""

from __future__ import annotations

import os
import time

from cos.model import CosError
from cos.project import Project
from cos.store import database
from cos.store.database import sqlite3

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence
    from typing import Any, Self

VERSION = 7  # The number of migrations.
HOOK_PATIENCE = 1.2
COMMAND_PATIENCE = 5.0


class LedgerError(CosError):
    """The ledger cannot be used now. Rules can be delivered all the same."""


class Ledger:
    """`with ledger:` is one write transaction; they do not nest."""

    def __init__(self, project: Project, patience: float = COMMAND_PATIENCE) -> None:
        self.path, self.patience = project.ledger, patience
        try:
            if os.path.islink(project.state) or os.path.islink(self.path):
                raise PermissionError(f"{project.state} is, or holds, a link")
            if not os.path.exists(self.path):
                project.prepare(project.state)
                os.close(os.open(self.path, os.O_CREAT | os.O_WRONLY, 0o600))
            self._inode = os.stat(self.path).st_ino
            self.db = database.connect(self.path, "rw")
            if self._version() < VERSION:
                self._migrate()
        except (OSError, sqlite3.Error) as error:
            raise self._failure(error) from None

    @classmethod
    def existing(cls, project: Project, patience: float = COMMAND_PATIENCE) -> Self | None:
        return cls(project, patience) if os.path.exists(project.ledger) else None

    def rows(self, sql: str, *values: Any) -> list[Any]:
        try:
            return database.patiently(self.db, self.path, self.patience, sql, values)
        except sqlite3.Error as error:
            raise self._failure(error) from None

    def column(self, sql: str, *values: Any) -> list[Any]:
        return [row[0] for row in self.rows(sql, *values)]

    def change(self, sql: str, *values: Any) -> int:
        """Write, and return the number of rows changed. SQLite has RETURNING only from 3.35."""
        self.rows(sql, *values)
        return int(self.column("SELECT changes()")[0])

    def insert(self, sql: str, *values: Any) -> int | None:
        """Insert one row, and return its rowid; None if the row was ignored."""
        if not self.change(sql, *values):
            return None
        return int(self.column("SELECT last_insert_rowid()")[0])

    def many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        try:
            self.db.executemany(sql, rows)
        except sqlite3.Error as error:
            raise self._failure(error) from None

    def __enter__(self) -> Self:
        self.rows("BEGIN IMMEDIATE")
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        try:
            if failure is None:
                self.rows("COMMIT")
        finally:
            self.db.rollback()

    def snapshot(self) -> sqlite3.Connection:
        """A private copy: a long read of the ledger itself would hold up every hook."""
        copy = sqlite3.connect("")
        self.rows("BEGIN")
        try:
            self.rows("SELECT 1 FROM sqlite_master LIMIT 1")
            self.db.backup(copy)
        except sqlite3.Error as error:
            raise self._failure(error) from None
        finally:
            self.db.rollback()
        return copy

    def _version(self) -> int:
        version: int = self.rows("PRAGMA user_version")[0][0]
        if version > VERSION:
            raise LedgerError(
                f"{self.path} was written by a newer cos"
                f" (format {version}; this one reads up to {VERSION})",
                "upgrade cos; the ledger was left untouched",
            )
        return version

    def _migrate(self) -> None:
        from filelock import FileLock

        with FileLock(self.path + ".lock", timeout=30):
            if self._version() < VERSION:
                from cos.store.migrations import migrate

                migrate(self.path, self.patience)

    def _failure(self, error: Exception) -> LedgerError:
        if isinstance(error, sqlite3.Error) and database.is_damage(error):
            return LedgerError(f"the ledger is damaged ({error})", self._set_aside())
        if isinstance(error, sqlite3.Error) and database.code(error) == sqlite3.SQLITE_BUSY:
            return LedgerError(
                f"the ledger {self.path} stays locked", "end the program that holds it open"
            )
        return LedgerError(
            f"cannot use the ledger {self.path}: {error}",
            "check its permissions and the free space",
        )

    def _set_aside(self) -> str:
        aside = f"{self.path}.damaged-{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}"
        try:
            if os.stat(self.path).st_ino != self._inode:
                raise FileNotFoundError
            os.rename(self.path, aside)
        except FileNotFoundError:
            return "another process has set it aside, and a new one takes its place"
        except OSError as error:
            return f"move {self.path} aside yourself ({error.strerror})"
        return f"it was set aside as {aside}, and a new one takes its place"
