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
    if parts[-1] == "**":
        parts.append("*")  # `src/**` matches what is in the folder, and not `src` itself.
    return parts


def _segments_meet(one: str, other: str) -> bool:
    return _meet(_pieces(one), _pieces(other), "*", _characters_meet)


def _pieces(segment: str) -> list[str]:
    """Each is a star, or stands for one character."""
    pieces = []
    for piece in _PIECE.findall(segment):
        if piece.startswith("*"):
            piece = "*"
        pieces.append(piece)
    return pieces


def _is_wildcard(piece: str) -> bool:
    return piece == "?" or (piece.startswith("[") and len(piece) > 1)


def _characters_meet(one: str, other: str) -> bool:
    if _is_wildcard(other):
        one, other = other, one
    if _is_wildcard(other):
        return True
    character = other[-1]  # Without the backslash that may escape it.
    if _is_wildcard(one):
        return fnmatchcase(character, one.replace("[^", "[!"))
    return one[-1] == character


def _meet(
    one: Sequence[str], other: Sequence[str], star: str, same: Callable[[str, str], bool]
) -> bool:
    """A search through both patterns at once. A star takes any number of the other's items."""
    stack = [(0, 0)]  # Pairs of positions.
    seen = set()
    while stack:
        at = stack.pop()
        i, j = at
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
