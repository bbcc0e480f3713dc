"""What well-known programs write, judged by their arguments."""

from __future__ import annotations

import os
from itertools import pairwise

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection

SOMEWHERE = "\x02"  # A write below a folder, at a path that the command does not spell out.

# Programs that run their remaining arguments, each with those of its options that take a value.
WRAPPERS = {
    "builtin": "",
    "command": "",
    "env": "-u -C",
    "exec": "",
    "nice": "-n",
    "nohup": "",
    "stdbuf": "",
    "sudo": "-u -g",
    "time": "-f",
    "timeout": "-s -k",
    "xargs": "-I -n -P -L -d -a -s",
}
_READERS = """: [ basename cat cd cmp comm cos cut date df diff dirname du echo false fd file grep head jq less ls nl
    popd printf ps pushd pwd readlink realpath rg seq set sleep stat tail test tr tree true type uniq wc which"""
_GIT_READERS = "add blame branch commit config diff fetch grep log ls-files push remote rev-parse show status tag"


def operands(arguments: list[str], valued: str = "") -> list[str]:
    """The arguments that are neither options nor the values of the options in `valued`."""
    found: list[str] = []
    remaining = iter(arguments)
    for word in remaining:
        if word == "--":
            found += remaining
        elif word in valued.split():
            next(remaining, None)
        elif not word.startswith("-"):
            found.append(word)
    return found


def values(arguments: list[str], *options: str) -> list[str]:
    following = [value for option, value in pairwise(arguments) if option in options]
    joined = [
        word.partition("=")[2]
        for word in arguments
        if "=" in word and word.partition("=")[0] in options
    ]
    return [value for value in following + joined if value != "-"]


def _has(arguments: list[str], letters: str, *long: str, before: str = "") -> bool:
    """Whether a cluster of short options holds one of `letters`, with only `before` (or any letters) ahead of it."""
    for word in arguments:
        if word.partition("=")[0] in long:
            return True
        if word.startswith("-") and not word.startswith("--"):
            rest = word[1:].lstrip(before) if before else word[1:]
            if set(rest[:1] if before else rest) & set(letters):
                return True
    return False


def _sed(arguments: list[str], _: str) -> list[str]:
    if not _has(arguments, "iI", "--in-place", before="Ernsuz"):
        return []
    files = [
        word for word in operands(arguments, "-e -f --expression --file") if word
    ]  # BSD has `-i ''`.
    return files if values(arguments, "-e", "-f", "--expression", "--file") else files[1:]


def _perl(arguments: list[str], _: str) -> list[str] | None:
    if not _has(arguments, "i", before="plnaw07"):
        return None
    attached = any(
        word.startswith(("-e", "-E")) and len(word) > 2 for word in arguments
    )  # As in -e's/a/b/'.
    return operands(arguments)[0 if attached else 1 :]


def _awk(arguments: list[str], _: str) -> list[str] | None:
    return operands(arguments, "-i -v -F")[1:] if "inplace" in arguments else None


def _copy(arguments: list[str], cwd: str) -> list[str]:
    sources = operands(arguments, "-t -m -o -g -S -e --exclude --include")
    folders = values(arguments, "-t", "--target-directory")
    if not folders and len(sources) < 2:
        return sources if "-d" in arguments else [os.path.basename(source) for source in sources]
    target = folders[0] if folders else sources.pop()
    if folders or target.endswith("/") or os.path.isdir(os.path.join(cwd, target)):
        return [os.path.join(target, os.path.basename(source.rstrip("/"))) for source in sources]
    return [target]


def _rsync(arguments: list[str], cwd: str) -> list[str]:
    if _has(arguments, "n", "--dry-run"):
        return []
    return [
        path for path in _copy([word for word in arguments if word != "-t"], cwd) if ":" not in path
    ]


def found_by(arguments: list[str]) -> str:
    """What `find` comes upon."""
    return os.path.join(
        arguments[0] if arguments and not arguments[0].startswith(("-", "(", "!")) else ".",
        SOMEWHERE,
    )


def _find(arguments: list[str], _: str) -> list[str]:
    return [found_by(arguments)] if "-delete" in arguments else values(arguments, "-fprint")


def _tar(arguments: list[str], _: str) -> list[str] | None:
    if arguments and (
        "--extract" in arguments
        or _has(["-" + arguments[0].removeprefix("-"), *arguments[1:]], "x")
    ):
        prints = _has(
            [word for word in arguments if word[1:].isalpha() or "--" in word], "O", "--to-stdout"
        )
        return [] if prints else _unpacked(arguments, "-C", "--directory")
    return None


