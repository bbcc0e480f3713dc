"""The calls of cos within a shell script."""

from __future__ import annotations

import os

from cos.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cos.shell.script import Command, Script

_LAUNCHERS = ("uv", "uvx", "poetry", "pipx", "pdm")


class CosCall(Record):
    name: str  # The subcommand, such as `anchor`.
    words: list[str]  # What follows the name.
    cwd: str  # With `-C` applied.
    alone: bool  # The model gets its output unfiltered, and little else.
    end: int  # Where the name ends in the script's bytes; 0 if that is not known.


def cos_calls(script: Script) -> list[CosCall]:
    # One more command is allowed for, as in `cd project && cos anchor`.
    is_short = len(script.commands) <= 2
    calls = []
    for command in script.commands:
        call = _call(command)
        if call is not None:
            calls.append(call.but(alone=call.alone and is_short))
    return calls


def _call(command: Command) -> CosCall | None:
    words = command.words
    if not _runs_cos(words):
        return None
    cwd = command.cwd
    at = words.index("cos") + 1
    while at + 1 < len(words) and words[at] == "-C":
        cwd = os.path.join(cwd, words[at + 1])
        at += 2
    if at == len(words):
        return None
    end = command.ends[at] if command.ends else 0
    return CosCall(words[at], words[at + 1 :], cwd, command.alone, end)


def _runs_cos(words: list[str]) -> bool:
    program = words[0]
    if program in _LAUNCHERS or program.startswith("python"):
        return "cos" in words[1:3]
    return program == "cos"
