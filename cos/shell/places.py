"""From a write as a command spells it to writes at absolute paths."""

from __future__ import annotations

import os
from itertools import islice

from cos.shell.effects import ANY_FILE, UNKNOWN, is_spelled_out
from cos.shell.writes import Named, Sweep, Unnamed, Write

_MOST_NAMED = 200
_MOST_MATCHES = 10_000


def absolute(word: str, cwd: str) -> str:
    return os.path.normpath(os.path.join(cwd, word.replace("\0", "")))


def resolve(write: Write, cwd: str) -> list[Write]:
    path = absolute(write.path, cwd)
    if not is_spelled_out(path):
        return [_with_placeholder(write, path)]
    is_glob = "*" in path or "?" in path
    if is_glob and not os.path.lexists(path):
        return _matches(path)
    if isinstance(write, Sweep) and os.path.isfile(path):
        return [Named(path)]
    return [write.but(path=path)]


def _split_before(path: str, characters: str) -> tuple[str, str]:
    """The folder that is spelled out, and the rest of the path."""
    first = min(path.index(character) for character in characters if character in path)
    folder = os.path.dirname(path[:first])
    return folder, path[len(folder) :].lstrip("/")


def _with_placeholder(write: Write, path: str) -> Write:
    folder, rest = _split_before(path, UNKNOWN + ANY_FILE + "*")
    if isinstance(write, Sweep):
        return write.but(path=folder, endings=write.endings or _endings(rest))
    if not isinstance(write, Named):
        return write.but(path=folder)
    if ANY_FILE in rest:
        return Sweep(folder, _endings(rest))
    if "/" not in rest and _endings(rest):
        # The rules for `src/*.txt` also hold for `src/$(date).txt`.
        return Named(path.replace(UNKNOWN, "*"))
    return Unnamed(folder)


def _endings(pattern: str) -> tuple[str, ...]:
    from cos.shell.streams import ending

    found = ending(pattern.replace(ANY_FILE, "*").replace(UNKNOWN, "*"))
    if found:
        return (found,)
    return ()


def _matches(path: str) -> list[Write]:
    """`**` reaches into every folder, as it does in zsh and in tools that expand it themselves."""
    from wcmatch import glob

    folder, pattern = _split_before(path, "*?")
    found = glob.iglob(pattern, root_dir=folder, flags=glob.GLOBSTAR)
    matches = [absolute(match, folder) for match in islice(found, _MOST_MATCHES)]
    if not matches and "**" in pattern:
        return [Sweep(folder, _endings(pattern))]
    if not matches:
        return [Named(path)]
    if len(matches) <= _MOST_NAMED:
        return [Named(match) for match in matches]
    # One file of each folder and type brings the rules that are bound to such paths.
    samples = {}
    for match in matches:
        kind = (os.path.dirname(match), os.path.splitext(match)[1])
        samples[kind] = match
    return [Sweep(folder, _endings(pattern)), *map(Named, samples.values())]
