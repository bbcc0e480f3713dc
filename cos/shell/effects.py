"""What the reader of one program reports: writes, and other commands that the program runs.

Paths are as the command spells them. They may be relative, or hold a glob or a placeholder.
"""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence

from cos.record import Record
from cos.shell.writes import Named, Write

# Placeholders within a word.
UNKNOWN = "\x01"  # Text that only running the command would tell, such as `$(date)`.
ANY_FILE = "\x02"  # Any existing file below the folder before it, such as what `find` prints.

TEMPORARY = "/tmp/tmp.XXXXXX"  # Stands for a fresh temporary file or folder.


class Call(Record):
    """One run of a program."""

    program: str  # As written.
    arguments: list[str]
    cwd: str
    stdin: Stream
    saved: Mapping[str, Stream] = {}  # What the script has put into files before, by path.
    is_filtered: bool = False  # It is part of a pipe, or its output is saved or captured.


# Text that flows between commands. A call stands for its output, which is seldom needed.
Stream = Call | str


class Runs(Record):
    """The program starts another, as `uv run` does."""

    words: list[str]
    folder: str = "."
    listed: bool = False  # It counts among the script's commands, as that of `find -exec` does.


class Evaluates(Record):
    """The program runs shell text, as `bash -c` does."""

    text: str
    parameters: tuple[str, ...] = ()  # From `$0` on.


class Task(Record):
    """The program runs shell text that the project keeps under a name, as `npm run` does."""

    text: str
    folder: str = "."


class Hidden(Record):
    """The program could write what its command does not show."""


Effect = Write | Runs | Evaluates | Task | Hidden
Effects = Sequence[Effect]


def named(paths: list[str]) -> Sequence[Named]:
    return [Named(path) for path in paths if path and path != "-"]


def is_spelled_out(word: str) -> bool:
    return UNKNOWN not in word and ANY_FILE not in word


def below(folder: str, effects: Effects) -> Effects:
    """The effects of a program that first changes to a folder, as `git -C` does."""
    moved: list[Effect] = []
    for effect in effects:
        if isinstance(effect, Write):
            effect = effect.but(path=os.path.join(folder, effect.path))
        elif isinstance(effect, Task):
            effect = effect.but(folder=os.path.join(folder, effect.folder))
        moved.append(effect)
    return moved
