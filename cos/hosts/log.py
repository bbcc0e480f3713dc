"""A host's JSON Lines log, searched from either end without reading all of it."""

from __future__ import annotations

import json
import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from cos.model import Json

_BLOCK = 1 << 16
TAIL = 1 << 21  # How far back a hook looks for something recent.


def size(path: str) -> int:
    return os.path.getsize(path) if os.path.isfile(path) else 0


def row_of(line: bytes) -> Json:
    """Empty for a line that is no JSON object, such as a half-written last one."""
    try:
        row = json.loads(line)
    except (ValueError, RecursionError):
        return {}
    return row if isinstance(row, dict) else {}


def forward(path: str, offset: int = 0) -> Iterator[tuple[int, bytes]]:
    """Each line with its offset."""
    if os.path.isfile(path):
        with open(path, "rb", buffering=1 << 20) as file:
            file.seek(offset)
            for line in file:
                yield offset, line
                offset += len(line)


def backward(
    path: str, end: int | None = None, most: int | None = None
) -> Iterator[tuple[int, bytes]]:
    """Each line before `end` with its offset, last first, within the last `most` bytes."""
    position = size(path) if end is None else min(end, size(path))
    floor = max(0, position - most) if most else 0
    if not position:
        return
    with open(path, "rb") as file:
        rest = b""
        while position > floor:
            step = min(max(_BLOCK, len(rest)), position - floor)
            position -= step
            file.seek(position)
            data = file.read(step) + rest
            at = position + len(data)
            rest, *lines = data.split(b"\n")
            for line in reversed(lines):
                at -= len(line) + 1
                yield at + 1, line
        if not floor:
            yield 0, rest


def number(row: object, key: str) -> int:
    value = dig(row, key)
    return value if isinstance(value, int) else 0


def dig(value: object, *keys: str) -> object:
    """A nested value, or None where the row has another shape."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
