"""Whether two agents' paths concern the same files."""

from __future__ import annotations

from cos.gate.course import is_a_place, is_wide


def meet(one: str, other: str) -> bool:
    """Each is a file, a glob, or a folder with its slash."""
    if not (is_a_place(one) and is_a_place(other)):
        return False
    return one == other or _takes_in(one, other) or _takes_in(other, one)


def _takes_in(wide: str, path: str) -> bool:
    if wide.endswith("/"):
        return path.startswith(wide)
    if not is_wide(wide):
        return False
    from cos.corpus import globs

    try:
        return any(glob.matches(path) for glob in globs.compile_all([wide]))
    except ValueError:
        return False  # It is the name of a file, such as one with an open brace.
