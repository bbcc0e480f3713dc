"""Whether a shell command may remove an entry that was in git's stash before a given time."""

from __future__ import annotations

from cos.hook import discards
from cos.project import Project, git
from cos.shell.options import operands
from cos.shell.script import Script

_REMOVING = ("branch", "clear", "drop", "pop")


def removes_an_old_entry(script: Script, project: Project, before: float) -> bool:
    calls = _stash_calls(script)
    if not (project.git_top and any(verb in _REMOVING for verb, _ in calls.values())):
        return False
    times = git(project.root, "stash", "list", "--format=%ct", check=False).split()
    are_old = [int(time) <= before for time in times]  # The latest comes first.
    if not any(are_old):
        return False
    for position, (verb, words) in calls.items():
        # With nothing to stash, a push adds no entry, and the pop after it takes an older one.
        if verb == "push" and discards.reached_by(script, position, project):
            are_old.insert(0, False)
        elif verb == "clear":
            return True
        elif verb in _REMOVING:
            number = _entry_number(words[1:] if verb == "branch" else words)
            if number is None or (number < len(are_old) and are_old.pop(number)):
                return True
    return False


def _stash_calls(script: Script) -> dict[int, tuple[str, list[str]]]:
    """The verb and operands of each `git stash`, by its position in the script."""
    calls = {}
    for position, command in enumerate(script.commands):
        match command.readings()[0]:
            case ["git", "stash", verb, *rest] if verb != "save" and not verb.startswith("-"):
                calls[position] = verb, operands(rest)
            case ["git", "stash", *_]:
                calls[position] = "push", []
    return calls


def _entry_number(words: list[str]) -> int | None:
    """None if the command does not show which entry it means."""
    if not words:
        return 0
    digits = words[0].removeprefix("stash@{").removesuffix("}")
    return int(digits) if digits.isdecimal() else None
