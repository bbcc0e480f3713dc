"""`adopted.lock`: what each source became, so that a later run can tell its changes from a person's."""

from __future__ import annotations

import json
import os

from cos.files import read_text, write_raw
from cos.model import CosError
from cos.record import Record
from cos.store.index import Index

NAME = "adopted.lock"


class Written(Record):
    """A section as adopt last wrote it. All but the id and the heading are hashes."""

    id: str
    heading: str | None
    place: str
    head: str
    body: str
    disputed: str = ""  # The person's text, while the source's change to it is not merged.


class Adopted(Record):
    file: str
    namespace: str
    source_hash: str
    header: str
    sections: list[Written]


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
    found = {}
    for number, line in enumerate(read_text(path, name(index), limit=None).split("\n"), 1):
        try:
            if line.strip():
                origin, file, namespace, source_hash, header, sections = json.loads(line)
                found[origin] = Adopted(file, namespace, source_hash, header, [Written(*one) for one in sections])
        except (ValueError, TypeError):
            raise CosError(f"{name(index)}:{number}: this line is damaged", "restore it from git") from None
    return found


def save(index: Index, adopted: dict[str, Adopted]) -> None:
    rows = [
        [
            origin,
            one.file,
            one.namespace,
            one.source_hash,
            one.header,
            [[*s.fields().values()] for s in one.sections],
        ]
        for origin, one in sorted(adopted.items())
    ]
    text = "".join(json.dumps(row, ensure_ascii=False, separators=(",", ":")) + "\n" for row in rows)
    write_raw(index.project.inside(name(index)), text)
