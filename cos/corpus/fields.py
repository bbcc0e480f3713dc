"""The `Name: value` lines right under a rule's heading."""

from __future__ import annotations

import re
from itertools import takewhile

from cos.corpus import globs
from cos.record import Record

NEAR_MISSES = {"path": "Paths", "glob": "Paths", "globs": "Paths", "command": "Commands"}
# The name may be bold, with the colon inside or outside.
FIELD = re.compile(
    r" {0,3}(?:\*\*)?(paths?|globs?|commands?|when|otherwise|replaced[ -]+by|forbid|require)"
    r"(?:\*\*)?[ \t]*:(?:\*\*(?=\s))?(.*)",
    re.I,
)
_LIST_ITEM = re.compile(r"\s*[-*+]\s+(`[^`]+`|\S+)\s*$")
_REMARK = r"(?<=`)\s+\([^()]*\)"
_BARE_GLOB = r"(^|,)\s*[^\s,]*[*/][^\s,]*\s*(,|$)"
_CODE_SPANS = re.compile(r"(`[^`]+`[\s,]*)+")
CHECKS = ("forbid", "require")
_LISTS = ("paths", "commands", "forbid")


class Field(Record):
    name: str
    value: str
    line: int  # From 0.

    @property
    def is_plainly_meant(self) -> bool:
        """In text that was not written for cos: whether it is harmless, or surely no prose."""
        if self.name in ("when", "otherwise"):
            return True
        if self.name in CHECKS:
            # Prose has spaces, and no backticks.
            items = self.value.removeprefix("change ").split(",")
            return "`" in self.value or all(len(item.split()) == 1 for item in items)
        if self.name == "replaced by":
            return self.value.startswith("[#")
        return self.name not in NEAR_MISSES and _CODE_SPANS.fullmatch(self.value) is not None

    @property
    def items(self) -> list[str]:
        """A comma list, with or without backticks. A remark in parentheses is no item."""
        pieces = re.split(r"`([^`]*)`", re.sub(_REMARK, "", self.value))
        if len(pieces) == 1:
            return globs.split(pieces[0])
        items = []
        for at, text in enumerate(pieces):
            # Beside items in backticks, bare text is prose unless it looks like a glob.
            is_in_backticks = at % 2 == 1
            if is_in_backticks or re.search(_BARE_GLOB, text):
                items += globs.split(text)
        return items


def read(lines: list[str], start: int, end: int) -> list[Field]:
    """Blank lines may stand between fields, since formatters put them there."""
    fields: list[Field] = []
    takes_list_items = False
    for number in range(start, end):
        line = lines[number]
        if not line.strip():
            continue
        found = FIELD.match(line)
        if found:
            name = re.sub(r"[ -]+", " ", found[1].lower())
            fields.append(Field(name, found[2].strip(), number))
            takes_list_items = not fields[-1].value
            continue
        if not fields:
            break
        last = fields[-1]
        item = _LIST_ITEM.match(line)
        if takes_list_items and item:
            fields[-1] = last.but(value=f"{last.value}, {item[1]}".removeprefix(", "))
        elif not lines[number - 1].strip():
            break  # A new paragraph starts the rule's text.
        elif _wraps(last, line):
            fields[-1] = _continued(last, line)
        elif not _field_follows(lines, number, end):
            break
        elif last.name not in _LISTS:
            # Prose between two fields belongs to a condition, but is no item of a list.
            fields[-1] = _continued(last, line)
    return fields


def _continued(field: Field, line: str) -> Field:
    separator = ", " if field.name in _LISTS else " "
    return field.but(value=f"{field.value}{separator}{line.strip()}".strip(", "))


def _wraps(field: Field, line: str) -> bool:
    """Whether a line plainly goes on with the field above it."""
    if not field.value or field.value.endswith(",") or line[0].isspace():
        return True
    is_unfinished = not field.value.endswith((".", "]"))
    return field.name in ("when", "otherwise") and is_unfinished and not line[0].isupper()


def _field_follows(lines: list[str], number: int, end: int) -> bool:
    """Within the next lines of the same paragraph."""
    paragraph = takewhile(str.strip, lines[number : min(number + 6, end)])
    return any(map(FIELD.match, paragraph))
