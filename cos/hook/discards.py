"""Which files a shell command shows that it may overwrite or delete."""

from __future__ import annotations

import os

from cos.project import Project, git_status, within
from cos.record import Record
from cos.shell.effects import is_spelled_out
from cos.shell.options import given, has_letter, operands
from cos.shell.script import Command, Script
from cos.shell.writes import Named, Sweep, Write

_REMOVING = {"rm", "shred", "unlink"}
_DISCARDING_IN_GIT = {"checkout", "clean", "reset", "restore", "rm", "stash", "switch"}


class Overwritten(Record):
    named: set[str]
    swept: set[str]  # Uncommitted files that it reaches through a folder or a pattern.
    # Those of them that it is meant to discard. A move or a replacement carries the lines along.
    thrown_away: set[str]


def overwritten_by(script: Script, writes: list[Write], project: Project) -> Overwritten:
    places = _places(script, writes)
    folders = set(filter(os.path.isdir, places))
    named = places - folders
    patterns = _discarded_by_pattern(script)
    if not (project.git_top and (folders or patterns)):
        return Overwritten(named, set(), set())
    files = _uncommitted(_writing_commands(script), project)
    in_folders = {file for file in files if _lies_in(file, folders)}
    matched = _matching(files, patterns)
    thrown_away = set(matched)
    if any(map(_is_meant_to_discard, script.commands)):
        thrown_away |= in_folders - named
    return Overwritten(named, in_folders | matched, thrown_away)


def _reached_by(script: Script, position: int, project: Project) -> set[str]:
    """The uncommitted files that one command of the script may change."""
    writes = [one for one in script.changes_of(position) if isinstance(one, Named | Sweep)]
    return _matching(_uncommitted([script.commands[position]], project), writes)


def undoing_sweeps(script: Script, project: Project) -> dict[Write, set[str]]:
    """A sweep as by `git stash` changes only uncommitted files. Each comes with those files."""
    discarding = filter(_is_meant_to_discard, script.commands)
    if not (project.git_top and all(_only_undoes(one) for one in discarding if _git_verb(one))):
        return {}
    found: dict[Write, set[str]] = {}
    for position, command in enumerate(script.commands):
        sweeps = [one for one in script.changes_of(position) if isinstance(one, Sweep)]
        if sweeps and _only_undoes(command):
            found |= dict.fromkeys(sweeps, _reached_by(script, position, project))
    return found


def _places(script: Script, writes: list[Write]) -> set[str]:
    """A formatter that is given a folder keeps what it finds there, but git does not."""
    runs_git = any(command.words[0] == "git" for command in script.commands)
    places = []
    for write in writes:
        match write:
            case Named(path):
                places.append(path)
            case Sweep(path, endings=()) if runs_git or not write.is_mechanical:
                places.append(path)
    return set(map(os.path.realpath, places))


def _discarded_by_pattern(script: Script) -> list[Named | Sweep]:
    """As by `git restore '*.py'` or `rm docs/*`, which spell out no file's name."""
    found: list[Named | Sweep] = []
    for position, command in enumerate(script.commands):
        if not _is_meant_to_discard(command):
            continue
        has_a_glob = any("*" in word or "?" in word for word in command.words)
        spelled_out = set(map(os.path.basename, command.words))
        for write in script.changes_of(position):
            match write:
                case Sweep():
                    found.append(write)
                case Named(path) if has_a_glob and os.path.basename(path) not in spelled_out:
                    found.append(write)
    return found


def _matching(files: list[str], patterns: list[Named | Sweep]) -> set[str]:
    named = {os.path.realpath(one.path) for one in patterns if isinstance(one, Named)}
    found = named.intersection(files)
    for sweep in patterns:
        if isinstance(sweep, Sweep):
            folder = {os.path.realpath(sweep.path)}
            of_its_types = [file for file in files if file.endswith(sweep.endings or "")]
            found.update(file for file in of_its_types if _lies_in(file, folder))
    return found


