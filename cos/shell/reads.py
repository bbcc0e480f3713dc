"""The files that a command shows by name. A search shows none."""

from __future__ import annotations

import os

from cos.shell.options import table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cos.shell.script import Script

_VIEWERS = table("bat cat head less more nl sed tail")


def may_show_a_file(text: str) -> bool:
    """A quick filter that needs no parser. After a pipe, a viewer only cuts some output."""
    for separator in ("&&", "||", ";", "(", "'", '"'):
        text = text.replace(separator, "\n")
    for line in text.split("\n"):
        words = line.split()
        if words and os.path.basename(words[0]) in _VIEWERS:
            return True
    return False


def shown_files(text: str, cwd: str) -> list[str]:
    """Absolute paths of files that exist."""
    if not may_show_a_file(text):
        return []
    from cos.shell.script import Script

    return shown_by(Script(text, cwd))


def shown_by(script: Script) -> list[str]:
    found = []
    for command in script.commands:
        program, *arguments = command.words
        if program not in _VIEWERS:
            continue
        for word in arguments:
            path = os.path.join(command.cwd, word)
            if path.isprintable() and os.path.isfile(path):
                found.append(path)
    return found
