"""Whether two agents' paths concern the same files."""

from __future__ import annotations

_WILDCARDS = "*?{"  # Not `[`, which web frameworks put in the names of files.


def is_a_place(path: str) -> bool:
    """The whole tree is none, nor is a file whose name a command does not spell out."""
    return path != "./" and path.isprintable()


def meet(one: str, other: str) -> bool:
    """Each is a file, a glob, or a folder with its slash."""
    if not (is_a_place(one) and is_a_place(other)):
        return False
    return one == other or _takes_in(one, other) or _takes_in(other, one)


def _takes_in(wide: str, path: str) -> bool:
    if wide.endswith("/"):
        return path.startswith(wide)
    if not any(wildcard in wide for wildcard in _WILDCARDS):
        return False
    from cos.corpus import globs

    try:
        return any(glob.matches(path) for glob in globs.compile_all([wide]))
    except ValueError:
        return False  # It is the name of a file, such as one with an open brace.