def _uncommitted(commands: list[Command], project: Project) -> list[str]:
    """Those that one of these commands could harm."""
    if commands and all(map(_cleans_only_ignored_files, commands)):
        return []
    states = git_status(project.root, "-uall", "--", *_pathspecs(commands, project))
    if commands and all(map(_spares_untracked_files, commands)):
        states = {name: state for name, state in states.items() if state != "??"}
    if commands and all(_git_verb(command) == "clean" for command in commands):
        states = {name: state for name, state in states.items() if state == "??"}
    return [os.path.join(project.git_top, name) for name in states]


def _cleans_only_ignored_files(command: Command) -> bool:
    return _git_verb(command) == "clean" and has_letter(command.readings()[0], "X")


def _pathspecs(commands: list[Command], project: Project) -> list[str]:
    """Those that all the commands give git, since git knows best what they match."""
    found = []
    for command in commands:
        words = command.words
        is_plain = words[:2] == ["git", _git_verb(command)] and _is_meant_to_discard(command)
        paths = _paths_given(command)
        if not (is_plain and paths and all(map(_is_a_plain_pathspec, paths))):
            return ["."]
        found += [os.path.join(os.path.realpath(command.cwd), path) for path in paths]
    is_inside = all(within(os.path.normpath(path), project.root) for path in found)
    return found if found and is_inside else ["."]


def _paths_given(command: Command) -> list[str]:
    """Empty unless a `--` or a glob shows that the command is limited to some paths."""
    words = command.words
    if "--" in words:
        return words[words.index("--") + 1 :]
    has_a_glob = any("*" in word for word in operands(words))
    if has_a_glob and _git_verb(command) in ("checkout", "restore", "rm"):
        return operands(words[2:])
    return []


def _is_a_plain_pathspec(word: str) -> bool:
    return is_spelled_out(word) and not word.startswith(":")


def _writing_commands(script: Script) -> list[Command]:
    """A discard counts also if a command before it has shown the same write."""
    found = []
    for position, command in enumerate(script.commands):
        if script.changes_of(position) or _is_meant_to_discard(command):
            found.append(command)
    return found


def _git_verb(command: Command) -> str:
    """Empty for any other program."""
    program, *arguments = command.readings()[0]
    return arguments[0] if program == "git" and arguments else ""


def _only_undoes(command: Command) -> bool:
    """It brings in nothing from another commit, and leaves alone what git ignores."""
    verb = _git_verb(command)
    arguments = command.readings()[0][2:]
    if verb == "stash":
        return not (has_letter(arguments, "a") or given(arguments, "--all"))
    if verb == "clean":
        return not has_letter(arguments, "xX")
    if verb == "restore":
        return not (has_letter(arguments, "s") or given(arguments, "--source"))
    if verb not in ("checkout", "reset"):
        return False
    before_paths = arguments[: arguments.index("--")] if "--" in arguments else arguments
    first = next(iter(operands(before_paths)), "HEAD")
    return first == "HEAD" or os.path.lexists(os.path.join(command.cwd, first))


def _spares_untracked_files(command: Command) -> bool:
    verb = _git_verb(command)
    if verb == "clean" or not _only_undoes(command):
        return False
    arguments = command.readings()[0][2:]
    takes_them = has_letter(arguments, "u") or given(arguments, "--include-untracked")
    return not (verb == "stash" and takes_them)


def removes_folders(command: Command) -> bool:
    program, *arguments = command.readings()[0]
    if _git_verb(command) == "worktree" and "remove" in arguments:
        return has_letter(arguments, "f") or "--force" in arguments
    return program in _REMOVING


def _is_meant_to_discard(command: Command) -> bool:
    program, *arguments = command.readings()[0]
    if program == "find":
        return "-delete" in arguments
    if program == "rsync":
        return any(argument.startswith("--delete") for argument in arguments)
    return program in _REMOVING or _git_verb(command) in _DISCARDING_IN_GIT


def _lies_in(file: str, places: set[str]) -> bool:
    while file not in places and file != os.path.dirname(file):
        file = os.path.dirname(file)
    return file in places
