"""The `Name: value` lines right under a rule's heading."""

from __future__ import annotations

import re
from itertools import takewhile

from cos.corpus import globs
from cos.record import Record

NEAR_MISSES = {"path": "Paths", "glob": "Paths", "globs": "Paths", "command": "Commands"}
FIELD = re.compile(
    r" {0,3}(?:\*\*)?(paths?|globs?|commands?|when|otherwise|replaced[ -]+by)(?:\*\*)?[ \t]*:(?:\*\*(?=\s))?(.*)",
    re.I,
)
_ITEM = re.compile(r"\s*[-*+]\s+(`[^`]+`|\S+)\s*$")


class Field(Record):
    name: str
    value: str
    line: int  # From 0.

    @property
    def items(self) -> list[str]:
        """A comma list, with or without backticks. A remark in parentheses is no item."""
        pieces = re.split(r"`([^`]*)`", re.sub(r"(?<=`)\s+\([^()]*\)", "", self.value))
        is_item = [
            at % 2 or len(pieces) == 1 or re.search(r"(^|,)\s*[^\s,]*[*/][^\s,]*\s*(,|$)", text)
            for at, text in enumerate(pieces)
        ]
        return [
            item
            for text, counts in zip(pieces, is_item, strict=True)
            if counts
            for item in globs.split(text)
        ]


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
        elif (
            fields
            and lines[number - 1].strip()
            and (_wraps(fields[-1], line) or _field_follows(lines, number, end))
        ):
            is_list = fields[-1].name in ("paths", "commands")
            if not is_list or _wraps(fields[-1], line):
                fields[-1] = fields[-1].but(
                    value=f"{fields[-1].value}{', ' if is_list else ' '}{line.strip()}".strip(", ")
                )
        else:
            break
    return fields


def _wraps(field: Field, line: str) -> bool:
    if not field.value or field.value.endswith(",") or line[0].isspace():
        return True
    return (
        field.name in ("when", "otherwise")
        and not field.value.endswith((".", "]"))
        and not line[0].isupper()
    )


def _field_follows(lines: list[str], number: int, end: int) -> bool:
    """Within the next lines of the same paragraph."""
    return any(map(FIELD.match, takewhile(str.strip, lines[number : min(number + 6, end)])))