def _unpacked(arguments: list[str], *options: str) -> list[str]:
    attached = [word[2:] for word in arguments if word.startswith(options[0]) and word[2:]]
    return [
        os.path.join(folder, SOMEWHERE)
        for folder in values(arguments, *options) or attached or ["."]
    ]


def _download(arguments: list[str], _: str) -> list[str]:
    outputs = [value for option, value in pairwise(arguments) if _ends_in(option, "o")]
    named = [path for path in outputs if path != "-"] + values(arguments, "--output")
    return named + [SOMEWHERE] * any(_ends_in(word, "O") for word in arguments)


def _ends_in(word: str, letter: str) -> bool:
    return word.startswith("-") and word[1:].isalpha() and word.endswith(letter)


def git_words(arguments: list[str]) -> tuple[list[str], list[str]]:
    """git's own options, and the subcommand with its arguments."""
    at = 0
    while at < len(arguments) and arguments[at].startswith("-"):
        at += 2 if arguments[at] in ("-C", "-c", "--git-dir", "--work-tree") else 1
    return arguments[:at], arguments[at:]


def _git(arguments: list[str], cwd: str) -> list[str] | None:
    own, (command, *rest) = (split := git_words(arguments))[0], split[1] or ["status"]
    base = os.path.join(".", *values(own, "-C"))
    written = _git_writes(command, rest, os.path.join(cwd, base))
    return written and [os.path.join(base, path) for path in written]


def _git_writes(command: str, rest: list[str], cwd: str) -> list[str] | None:
    def given(options: Collection[str]) -> bool:
        return any(word in options for word in rest)

    named = operands(rest, "-s --source -b -B -c -C -m")
    if command in _GIT_READERS.split() or given(("--dry-run", "--check", "--cached", "--help")):
        return []
    match command:
        case "apply" if given(("--stat", "--numstat", "--summary")) and "--apply" not in rest:
            return []
        case "mv" | "rm":
            return [] if _has(rest, "n") else named
        case "restore":
            return [] if given(("--staged", "-S")) and not given(("--worktree", "-W")) else named
        case "checkout" if "--" in rest:
            return rest[rest.index("--") + 1 :]
        case "checkout" | "switch":
            return [
                path if os.path.lexists(os.path.join(cwd, path)) else SOMEWHERE for path in named
            ]
        case "reset":
            return ["."] if "--hard" in rest else []
        case "clean":
            return [] if _has(rest, "n") else named or ["."]
        case "stash":
            return [] if given(("list", "show", "drop")) else [SOMEWHERE]
        case "am" | "apply" | "cherry-pick" | "merge" | "pull" | "rebase" | "revert":
            return [SOMEWHERE]
    return None


_WRITERS: dict[str, Callable[[list[str], str], list[str] | None]] = {
    **dict.fromkeys(
        ("rm", "rmdir", "unlink", "shred", "tee", "sponge"), lambda words, _: operands(words)
    ),
    **dict.fromkeys(("cp", "ln", "install"), _copy),
    **dict.fromkeys(("chmod", "chown"), lambda words, _: operands(words)[1:] or operands(words)),
    **dict.fromkeys(("sed", "gsed"), _sed),
    **dict.fromkeys(("awk", "gawk"), _awk),
    **dict.fromkeys(("perl", "ruby"), _perl),
    "mv": lambda words, cwd: (
        _copy(words, cwd) + (operands(words, "-t") if "-t" in words else operands(words)[:-1])
    ),
    "touch": lambda words, _: operands(words, "-d -r -t"),
    "mkdir": lambda words, cwd: [
        new for new in operands(words, "-m") if not os.path.isdir(os.path.join(cwd, new))
    ],
    "truncate": lambda words, _: operands(words, "-s -r"),
    "dd": lambda words, _: values(words, "of"),
    "sort": lambda words, _: values(words, "-o", "--output"),
    "patch": lambda words, _: (
        [] if "--dry-run" in words else operands(words, "-i -p -d")[:1] or _unpacked(words, "-d")
    ),
    "unzip": lambda words, _: [] if _has(words, "clptvZ", before="aq") else _unpacked(words, "-d"),
    "wget": lambda words, _: values(words, "-O", "--output-document") or None,
    "curl": _download,
    "rsync": _rsync,
    "find": _find,
    "tar": _tar,
    "git": _git,
}


def writes(program: str, arguments: list[str], cwd: str) -> list[str] | None:
    """The paths that a command writes. None if it could write anything."""
    if program in _WRITERS:
        return [] if arguments in (["--help"], ["--version"]) else _WRITERS[program](arguments, cwd)
    return [] if program in _READERS.split() else None
