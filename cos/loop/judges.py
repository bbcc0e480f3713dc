"""The files that the judges' commands name, frozen for the length of a run."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Iterable

from cos.files import Unreadable, read_raw, write_raw
from cos.hosts import log, programs
from cos.hosts.shell import Command, Script
from cos.loop.plan import Plan
from cos.loop.tasks import Item
from cos.project import within

_INSPECTORS = ("grep", "test", "[", "rg")  # What these name is the work, not its measure.
_FOLDER = re.compile(r"-[a-z]*C|--prefix")
_PACKAGE = "package.json"
_IMPLIED = {
    **dict.fromkeys(("npm", "pnpm", "yarn", "bun"), (_PACKAGE,)),
    "make": ("Makefile", "makefile", "GNUmakefile"),
    "just": ("justfile", "Justfile"),
}
Frozen = dict[
    str, tuple[str, int]
]  # A name, relative to the root unless the command has it absolute, to its text and mode.


def for_plan(plan: Plan, items: list[Item], root: str) -> Frozen:
    judges = [plan.judge, plan.evaluator]
    own = [
        (item, text)
        for item in items
        for text in (*judges, item.judge)
        if text == item.judge or "COS_TASK" in text
    ]
    frozen = named_files(
        [*judges, *(f"COS_TASK={shlex.quote(item.id)}; {text}" for item, text in own if text)], root
    )
    # Of the set-up only the script: a task may well change the requirements that it installs.
    frozen |= {
        n: one
        for n, one in named_files([plan.setup], root).items()
        if n.endswith(".sh") or one[1] & 0o100
    }
    return frozen


def named_files(commands: Iterable[str], root: str) -> Frozen:
    frozen: Frozen = {}
    for command in (one for text in commands for one in Script(text, root).commands):
        for word in _names(command):
            name = word.rpartition("=")[2].partition("::")[0]
            path = os.path.normpath(os.path.join(command.cwd, name))
            try:
                text = read_raw(path)
            except (Unreadable, ValueError):
                continue  # A folder, a program or a plain word.
            moves_along = within(path, root) and not os.path.isabs(name)
            frozen[os.path.relpath(path, root) if moves_along else path] = (
                text,
                os.stat(path).st_mode,
            )
    return frozen


def _names(command: Command) -> list[str]:
    program, *words = command.words
    if program in _INSPECTORS:
        return []
    folder = os.path.join(
        "",
        *programs.values(
            words, *(word for word in words if _FOLDER.fullmatch(word)), "--directory"
        ),
    )
    modules = programs.values(words, "-m") if program.startswith("python") else []
    implied = [os.path.join(folder, name) for name in _IMPLIED.get(program, ())]
    return [
        command.program,
        *words,
        *implied,
        *(f"{module.replace('.', '/')}.py" for module in modules),
    ]


def differing(frozen: Frozen, root: str) -> list[str]:
    def is_intact(path: str, text: str, mode: int) -> bool:
        try:
            now = read_raw(path)
        except Unreadable:
            return False
        if os.path.basename(path) == _PACKAGE:  # Its scripts judge. Its dependencies are work.
            return all(
                _scripts(now).get(name) == command for name, command in _scripts(text).items()
            )
        return now == text and os.stat(path).st_mode == mode

    return [
        name
        for name, (text, mode) in frozen.items()
        if not is_intact(os.path.join(root, name), text, mode)
    ]


def _scripts(package: str) -> dict[str, object]:
    scripts = log.row_of(package.encode()).get("scripts")
    return scripts if isinstance(scripts, dict) else {}


def restore(frozen: Frozen, root: str, keep_in: str) -> list[str]:
    """Put back what differs, and return its names. The other version is kept, for it may be a person's."""
    changed = differing(frozen, root)
    for name in changed:
        path, (text, mode) = os.path.join(root, name), frozen[name]
        take_out(path, keep_in)
        write_raw(path, text)
        os.chmod(path, mode)
    return changed


def take_out(path: str, keep_in: str) -> None:
    if os.path.lexists(path):
        os.makedirs(keep_in, exist_ok=True)
        shutil.move(path, os.path.join(keep_in, f"{os.urandom(2).hex()}-{os.path.basename(path)}"))


def missing_program(command: str, root: str) -> str:
    """The command's first program, if the shell cannot find it."""
    for first in Script(command, root).commands[:1]:
        asking = ["/bin/sh", "-c", 'command -v "$1"', "sh", first.program]
        if (
            first.program.isprintable()
            and subprocess.run(asking, cwd=root, capture_output=True).returncode
        ):
            return first.program
    return ""
