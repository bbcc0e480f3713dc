"""Recognising the sections of a source that has changed, so that each keeps its anchor."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Callable

from cos.store.manifest import Written, digest


def _body_unless_empty(section: Written) -> object:
    if section.body == digest(""):
        return section  # That two sections are both empty says nothing about them.
    return section.body


# What two versions of one section may have in common, the strongest evidence first.
_LIKENESSES: tuple[Callable[[Written], object], ...] = (
    lambda section: (section.place, section.body),
    lambda section: section.place,
    lambda section: (section.heading, section.body),
    _body_unless_empty,
    lambda section: section.heading,
)


def recognised(current: list[Written], former: list[Written]) -> dict[int, str]:
    """The id of each current section that has or had one, by the section's position."""
    ids = {}
    for position, section in enumerate(current):
        if section.id:  # The source itself gives this anchor.
            ids[position] = section.id
    if not former:
        return ids
    for likeness in _LIKENESSES:
        ids |= _by_likeness(likeness, ids, current, former)
    return ids | _by_neighbours(ids, len(current), former)


def _by_likeness(
    likeness: Callable[[Written], object],
    ids: dict[int, str],
    current: list[Written],
    former: list[Written],
) -> dict[int, str]:
    """Sections that look alike are paired in their order."""
    used = set(ids.values())
    free: dict[object, deque[str]] = defaultdict(deque)
    for section in former:
        if section.id not in used:
            free[likeness(section)].append(section.id)
    found = {}
    for position, section in enumerate(current):
        if position not in ids and free[likeness(section)]:
            found[position] = free[likeness(section)].popleft()
    return found


def _by_neighbours(ids: dict[int, str], total: int, former: list[Written]) -> dict[int, str]:
    """Pair the sections whose title and text have both changed.

    That is safe only where as many of them as before follow the same recognised section.
    """
    new_after: dict[str, list[int]] = defaultdict(list)
    neighbour = ""  # The start of the file.
    for position in range(total):
        if position in ids:
            neighbour = ids[position]
        else:
            new_after[neighbour].append(position)

    old_after: dict[str, list[str]] = defaultdict(list)
    used = set(ids.values())
    neighbour = ""
    for section in former:
        if section.id in used:
            neighbour = section.id
        else:
            old_after[neighbour].append(section.id)

    found: dict[int, str] = {}
    for neighbour, positions in new_after.items():
        if len(positions) == len(old_after[neighbour]):
            found.update(zip(positions, old_after[neighbour], strict=True))
    return found
