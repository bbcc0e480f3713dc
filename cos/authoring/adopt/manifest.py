"""`adopted.lock`: what each source became, so that a later run can tell its changes from a person's."""

from __future__ import annotations

import json
import os

from cos.corpus import conflicts
from cos.files import Unreadable, read_text, write_raw
from cos.record import Record
from cos.store.index import Index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

NAME = "adopted.lock"
REPLACED = "replaced:"  # Before the origin of a source that has given way to the map.


class Written(Record):
    """A section as adopt last wrote it. All but the id and the heading are hashes."""

    id: str
    heading: str | None
    place: str
    head: str
    body: str
    disputed: str = ""  # The person's text, while the source's change to it is not merged.


class Adopted(Record):
    file: str  # Empty for a copy of another source.
    namespace: str
    source_hash: str
    header: str
    scope: list[Any] | None  # Always, and the globs; None for a plain guide.
    sections: list[Written]
    # The scope of the replaced files that shared this text or imported it. It goes on holding.
    inherited: list[Any] | None = None


def digest(text: str) -> str:
    from hashlib import blake2b

    return blake2b(text.strip().encode(), digest_size=6).hexdigest()


def name(index: Index) -> str:
    return os.path.normpath(os.path.join(*index.settings.rules[:1], NAME))


def load(index: Index) -> dict[str, Adopted]:
    """By origin. One line of JSON for each source keeps the file easy to merge."""
    path = index.project.inside(name(index))
    if not os.path.exists(path):
        return {}
    text = read_text(path, name(index), limit=None)
    conflicts.refuse(name(index), conflicts.find(text))
    found = {}
    for number, line in enumerate(text.split("\n"), 1):
        try:
            if line.strip():
                row = json.loads(line)
                origin, sections = row.pop("origin"), [Written(*one) for one in row.pop("sections")]
                found[origin] = Adopted(
                    row["file"],
                    row["namespace"],
                    row["source_hash"],
                    row["header"],
                    row["scope"],
                    sections,
                    row.get("inherited"),
                )
        except (ValueError, TypeError, KeyError, AttributeError):
            raise Unreadable(
                name(index),
                "this line is damaged",
                "restore it from git",
                number,
            ) from None
    return found


def save(index: Index, adopted: dict[str, Adopted]) -> None:
    rows = [
        {
            "origin": origin,
            **one.fields(),
            "sections": [[*written.fields().values()] for written in one.sections],
        }
        for origin, one in sorted(adopted.items())
    ]
    text = "".join(
        json.dumps(row, ensure_ascii=False, separators=(",", ":")) + "\n" for row in rows
    )
    write_raw(index.project.inside(name(index)), text)
