"""What git writes in the working tree.

A command that discards uncommitted work is a `Sweep`. One that git refuses rather than lose such
work, as it does a pull or a switch, is `Unnamed`.
"""

from __future__ import annotations

import os

from cos import project
from cos.shell import streams
from cos.shell.effects import ANY_FILE, Call, Effects, Hidden, below, named
from cos.shell.file_tools import patched
from cos.shell.options import after_options, given, has_letter, operands, table, values
from cos.shell.writes import Named, Sweep, Unnamed

_VALUED = "-s --source -b -B -c -C -m --message -e --exclude --orphan --branch --depth"
_ONLY_LOOKING = "--dry-run --check --cached --help -h --show-current-patch"
_LOOKING = table("list log status ls-files env version visualize view fetch push split")


def effects(call: Call) -> Effects:
    own, words = after_options(call.arguments, "-C -c --git-dir --work-tree")
    folder = os.path.join(".", *values(own, "-C", "--work-tree"))
    command, *arguments = words
    if given(arguments, _ONLY_LOOKING):
        return []
    if any(setting.lower().endswith(".autostash=true") for setting in values(own, "-c")):
        arguments = [*arguments, "--autostash"]
    inner = call.but(arguments=arguments, cwd=os.path.normpath(os.path.join(call.cwd, folder)))
    return below(folder, _writes(command, inner))


def _writes(command: str, call: Call) -> Effects:
    arguments = call.arguments
    paths = operands(arguments, _VALUED)
    match command:
        case "mv" | "rm" | "clean" if has_letter(arguments, "n"):
            return []
        case "mv":
            return named(paths)
        case "rm":
            return _pathspecs(paths, call)
        case "clean":
            return _pathspecs(paths or ["."], call)
        case "restore":
            only_index = given(arguments, "--staged -S") and not given(arguments, "--worktree -W")
            if only_index:
                return []
            return _pathspecs(paths, call)
        case "checkout" | "switch":
            return _checkout(command, paths, call)
        case "reset":
            return _reset(call)
        case "stash":
            return _stash(paths, call)
        case "apply":
            only_figures = given(arguments, "--stat --numstat --summary")
            if only_figures and "--apply" not in arguments:
                return []
            return patched(operands(arguments, "-p"), call, strip=1)
        case "am" | "cherry-pick" | "merge" | "pull" | "rebase" | "revert":
            # `--autostash` takes uncommitted work away, and may bring it back with conflicts.
            if given(arguments, "--abort --skip --autostash"):
                return _whole_tree(call)
            return [Unnamed(".")]
        case "filter-branch" | "filter-repo":
            return _whole_tree(call)
        case "checkout-index" | "read-tree" if has_letter(arguments, "afu"):
            return _whole_tree(call)
    return _new_files(command, paths, arguments)


def _new_files(command: str, paths: list[str], arguments: list[str]) -> Effects:
    match command, paths:
        case "clone", [_, folder]:
            return [Named(folder)]
        case "clone", [address]:
            return [Named(os.path.basename(address.rstrip("/")).removesuffix(".git"))]
        case ("worktree", ["add" | "remove" | "move", path, *_]) | ("bundle", ["create", path, *_]):
            return [Named(path)]
        case "init", _:
            return [Unnamed(folder) for folder in paths or ["."]]
        case "merge-file", [path, *_] if not given(arguments, "-p --stdout"):
            return [Named(path)]
        case "format-patch", _ if "--stdout" not in arguments:
            folders = values(arguments, "-o", "--output-directory")
            return [Unnamed(folder) for folder in folders or ["."]]
        case "submodule", ["add" | "update" | "deinit" | "set-url" | "set-branch", *_]:
            return [Unnamed(".")]
        case "lfs", ["install", *_]:
            return []  # It changes git's own settings.
        case "subtree" | "sparse-checkout" | "lfs" | "bisect", [verb, *_] if verb not in _LOOKING:
            return [Unnamed(".")]
        case "archive", _:
            return named(values(arguments, "-o", "--output"))
    # Any program can add a command to git, and most of those take `-o` for their output.
    outputs = [word for word in values(arguments, "-o") if os.path.splitext(word)[1]]
    return [*named(outputs + values(arguments, "--output")), Hidden()]


def _checkout(command: str, paths: list[str], call: Call) -> Effects:
    arguments = call.arguments
    if "--" in arguments:
        return _pathspecs(arguments[arguments.index("--") + 1 :], call)
    if command == "checkout" and not given(arguments, "-b -B"):
        # Of several operands, only the first can be a commit.
        if paths and _is_pathspec(paths[0], call):
            return _pathspecs(paths, call)
        if paths[1:]:
            return _pathspecs(paths[1:], call)
    if given(arguments, "-f --force --discard-changes -m --merge"):
        return _whole_tree(call)
    if "-" in arguments or set(paths) - {"HEAD"}:
        return [Unnamed(".")]
    return []


def _is_pathspec(word: str, call: Call) -> bool:
    return "*" in word or ANY_FILE in word or os.path.lexists(os.path.join(call.cwd, word))


def _reset(call: Call) -> Effects:
    if given(call.arguments, "--hard --merge"):
        return _whole_tree(call)
    if "--keep" in call.arguments:
        return [Unnamed(".")]
    return []


def _stash(paths: list[str], call: Call) -> Effects:
    match paths:
        case ["list" | "show" | "drop" | "clear" | "create" | "store", *_]:
            return []
        case ["pop" | "apply" | "branch", *_]:
            return [Unnamed(".")]
        case ["push", _, *_]:
            return _pathspecs(paths[1:], call)
        case [first, *_] if first != "push" and "--" in call.arguments:
            return _pathspecs(paths, call)
    return _whole_tree(call)


def _pathspecs(words: list[str], call: Call) -> Effects:
    if any(word.startswith(":") for word in words):
        return _whole_tree(call)
    writes: list[Named | Sweep] = []
    for word in words:
        path = streams.pathspec(word, call.cwd)
        if ANY_FILE in path:
            writes.append(Sweep(path, is_mechanical=True))
        else:
            writes += named([path])
    return writes


def _whole_tree(call: Call) -> Effects:
    """Also from a subfolder, these commands change the whole checkout."""
    here = project.find(call.cwd)
    if not here.git_top:
        return [Sweep(".", is_mechanical=True)]
    # A project can be one folder of a larger checkout.
    return [Sweep(here.git_top, is_mechanical=True), Sweep(here.root, is_mechanical=True)]
