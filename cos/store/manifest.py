"""`adopted.lock`: what each source became, so that its changes can be told from a person's."""

from __future__ import annotations

import json
import os

from cos.corpus import conflicts
from cos.files import Unreadable, read_text, write_raw
from cos.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from cos.model import Settings
    from cos.project import Project
    from cos.store.index import Index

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
    """What became of one source."""

    file: str  # Empty for a copy of another source.
    namespace: str
    source_hash: str
    header: str  # A hash of the front matter that adopt wrote.
    scope: list[Any] | None  # Always, and each list of globs; None for a plain guide.
    sections: list[Written]
    # The scope of the replaced files that shared this text or imported it. It goes on holding.
    inherited: list[Any] | None = None
    # Whether comments that the source's tool drops stay out of the rules. Where they have been
    # in the rules from the first, they remain.
    drops_comments: bool = False


def blank(file: str = "", namespace: str = "") -> Adopted:
    """The record of a source from which nothing has been written."""
    return Adopted(file, namespace, source_hash="", header="", scope=None, sections=[])


def digest(text: str) -> str:
    from hashlib import blake2b  # Slow to load, and `cos check` often needs no hash.

    return blake2b(text.strip().encode(), digest_size=6).hexdigest()


def name(index: Index) -> str:
    return name_under(index.settings)


def name_under(settings: Settings) -> str:
    return os.path.normpath(os.path.join(*settings.rules[:1], NAME))


def load(index: Index) -> dict[str, Adopted]:
    return read(index.project, name(index))


def read(project: Project, file: str) -> dict[str, Adopted]:
    """By origin. One line of JSON for each source keeps the file easy to merge."""
    path = project.inside(file)
    if not os.path.exists(path):
        return {}
    text = read_text(path, file, limit=None)
    conflicts.refuse(file, conflicts.find(text))
    found = {}
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            row = json.loads(line)
            found[row["origin"]] = _from_row(row)
        except (ValueError, TypeError, KeyError):
            remedy = "restore it from git"
            raise Unreadable(file, "this line is damaged", remedy, number) from None
    return found


def _from_row(row: dict[str, Any]) -> Adopted:
    return Adopted(
        row["file"],
        row["namespace"],
        row["source_hash"],
        row["header"],
        row["scope"],
        [Written(*section) for section in row["sections"]],
        row.get("inherited"),
        row.get("drops_comments", False),
    )


def save(index: Index, adopted: dict[str, Adopted]) -> None:
    lines = []
    for origin, record in sorted(adopted.items()):
        row = {"origin": origin, **record.fields()}
        row["sections"] = [list(section.fields().values()) for section in record.sections]
        if not record.drops_comments:
            del row["drops_comments"]
        lines.append(json.dumps(row, ensure_ascii=False, separators=(",", ":")) + "\n")
    write_raw(index.project.inside(name(index)), "".join(lines))
