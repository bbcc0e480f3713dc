"""The `Name: value` lines right under a rule's heading."""

from __future__ import annotations

import re

from cos.corpus import globs
from cos.record import Record

FIELD = re.compile(
    r" {0,3}(?:\*\*)?(paths|commands|when|otherwise|replaced[ -]+by)(?:\*\*)?[ \t]*:(?:\*\*(?=\s))?(.*)", re.I
)
_ITEM = re.compile(r"\s*[-*+]\s+(`[^`]+`|\S+)\s*$")


class Field(Record):
    name: str
    value: str
    line: int  # From 0.

    @property
    def items(self) -> list[str]:
        """The code spans in the value or, where it has none, its comma list."""
        spans = re.findall(r"`([^`]+)`", self.value)
        return [item for text in spans or [self.value] for item in globs.split(text)]


def read(lines: list[str], start: int, end: int) -> list[Field]:
    """Blank lines may stand between fields, since formatters put them there."""
    fields: list[Field] = []
    listing = False
    for number in range(start, end):
        line = lines[number]
        if not line.strip():
            continue
        if found := FIELD.match(line):
            fields.append(Field(re.sub(r"[ -]+", " ", found[1].lower()), found[2].strip(), number))
            listing = not fields[-1].value
        elif listing and (item := _ITEM.match(line)):
            fields[-1] = fields[-1].but(value=f"{fields[-1].value}, {item[1]}".removeprefix(", "))
        elif fields and lines[number - 1].strip() and _wraps(fields[-1], line):
            fields[-1] = fields[-1].but(value=f"{fields[-1].value} {line.strip()}".strip())
        else:
            break
    return fields


def _wraps(field: Field, line: str) -> bool:
    if not field.value or field.value.endswith(","):
        return True
    return field.name in ("when", "otherwise") and not field.value.endswith((".", "]")) and not line[0].isupper()
