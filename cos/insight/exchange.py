"""History between machines, as JSON Lines.

Every record has a key, so importing twice changes nothing.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from enum import StrEnum
from itertools import islice
from typing import Annotated, Literal

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from cos.insight.selection import Selection
from cos.masking import masked
from cos.model import CosError
from cos.project import Project
from cos.store import merging
from cos.store.ledger import Ledger
from cos.store.snapshot import Row, Scope, Snapshot

_BATCH = 100  # Records in one transaction, so that hooks get their turn.
# Reports join these values with spaces, so none may hold one.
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


_AnyRecord = _Load | _Fact | _Text
_READER: TypeAdapter[_AnyRecord] = TypeAdapter(Annotated[_AnyRecord, Field(discriminator="type")])


def records(project: Project, selection: Selection, include: Collection[Private]) -> Iterator[Row]:
    """A wrong selection is refused at once, before the caller opens a file for the records."""
    snapshot, scope = selection.resolve(project)
    if snapshot is None:
        return iter(())
    return _records(snapshot, scope, include)


def _records(snapshot: Snapshot, scope: Scope, include: Collection[Private]) -> Iterator[Row]:
    for load in snapshot.load_records(scope):
        if Private.intents not in include:
            del load["intent"]
        if Private.targets not in include:
            del load["target"]
        yield {"type": "load", "format": 1, **load}
    for fact in snapshot.fact_records(scope):
        yield {"type": "fact", "format": 1, **fact}
    if Private.texts in include:
        for text in snapshot.text_records(scope):
            yield {"type": "text", "format": 1, **text}


def is_export(start: str) -> bool:
    """Whether a file that starts like this was written by `cos export`."""
    return re.match(r'\s*\{"type": ?"(load|fact|text)", ?"format": ?\d', start) is not None


def import_files(project: Project, paths: list[str]) -> dict[str, int]:
    """The files are read twice: every one is checked before anything is written."""
    total = sum(1 for _ in _read_all(paths))
    ledger = Ledger(project)
    new = 0
    pending = _read_all(paths)
    while batch := list(islice(pending, _BATCH)):
        with ledger:
            for record in batch:
                if _store(ledger, record):
                    new += 1
    return {"records": total, "new": new}


def _read_all(paths: list[str]) -> Iterator[_AnyRecord]:
    for path in paths:
        yield from _read(path)


def _read(path: str) -> Iterator[_AnyRecord]:
    number = 0
    try:
        with open(path, encoding="utf-8-sig") as file:
            for number, line in enumerate(file, 1):
                if line.strip():
                    yield _parse(line, path, number)
    except UnicodeDecodeError:
        remedy = "write it with `cos export --output FILE`"
        raise CosError(f"{path}:{number + 1}: the file is not UTF-8", remedy) from None


def _parse(line: str, path: str, number: int) -> _AnyRecord:
    try:
        return _READER.validate_json(line)
    except ValidationError as error:
        fault = error.errors()[0]
        # The location starts with the record's type. It is empty if the line is no record at all.
        field = ".".join(map(str, fault["loc"][1:]))
        message = f"{field}: {fault['msg']}" if field else fault["msg"]
        remedy = "export it again with this version of cos; nothing was imported"
        raise CosError(f"{path}:{number}: {message}", remedy) from None


def _store(ledger: Ledger, record: _AnyRecord) -> bool:
    """Whether the record was new."""
    match record:
        case _Text():
            return merging.add_text(ledger, record.model_dump())
        case _Fact():
            return merging.add_fact(ledger, record.model_dump())
        case _Load():
            # The machine that wrote the file may have known fewer kinds of credential.
            record.intent = masked(record.intent)
            record.target = masked(record.target)
            return merging.add_load(ledger, record.model_dump())
