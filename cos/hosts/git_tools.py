"""A server's tool such as `git_commit` is judged as the shell command that it stands for.

So the gate, the checks and the guards of the night need to know only one way to use git. The
command is read, and never run.
"""

from __future__ import annotations

import shlex

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cos.model import Json

# By the last words of a tool's name.
_ON_A_FORGE = {
    "create pull request": "gh pr create",
    "merge pull request": "gh pr merge",
    "create merge request": "glab mr create",
    "merge merge request": "glab mr merge",
}
_VERBS = (
    *("add", "checkout", "cherry-pick", "clean", "commit", "merge", "pull", "push", "rebase"),
    *("reset", "restore", "stash", "switch", "tag"),
)
# What may follow a verb in a tool's name, as in `git_stash_pop`.
_JOBS_IN_NAMES = {
    "reset": ("hard", "mixed", "soft"),
    "stash": ("apply", "clear", "drop", "list", "pop", "push", "save"),
    "tag": ("create", "delete"),
}

# Arguments, by the words of their names.
_FOLDERS = ("repo-path", "repository-path", "directory", "cwd")
_JOBS = ("mode", "action", "operation", "subcommand")
_TEXTS = {"message": "-m", "title": "--title", "body": "--body"}
_OPERANDS = ("remote", "branch", "branch-name", "target", "ref", "tag-name", "name")
_ENTRIES = ("stash-ref", "stash-id", "stash-index", "stash", "index", "ref")
_FILES = ("files", "file", "file-paths", "file-path", "paths", "files-to-stage")
# Any other switch is named as git's own option is.
_SWITCHES = {"create-branch": "-b", "directories": "-d", "ignored": "-x"}


def command_for(name: list[str], arguments: Json) -> str:
    """Takes the words of a tool's name, and its arguments by theirs. Empty for any other tool."""
    if start := _ON_A_FORGE.get(" ".join(name[-3:])):
        return shlex.join([*start.split(), *_options(arguments)])
    if name[-2:] == ["push", "files"] and "branch" in arguments:
        return "git push"
    verb, job = _verb_and_job(name, arguments)
    if not verb:
        return ""
    folder, files = _folder_and_files(arguments)
    commands = [["cd", folder]] if folder else []
    if verb == "commit" and files:
        commands.append(["git", "add", "--", *files])
        files = []
    words = ["git", verb, *_arguments(verb, job, arguments)]
    if files:
        words += ["--", *files]
    elif verb == "add" and "--update" not in words:
        words.append(".")  # A tool that may be given no file then adds all.
    return " && ".join(map(shlex.join, [*commands, words]))


def _verb_and_job(name: list[str], arguments: Json) -> tuple[str, str]:
    """The verb is empty unless the name ends in one: `git_commit_history` commits nothing."""
    _, git, rest = f"-{'-'.join(name)}".rpartition("-git-")
    if not git:
        return "", ""
    given = "".join(_texts(arguments, _JOBS)[:1]).lstrip("-").lower()
    if rest in _VERBS:
        return rest, given
    if given in _VERBS and given in rest.split("-or-"):
        return given, ""  # As `git_add_or_commit` is told.
    verb, _, job = rest.partition("-")
    if job in _JOBS_IN_NAMES.get(verb, ()):
        return verb, job
    return "", ""


def _folder_and_files(arguments: Json) -> tuple[str, list[str]]:
    """A bare `path` is the repository, unless another argument names that."""
    folder, *_ = [*_texts(arguments, _FOLDERS), ""]
    files = _texts(arguments, _FILES)
    paths = _texts(arguments, ("path",))
    if folder or not paths:
        return folder, [*files, *paths]
    return paths[0], files


def _arguments(verb: str, job: str, arguments: Json) -> list[str]:
    """A stash's job is a word, as in `git stash pop`. Others are options, as `--hard` is."""
    if verb == "stash":
        job = "push" if job in ("", "create", "save") else job
        return [job, *_options(arguments), *_stash_entry(job, arguments)]
    start = [] if job in ("", "create", "start") else [f"--{job}"]
    return [*start, *_options(arguments), *_texts(arguments, _OPERANDS)]


def _stash_entry(job: str, arguments: Json) -> list[str]:
    """It may be given as a number."""
    if job == "push":
        return []
    values = [arguments.get(key) for key in _ENTRIES]
    return [str(value) for value in values if type(value) in (int, str) and value != ""][:1]


def _options(arguments: Json) -> list[str]:
    found = []
    for key, value in arguments.items():
        if value is True:
            found.append(_SWITCHES.get(key, f"--{key}"))
        elif key in _TEXTS and isinstance(value, str):
            found += [_TEXTS[key], value]
    return found


def _texts(arguments: Json, keys: tuple[str, ...]) -> list[str]:
    """In the order of the keys. Each may hold one text, or a list of them."""
    found = []
    for key in keys:
        value = arguments.get(key)
        for one in value if isinstance(value, list) else [value]:
            if one and isinstance(one, str):
                found.append(one)
    return found
