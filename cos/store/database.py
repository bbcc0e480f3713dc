"""What the index and the ledger share: SQLite with a patient, bounded wait for its locks."""

from __future__ import annotations

# The package `sqlite3` only adds adapters for dates to this module. cos stores none, and importing
# `datetime` for them is a tenth of a hook's time. The warm path takes the name from here.
import _sqlite3 as sqlite3
import os
import time

from cos.files import stamp

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

__all__ = ["code", "connect", "copy_unless_there", "is_damage", "patiently", "sqlite3"]

_POLL = 0.05  # SQLite's own back-off grows, which starves whoever has waited longest.
_LONGEST = 45.0


def connect(path: str, mode: str) -> sqlite3.Connection:
    quoted = path.replace("%", "%25").replace("?", "%3f").replace("#", "%23")
    return sqlite3.connect(
        f"file:{quoted}?mode={mode}", timeout=_POLL, isolation_level=None, uri=True
    )


def copy_unless_there(db: sqlite3.Connection, path: str) -> None:
    """It appears whole, and never takes the place of one that another process has open."""
    temporary = f"{path}.{os.getpid()}.tmp"
    try:
        copy = connect(temporary, "rwc")
        db.backup(copy)
        copy.close()
        os.link(temporary, path)
    except (OSError, sqlite3.OperationalError):
        pass  # Another was quicker, or the folder cannot be written. The caller looks.
    finally:
        if os.path.exists(temporary):
            os.unlink(temporary)


def code(error: sqlite3.Error) -> int:
    """The primary result code, without the detail of an extended one."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def is_damage(error: sqlite3.Error) -> bool:
    return code(error) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def patiently(
    db: sqlite3.Connection, path: str, patience: float, sql: str, values: Sequence[Any] = ()
) -> list[Any]:
    """Wait as long as others are getting their turn, and `patience` seconds once nothing moves."""
    started = moved = time.monotonic()
    seen = None
    while True:
        try:
            return db.execute(sql, values).fetchall()
        except sqlite3.OperationalError as error:
            if code(error) != sqlite3.SQLITE_BUSY:
                raise
            now = time.monotonic()
            current = stamp(path)
            if seen is not None and current != seen:
                moved = now
            seen = current
            if now - moved > patience or now - started > _LONGEST:
                raise
