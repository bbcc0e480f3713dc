"""What counts as the text of an agent file, or of a file that it imports."""

from __future__ import annotations

import os

from cos.record import Record

SUFFIXES = (".md", ".markdown", ".mdx", ".mdc")
# The map is the short note that `--replace` leaves in an agent file: it says where the rules are.
MAP_START = "<!-- cos map -->"
MAP_END = "<!-- end of cos map -->"
PERSONAL = "it is personal, and the corpus is shared"


class Skipped(Record):
    source: str
    why: str


def is_personal(path: str) -> bool:
    return any(name.lower().endswith(".local.md") for name in (path, os.path.realpath(path)))


def without_map(text: str) -> str:
    """Its lines stay, empty, so that the others keep their numbers."""
    before, _, rest = text.partition(MAP_START)
    inside, end, after = rest.partition(MAP_END)
    if not end:
        return text
    return before + "\n" * inside.count("\n") + after
