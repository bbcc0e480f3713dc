"""OpenCode's own database of sessions. It is only ever read."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from cos.hosts import log
from cos.hosts.transcripts.conversation import Json
from cos.model import CosError

_FAMILY = """
    WITH RECURSIVE family(id) AS (
        SELECT ? UNION SELECT session.id FROM session JOIN family ON parent_id = family.id)"""


def _rows(database: str, sql: str, *values: str) -> Iterator[tuple[Any, ...]]:
    if not os.path.isfile(database):
        return
    try:
        with closing(sqlite3.connect(f"{Path(database).as_uri()}?mode=ro", uri=True)) as opened:
            yield from opened.execute(sql, values)
    except sqlite3.Error as error:
        raise CosError(f"{database} cannot be read: {error}", "see `opencode export`") from None


def starting_with(database: str, start: str) -> list[str]:
    sql = "SELECT id FROM session WHERE substr(id, 1, length(?1)) = ?1"
    return [session for (session,) in _rows(database, sql, start)]


def folder_of(database: str, session: str) -> str:
    for (folder,) in _rows(database, "SELECT directory FROM session WHERE id = ?", session):
        return str(folder)
    return ""


def tokens(database: str, session: str) -> int:
    messages = _rows(database, "SELECT data FROM message WHERE session_id = ?", session)
    return sum(log.number(log.row_of(data.encode()).get("tokens"), "total") for (data,) in messages)


def parts(database: str, session: str) -> Iterator[tuple[bool, Json, Json, int]]:
    """Of the session and its subagents, in order.

    With each comes whether it is the session's own, its message, and its size.
    """
    sql = f"""{_FAMILY}
        SELECT message.session_id, message.data, part.data
        FROM message JOIN part ON part.message_id = message.id
        WHERE message.session_id IN family ORDER BY message.time_created, message.id, part.id"""
    for owner, message, part in _rows(database, sql, session):
        yield owner == session, log.row_of(message.encode()), log.row_of(part.encode()), len(part)
