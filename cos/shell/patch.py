"""The files that a Codex patch touches."""

from __future__ import annotations

_MARKERS = ("*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:")


def paths(patch: str) -> tuple[str, ...]:
    # Codex trims each line before it looks for a marker. Added lines start with a plus, so they hold none.
    lines = (line.strip() for line in patch.split("\n"))
    return tuple(
        path
        for line in lines
        if line.startswith(_MARKERS) and (path := line.partition(":")[2].strip())
    )
