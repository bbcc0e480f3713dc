"""History between machines, as JSON Lines. Every record has a key, so importing twice changes nothing."""

from __future__ import annotations

import json
import re
import sqlite3
from collections.abc import Collection, Iterator
from enum import StrEnum
from itertools import islice
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from cos.insight import history
from cos.masking import masked
from cos.model import CosError
from cos.project import Project
from cos.store.ledger import Ledger

_BATCH = 100  # Records in one transaction, so that hooks get their turn.
Word = Annotated[str, Field(pattern=r"^\S*$")]


class Private(StrEnum):
    """What leaves the machine only when it is asked for by name."""

    intents = "intents"
    targets = "targets"
    texts = "texts"


class _Record(BaseModel):
    format: Literal[1] = 1


class _Event(_Record):
    key: str
    at: Annotated[float, Field(ge=0, lt=1e11)]
    consumer: str
    session: str
    agent: str
    kind: str


class _Entry(BaseModel):
    rule: Annotated[str, Field(pattern=r"^\S+$")]
    hash: Word
    via: Word
    source: Word
    bytes: Annotated[int, Field(ge=0, lt=1 << 40)]


class _Load(_Event):
    type: Literal["load"]
    intent: str = ""
    target: str = ""
    mode: str
    roots: list[Word]
    routed: bool
    proof: str
    rules: list[_Entry]


class _Fact(_Event):
    type: Literal["fact"]
    subject: str
    detail: str


class _Text(_Record):
    type: Literal["text"]
    hash: str
    text: str


_Any = _Load | _Fact | _Text
_READER: TypeAdapter[_Any] = TypeAdapter(Annotated[_Any, Field(discriminator="type")])


def records(
    project: Project, selection: history.Selection, include: Collection[Private]
) -> Iterator[dict[str, Any]]:
    """A wrong selection is refused at once, before the caller opens a file for the records."""
    db = history.snapshot(project)
    where, values = selection.where(db)
    return _records(db, where, values, include) if db else iter(())


def _records(
    db: sqlite3.Connection, where: str, values: list[Any], include: Collection[Private]
) -> Iterator[dict[str, Any]]:
    db.row_factory = lambda cursor, row: dict(
        zip((column[0] for column in cursor.description), row, strict=True)
    )
    hidden = [
        "id",
        "bytes",
        *(one[:-1] for one in (Private.intents, Private.targets) if one not in include),
    ]
    entries = f"SELECT {', '.join(_Entry.model_fields)} FROM load_rules WHERE load = ?"
    for row in db.execute(f"SELECT * FROM loads WHERE {where} ORDER BY id", values):
        row |= {"roots": json.loads(row["roots"]), "routed": bool(row["routed"])}
        row["rules"] = db.execute(entries, [row["id"]]).fetchall()
        yield {"type": "load", "format": 1} | {
            name: value for name, value in row.items() if name not in hidden
        }
    for row in db.execute(f"SELECT * FROM facts WHERE {where} ORDER BY at", values):
        yield {"type": "fact", "format": 1, **row}
    loaded = f"SELECT * FROM texts WHERE hash IN (SELECT hash FROM load_rules JOIN loads ON load = id WHERE {where})"
    for row in db.execute(loaded, values) if Private.texts in include else ():
        yield {"type": "text", "format": 1, **row}


def is_export(start: str) -> bool:
    """Whether a file that starts like this was written by `cos export`."""
    return re.match(r'\s*\{"type": ?"(load|fact|text)", ?"format": ?\d', start) is not None


def import_files(project: Project, paths: list[str]) -> dict[str, int]:
    """Every file is checked before anything is written."""
    total = sum(1 for path in paths for _ in _read(path))
    ledger, new = Ledger(project), 0
    pending = (record for path in paths for record in _read(path))
    while batch := list(islice(pending, _BATCH)):
        with ledger:
            new += sum(_store(ledger, record) for record in batch)
    return {"records": total, "new": new}


def _read(path: str) -> Iterator[_Any]:
    number = 0
    try:
        with open(path, encoding="utf-8-sig") as file:
            for number, line in enumerate(file, 1):  # noqa: B007
                if line.strip():
                    record = _READER.validate_json(line)
                    if isinstance(record, _Load):
                        record.intent = masked(record.intent)
                        record.target = masked(record.target)
                    yield record
    except UnicodeDecodeError:
        raise CosError(
            f"{path}:{number + 1}: the file is not UTF-8",
            "write it with `cos export --output FILE`",
        ) from None
    except ValidationError as error:
        fault = error.errors()[0]
        what = f"{'.'.join(map(str, fault['loc'][1:]))}: {fault['msg']}".removeprefix(": ")
        raise CosError(
            f"{path}:{number}: {what}",
            "export it again with this version of cos; nothing was imported",
        ) from None


def _store(ledger: Ledger, record: _Any) -> bool:
    """Whether the record was new."""
    if isinstance(record, _Text):
        sql = "INSERT OR IGNORE INTO texts VALUES (?, ?)"
        return bool(ledger.change(sql, record.hash, record.text))
    fields = record.model_dump(exclude={"type", "format", "rules"})
    if isinstance(record, _Load):
        fields |= {
            "roots": json.dumps(record.roots),
            "bytes": sum(entry.bytes for entry in record.rules),
        }
    columns, marks = ", ".join(fields), ", ".join("?" * len(fields))
    sql = f"INSERT OR IGNORE INTO {record.type}s ({columns}) VALUES ({marks})"
    number = ledger.insert(sql, *fields.values())
    if isinstance(record, _Load) and number is not None:
        rows = [(number, at, *entry.model_dump().values()) for at, entry in enumerate(record.rules)]
        ledger.many("INSERT INTO load_rules VALUES (?, ?, ?, ?, ?, ?, ?)", rows)
    elif isinstance(record, _Load):  # A later export may know more.
        for name, unknown in (("intent", ""), ("target", ""), ("proof", "pending")):
            if fields[name] not in (unknown, "none"):
                ledger.rows(
                    f"UPDATE loads SET {name} = ? WHERE key = ? AND {name} = ?",
                    fields[name],
                    record.key,
                    unknown,
                )
    return number is not None
