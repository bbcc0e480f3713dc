"""The files that the judges' commands name, frozen for the length of a run."""

from __future__ import annotations

import os
import shutil
import subprocess
from collections.abc import Iterable

from cos.files import Unreadable, read_raw, write_raw
from cos.hosts.shell import Script

_INSPECTORS = ("grep", "test", "[", "rg")  # What these name is the work, not its measure.
_IMPLIED = {"make": ("Makefile", "makefile", "GNUmakefile"), "just": ("justfile", "Justfile")}
Frozen = dict[str, tuple[str, int]]  # A name, relative to the root if it lies inside, to its text and mode.


def named_files(commands: Iterable[str], root: str) -> Frozen:
    frozen: Frozen = {}
    for command in (one for text in commands for one in Script(text, root).commands):
        words = [] if command.words[0] in _INSPECTORS else command.words[1:]
        for word in (command.program, *words, *_IMPLIED.get(command.words[0], ())):
            path = os.path.normpath(os.path.join(command.cwd, word.rpartition("=")[2].partition("::")[0]))
            try:
                text = read_raw(path)
            except (Unreadable, ValueError):
                continue  # A folder, a program or a plain word.
            frozen[os.path.relpath(path, root) if path.startswith(root + os.sep) else path] = (
                text,
                os.stat(path).st_mode,
            )
    return frozen


def restore(frozen: Frozen, root: str, keep_in: str) -> list[str]:
    """Put back what differs, and return its names. The other version is kept, for it may be a person's."""
    changed = []
    for name, (text, mode) in frozen.items():
        path = os.path.join(root, name)
        try:
            if read_raw(path) == text and os.stat(path).st_mode == mode:
                continue
        except Unreadable:
            pass
        if os.path.lexists(path):
            os.makedirs(keep_in, exist_ok=True)
            shutil.move(path, os.path.join(keep_in, f"{os.urandom(2).hex()}-{os.path.basename(name)}"))
        write_raw(path, text)
        os.chmod(path, mode)
        changed.append(name)
    return changed


def missing_program(command: str, root: str) -> str:
    """The command's first program, if the shell cannot find it."""
    for first in Script(command, root).commands[:1]:
        asking = ["/bin/sh", "-c", 'command -v "$1"', "sh", first.program]
        if first.program.isprintable() and subprocess.run(asking, cwd=root, capture_output=True).returncode:
            return first.program
    return ""
