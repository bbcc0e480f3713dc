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
    "push files": "git push",
}
_VERBS = (
    *("add", "checkout", "cherry-pick", "clean", "commit", "merge", "pull", "push", "rebase"),
    *("reset", "restore", "stash", "switch", "tag"),
)
_WITH_JOBS = ("stash", "tag")  # As in `git_stash_pop`.

# Arguments, by the words of their names.
_FOLDERS = ("repo-path", "repository-path", "directory", "cwd", "path")
_JOBS = ("mode", "action")
_TEXTS = {"message": "-m", "title": "--title", "body": "--body"}
_OPERANDS = ("remote", "branch", "branch-name", "target", "ref", "stash-ref", "tag-name", "name")
_FILES = ("files", "paths", "files-to-stage")
# Any other switch is named as git's own option is.
_SWITCHES = {"create-branch": "-b", "directories": "-d", "ignored": "-x"}


def command_for(name: list[str], arguments: Json) -> str:
    """Takes the words of a tool's name, and its arguments by theirs. Empty for any other tool."""
    if start := _ON_A_FORGE.get(" ".join(name[-3:])) or _ON_A_FORGE.get(" ".join(name[-2:])):
        return shlex.join([*start.split(), *_options(arguments)])
    verb, job = _verb_and_job(name, arguments)
    if not verb:
        return ""
    commands = [["cd", folder] for folder in _texts(arguments, _FOLDERS)[:1]]
    files = _texts(arguments, _FILES)
    if verb == "commit" and files:
        commands.append(["git", "add", "--", *files])
        files = []
    words = ["git", verb, *_job_words(verb, job), *_options(arguments)]
    words += _texts(arguments, _OPERANDS)
    if files:
        words += ["--", *files]
    elif verb == "add" and "--update" not in words:
        words.append(".")  # A tool that may be given no file then adds all.
    return " && ".join(map(shlex.join, [*commands, words]))


def _verb_and_job(name: list[str], arguments: Json) -> tuple[str, str]:
    """The verb is empty unless the name ends in one: `git_commit_history` commits nothing."""
    _, git, rest = f"-{'-'.join(name)}".rpartition("-git-")
    job = "".join(_texts(arguments, _JOBS)[:1])
    if not git:
        return "", ""
    if rest in _VERBS:
        return rest, job
    if job in _VERBS and job in rest.split("-or-"):
        return job, ""  # As `git_add_or_commit` is told.
    verb, _, job = rest.partition("-")
    return (verb, job) if verb in _WITH_JOBS else ("", "")


def _job_words(verb: str, job: str) -> list[str]:
    """A stash's job is a word, as in `git stash pop`. Others are options, as `--hard` is."""
    if job in ("", "create", "start"):
        return []
    return [job] if verb == "stash" else [f"--{job}"]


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
