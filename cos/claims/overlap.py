"""Whether some path could match two globs."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase

_PIECE = re.compile(r"\*+|\[[!^]?\]?[^\]]*\]|\\.|.", re.S)


def overlap(one: str, other: str) -> bool:
    """For brace-free globs from the same root. Two character classes are taken to meet."""
    return _meet(_segments(one), _segments(other), "**", _segments_meet)


def _segments(glob: str) -> list[str]:
    parts = glob.split("/")
    return [*parts, "*"] if parts[-1] == "**" else parts


def _segments_meet(one: str, other: str) -> bool:
    pieces = (
        [piece[0] if piece[0] == "*" else piece for piece in _PIECE.findall(segment)]
        for segment in (one, other)
    )
    return _meet(next(pieces), next(pieces), "*", _characters_meet)


def _characters_meet(one: str, other: str) -> bool:
    wide = [piece for piece in (one, other) if piece == "?" or (piece[0] == "[" and len(piece) > 1)]
    if len(wide) == 1:
        return fnmatchcase((other if wide[0] is one else one)[-1], wide[0].replace("[^", "[!"))
    return bool(wide) or one[-1] == other[-1]


def _meet(
    one: Sequence[str], other: Sequence[str], star: str, same: Callable[[str, str], bool]
) -> bool:
    """A search through both patterns at once. A star takes any number of the other's items."""
    stack, seen = [(0, 0)], set()
    while stack:
        i, j = at = stack.pop()
        if at == (len(one), len(other)):
            return True
        if at in seen or i > len(one) or j > len(other):
            continue
        seen.add(at)
        if star in (*one[i : i + 1], *other[j : j + 1]):
            stack += [(i + 1, j), (i, j + 1)]
        elif i < len(one) and j < len(other) and same(one[i], other[j]):
            stack.append((i + 1, j + 1))
    return False
