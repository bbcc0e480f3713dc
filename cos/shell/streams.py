"""What a command prints, as far as its words tell. It may become another command's operands."""

from __future__ import annotations

import os

from cos import project
from cos.shell.effects import ANY_FILE, TEMPORARY, UNKNOWN, Call, Stream
from cos.shell.options import given, has_letter, operands, table, values

_FILTERS = table("head tail sort uniq tr tac tee cut awk sed xargs")
_SEARCHES = table("grep egrep rg ag ack")
_SEARCH_VALUES = "-g -t -T -m -A -B -C --glob --type --include --exclude --exclude-dir"
_LARGEST_FILE = 500_000  # Bytes.


def text(stream: Stream) -> str:
    """File names that cannot be known come as `ANY_FILE`, and other such text as `UNKNOWN`."""
    while isinstance(stream, Call) and _passes_on(stream):
        stream = stream.stdin
    if isinstance(stream, str):
        return stream
    return _printed(stream)


def names(stream: Stream) -> list[str]:
    """The text as a list of files, as `xargs` takes it."""
    return text(stream).replace(UNKNOWN, ANY_FILE).split() or [ANY_FILE]


def file_text(path: str, call: Call) -> str:
    """What a file holds when the call starts."""
    path = os.path.normpath(os.path.join(call.cwd, path))
    if path in call.saved:
        return text(call.saved[path])
    try:
        # Opening a pipe or a device could wait for ever.
        if not os.path.isfile(path) or os.path.getsize(path) > _LARGEST_FILE:
            return UNKNOWN
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            return file.read()
    except OSError:
        return UNKNOWN


def _passes_on(call: Call) -> bool:
    name = os.path.basename(call.program)
    if name == "cat":
        return not operands(call.arguments)
    if name in _SEARCHES:
        return call.stdin != UNKNOWN
    if name in ("cut", "awk", "sed"):
        # These rewrite literal text, but what they make of a list of files is still one.
        return ANY_FILE in text(call.stdin)
    return name in _FILTERS


def _printed(call: Call) -> str:
    name = os.path.basename(call.program)
    arguments = call.arguments
    given_paths = operands(arguments)
    match name:
        case "echo":
            return " ".join(given_paths)
        case "printf":
            return " ".join(given_paths[1:] or given_paths).replace("\\n", "\n")
        case "cat" if len(given_paths) == 1:
            return file_text(given_paths[0], call)
        case "pwd":
            return call.cwd
        case "mktemp":
            return TEMPORARY
        case "realpath" | "readlink" if given_paths:
            return os.path.join(call.cwd, given_paths[0])
        case "dirname" if given_paths:
            return os.path.dirname(given_paths[0]) or "."
        case "basename" if given_paths:
            return os.path.basename(given_paths[0]).removesuffix("".join(given_paths[1:]))
        case "git" if "--show-toplevel" in arguments:
            return project.find(call.cwd).git_top or UNKNOWN
    return " ".join(_listed(name, call)) or UNKNOWN


def _listed(name: str, call: Call) -> list[str]:
    arguments = call.arguments
    if name == "find":
        return found_by_find(arguments)
    if name in ("fd", "fdfind"):
        return found_by_fd(arguments)
    if name == "ls":
        return _below(operands(arguments), [], call.cwd)
    if name in _SEARCHES:
        return _searched(arguments, call.cwd)
    if name != "git":
        return []
    if arguments[:1] == ["grep"]:
        return _searched(arguments[1:], call.cwd)
    if arguments[:1] == ["ls-files"]:
        return [pathspec(word, call.cwd) for word in operands(arguments[1:]) or ["."]]
    if given(arguments, "--name-only --porcelain"):
        return [ANY_FILE]
    return []


def _searched(arguments: list[str], cwd: str) -> list[str]:
    lists_files = has_letter(arguments, "lL") or given(arguments, "--files --files-with-matches")
    if not lists_files:
        return []
    places = operands(arguments, _SEARCH_VALUES)
    if "--files" not in arguments:
        places = places[1:]
    return _below(places, values(arguments, "--include", "-g", "--glob"), cwd)


def found_by_find(arguments: list[str]) -> list[str]:
    folders = []
    for word in arguments:
        if word in ("-L", "-H", "-P", "-E"):
            continue
        if word.startswith(("-", "(", "!")):
            break
        folders.append(word)
    return _in_folders(folders or ["."], _names_sought(arguments))


def _names_sought(arguments: list[str]) -> list[str]:
    """The patterns of which all that `find` finds matches one; none if that is open."""
    patterns: list[str] = []
    alternatives = 0
    for at, word in enumerate(arguments):
        before = arguments[at - 1]
        if word in ("-o", "-or") and before == "-prune":
            # All so far was about the folders to skip.
            patterns = []
            alternatives = 0
        elif word in ("-o", "-or"):
            alternatives += 1
        elif word == "-name" and before not in ("!", "-not"):
            patterns += arguments[at + 1 : at + 2]
    if alternatives >= len(patterns):
        return []  # One of the alternatives is no name.
    return patterns


def found_by_fd(arguments: list[str]) -> list[str]:
    folders = operands(arguments, "-e -t -E -d --extension --type --exclude")[1:]
    patterns = [f"*.{ending}" for ending in values(arguments, "-e", "--extension")]
    return _in_folders(folders or ["."], patterns)


def pathspec(word: str, cwd: str) -> str:
    """What a path stands for in git, whose `*` also matches in the folders below."""
    if word.startswith(":"):
        return ANY_FILE
    if "*" in word:
        folder = os.path.dirname(word.partition("*")[0])
        return os.path.join(folder, ANY_FILE + ending(word))
    if word == "." or os.path.isdir(os.path.join(cwd, word)):
        return os.path.join(word, ANY_FILE)
    return word


def ending(pattern: str) -> str:
    """How the name of every file that a pattern matches ends; empty if that is open."""
    _, star, rest = pattern.rpartition("*")
    if star and "." in rest and not set(rest) & set("?[]{}/"):
        return rest
    return ""


def _below(places: list[str], patterns: list[str], cwd: str) -> list[str]:
    found = []
    for place in places or ["."]:
        if "*" in place or os.path.isfile(os.path.join(cwd, place)):
            found.append(place)
        else:
            found += _in_folders([place], patterns)
    return found


def _in_folders(folders: list[str], patterns: list[str]) -> list[str]:
    from cos.shell import tool_made

    if not patterns or any(pattern.startswith("!") for pattern in patterns):
        patterns = ["*"]
    found = []
    for folder in folders:
        for pattern in patterns:
            if tool_made.is_certain(pattern):
                # One `__pycache__` stands for all of them, since no source lies in any.
                found.append(os.path.join(folder, pattern))
            else:
                found.append(os.path.join(folder, ANY_FILE + ending(pattern)))
    return found
