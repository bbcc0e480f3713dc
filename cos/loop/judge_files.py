"""The files that the judges' commands name or imply."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterable, Iterator

from cos.files import Unreadable, read_text
from cos.loop.plan import Plan
from cos.loop.tasks import Item
from cos.loop.workspace import Workspace
from cos.project import within
from cos.shell import programs
from cos.shell.script import Command, Script

TASK_VARIABLE = "COS_TASK"
_INSPECTORS = ("grep", "test", "[", "rg")  # What these name is the work, not its measure.
_FOLDER_OPTION = re.compile(r"-[a-z]*C|--prefix|--directory")
_IMPLIED = {
    "npm": ("package.json",),
    "pnpm": ("package.json",),
    "yarn": ("package.json",),
    "bun": ("package.json",),
    "make": ("Makefile", "makefile", "GNUmakefile"),
    "just": ("justfile", "Justfile"),
}
_SCRIPT = re.compile(r"(?i)(^|/)(gnu)?makefile$|(^|/)justfile$|package\.json$|\.(sh|bash|mk)$")
_CHECKING = re.compile(r"(?i)test|check|judge|verify|lint|(^|/)ci\b")
_WORD = re.compile(r"[\w./+-]+")


class JudgeFiles:
    """Paths are relative to the top of the checkout, as in the workspace."""

    def __init__(self, plan: Plan, items: Iterable[Item], workspace: Workspace) -> None:
        self._workspace = workspace
        self.named: set[str] = set()  # The commands name or imply them.
        self.indirect: set[str] = set()  # Scripts that those run, and names that would shadow them.
        self.outside: dict[str, str] = {}  # Named files outside the checkout, with their texts.
        self.scripts: dict[str, str] = {}  # The shell scripts and makefiles, with their texts.
        self.programs: list[str] = []  # Every word that may be a program which a judge runs.
        judging = _spelled_out(plan, items)
        self.commands = [*judging, plan.setup]
        for command in judging:
            self._read_command(command, is_setup=False)
        self._read_command(plan.setup, is_setup=True)
        self.knows_the_task = self._names_the_variable(plan)
        self.may_know_the_task = self.knows_the_task or self._any_file_names_the_variable()

    def _read_command(self, text: str, is_setup: bool) -> None:
        workspace = self._workspace
        self.programs += [command.program for command in Script(text, workspace.root).commands]
        for command in Script(workspace.moves.in_text(text), workspace.root).commands:
            implied = _implied(command)
            for word in [*_named(command), *implied]:
                name = word.rpartition("=")[2].partition("::")[0]
                full = os.path.normpath(os.path.join(command.cwd, name))
                # A task may well change the requirements that the set-up installs.
                if is_setup and not (full.endswith(".sh") or os.access(full, os.X_OK)):
                    continue
                self._add(full, is_implied=word in implied, follow=not is_setup)

    def _add(self, full: str, is_implied: bool, follow: bool) -> None:
        path = os.path.relpath(full, self._workspace.top)
        text = _text_of(full)
        if not within(full, self._workspace.top):
            if text is not None:
                self.outside[full] = text
                self._note_script(full, text)
        elif os.path.isfile(full):
            self.named.add(path)
            if path in self._workspace.sources and text is not None:
                self._note_script(path, text)
                if follow:
                    self._follow(path)
        elif is_implied:
            self.indirect.add(path)

    def _note_script(self, name: str, text: str) -> None:
        if _SCRIPT.search(name) or re.match(r"#!.*sh\b", text):
            self.scripts[name] = text
            self.programs += _WORD.findall(text)

    def _follow(self, script: str) -> None:
        """A makefile or a script leaves the judging to the scripts that it runs."""
        workspace = self._workspace
        for word in _WORD.findall(self.scripts.get(script, "")):
            for path in (workspace.from_root(word), os.path.join(os.path.dirname(script), word)):
                path = os.path.normpath(path)
                is_new = path not in self.named and path not in self.indirect
                is_judging = _SCRIPT.search(path) or _CHECKING.search(path)
                if is_new and is_judging and path in workspace.sources:
                    self.indirect.add(path)
                    self._note_script(path, _text_of(workspace.path(path)) or "")
                    self._follow(path)

    def _names_the_variable(self, plan: Plan) -> bool:
        texts = [_text_of(self._workspace.path(path)) or "" for path in self.named]
        return any(TASK_VARIABLE in text for text in (plan.judge, *texts, *self.outside.values()))

    def _any_file_names_the_variable(self) -> bool:
        search = ("grep", "--quiet", "--untracked", "--fixed-strings", TASK_VARIABLE)
        return self._workspace.git.call(*search, "--", ".", ":!*.md").returncode == 0

    def script_lines(self) -> Iterator[tuple[str, str]]:
        """Each line of the scripts that is no comment, after its place as `file:number`."""
        for name, text in self.scripts.items():
            for number, line in enumerate(text.split("\n"), 1):
                if not line.lstrip().startswith("#"):
                    yield f"{name}:{number}", line

    def changed_outside(self) -> list[str]:
        return [path for path, text in self.outside.items() if _text_of(path) != text]


def first_programs(commands: Iterable[str], folder: str) -> list[str]:
    """The program with which each command starts, where the command spells it out."""
    found = []
    for text in commands:
        for command in Script(text, folder).commands[:1]:
            if command.program.isprintable():
                found.append(command.program)
    return found


def _spelled_out(plan: Plan, items: Iterable[Item]) -> list[str]:
    """Each judging command, once for every task whose id it holds."""
    commands = [plan.judge, plan.evaluator]
    for item in items:
        for text in (plan.judge, plan.evaluator, item.judge):
            if TASK_VARIABLE in text:
                commands.append(f"{TASK_VARIABLE}={shlex.quote(item.id)}; {text}")
        commands.append(item.judge)
    return list(dict.fromkeys(commands))


def _named(command: Command) -> list[str]:
    if command.words[0] in _INSPECTORS:
        return []
    return [command.program, *command.words[1:]]


def _implied(command: Command) -> list[str]:
    program, *words = command.words
    options = [word.partition("=")[0] for word in words]
    folders = programs.values(words, *filter(_FOLDER_OPTION.fullmatch, options))
    found = [os.path.join(*folders, name) for name in _IMPLIED.get(program, ())]
    if program.startswith("python"):
        for module in programs.values(words, "-m")[:1]:
            found.append(module.replace(".", "/") + ".py")
    return found


def _text_of(path: str) -> str | None:
    """None for a folder, a binary file, or a word that names no file."""
    try:
        return read_text(path)
    except (Unreadable, ValueError):
        return None
