"""Which uncommitted files a script's `git add` and `git commit` would take. git is asked."""

from __future__ import annotations

import os

from cos.project import Project, find, git_status
from cos.record import Record
from cos.shell.effects import is_spelled_out
from cos.shell.options import given, has_letter, operands, values
from cos.shell.programs import git_words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cos.shell.script import Script

_WITH_A_VALUE = "--message -F --file -C -c --author --date --fixup --squash --trailer"
_EVERYTHING = ":/"


class Taken(Record):
    """By their whole paths."""

    named: set[str]
    along: set[str]  # With a folder, a pattern or an option, or because they are staged.


def taken_by(script: Script, project: Project) -> Taken:
    named: set[str] = set()
    along: set[str] = set()
    for command in script.commands if project.git_top else ():
        own, words = git_words(command.words[1:])
        if command.words[0] != "git" or words[:1] not in (["add"], ["stage"], ["commit"]):
            continue
        folder = os.path.realpath(os.path.join(command.cwd, *values(own, "-C")))
        if "--dry-run" in words or find(folder).git_top != project.git_top:
            continue
        verb, *arguments = words
        paths = operands(arguments, _WITH_A_VALUE + _with_a_message(arguments))
        pathspecs = [path if is_spelled_out(path) else _EVERYTHING for path in paths]
        files_of = _committed if verb == "commit" else _added
        spelled = {os.path.normpath(os.path.join(folder, path)) for path in paths}
        for name in files_of(folder, arguments, pathspecs):
            file = os.path.join(project.git_top, name)
            (named if file in spelled else along).add(file)
    return Taken(named, along - named)


def _with_a_message(arguments: list[str]) -> str:
    """Such as `-qm`, after which the next word is no file."""
    clusters = [word for word in arguments if word[:1] == "-" and word[1:].isalpha()]
    return "".join(f" {word}" for word in clusters if word.endswith("m"))


def _added(folder: str, arguments: list[str], pathspecs: list[str]) -> list[str]:
    only_tracked = has_letter(arguments, "u") or "--update" in arguments
    takes_all = only_tracked or has_letter(arguments, "A") or "--all" in arguments
    if has_letter(arguments, "n") or not (pathspecs or takes_all):
        return []
    untracked = "-uno" if only_tracked else "-uall"
    return list(git_status(folder, untracked, "--", *pathspecs))


def _committed(folder: str, arguments: list[str], pathspecs: list[str]) -> list[str]:
    changed = git_status(folder, "-uno", "--", *pathspecs)
    if pathspecs or has_letter(arguments, "a", after="qsvne") or given(arguments, "--all"):
        return list(changed)
    return [name for name, state in changed.items() if state[0] != " "]
