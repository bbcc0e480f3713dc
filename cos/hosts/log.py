"""A host's JSON Lines log, searched from either end without reading all of it.

Parsing is what costs time, so callers test a line for a telling word before they parse it.
"""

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
    if not os.path.isfile(path):
        return 0
    return os.path.getsize(path)


def row_of(line: bytes) -> Json:
    """Empty for a line that is no JSON object, such as a half-written last one."""
    try:
        row = json.loads(line)
    except (ValueError, RecursionError):
        return {}
    if not isinstance(row, dict):
        return {}
    return row


def forward(path: str, offset: int = 0) -> Iterator[tuple[int, bytes]]:
    """Each line with its offset."""
    if not os.path.isfile(path):
        return
    with open(path, "rb", buffering=1 << 20) as file:
        file.seek(offset)
        for line in file:
            yield offset, line
            offset += len(line)


def backward(
    path: str, end: int | None = None, most: int | None = None
) -> Iterator[tuple[int, bytes]]:
    """Each line before `end` with its offset, last first, within the last `most` bytes."""
    position = size(path)
    if end is not None:
        position = min(end, position)
    if not position:
        return
    floor = 0
    if most:
        floor = max(0, position - most)

    with open(path, "rb") as file:
        rest = b""  # The end of a line whose start lies in an earlier block.
        while position > floor:
            # The step doubles inside a long line, which would else be copied over and over.
            step = min(max(_BLOCK, len(rest)), position - floor)
            position -= step
            file.seek(position)
            data = file.read(step) + rest
            at = position + len(data)
            rest, *lines = data.split(b"\n")
            for line in reversed(lines):
                at -= len(line) + 1
                yield at + 1, line
        if floor == 0:
            yield 0, rest


def number(row: object, key: str) -> int:
    """0 where the row has no such number."""
    value = dig(row, key)
    if not isinstance(value, int):
        return 0
    return value


def dig(value: object, *keys: str) -> object:
    """A nested value, or None where the row has another shape."""
    for key in keys:
        if not isinstance(value, dict):
            return None
        value = value.get(key)
    return value
