"""What the everyday file tools write, judged by their arguments."""

from __future__ import annotations

import os
from collections.abc import Callable

from cos.shell.effects import ANY_FILE, UNKNOWN, Call, Effect, Effects, Hidden, Runs, below, named
from cos.shell.options import given, has_letter, operands, short_values, values
from cos.shell.wrappers import filled
from cos.shell.writes import Named, Sweep, Unnamed

_COPY_VALUES = "-t -m -o -g -S -e --exclude --include --exclude-from --filter"


def edited(paths: list[str]) -> Effects:
    """Files that are changed in place. One whose name is unknown can be any that exists."""
    files = []
    for path in paths:
        if path == UNKNOWN:
            files.append(ANY_FILE)
        else:
            files.append(path)
    return named(files)


def _operands(valued: str = "") -> Callable[[Call], Effects]:
    return lambda call: named(operands(call.arguments, valued))


def _mode(call: Call) -> Effects:
    paths = operands(call.arguments)
    # A mode such as `-x` looks like an option, and then the first operand is a file.
    if has_letter(call.arguments, "rwx"):
        return named(paths)
    return named(paths[1:])


def _mkdir(call: Call) -> Effects:
    missing = []
    for folder in operands(call.arguments, "-m"):
        if not os.path.isdir(os.path.join(call.cwd, folder)):
            missing.append(folder)
    return named(missing)


def _sed(call: Call) -> Effects:
    arguments = call.arguments
    if not (has_letter(arguments, "iI", after="Ernsuz") or given(arguments, "--in-place")):
        return []
    # BSD's `-i` takes the backup's ending as a word of its own, often an empty one.
    endings = {".bak", ".orig"}.intersection(values(arguments, "-i"))
    files = []
    for word in operands(arguments, "-e -f --expression --file"):
        if word and word not in endings:
            files.append(word)
    if values(arguments, "-e", "-f", "--expression", "--file"):
        return edited(files)
    return edited(files[1:])


def _awk(call: Call) -> Effects:
    words = operands(call.arguments, "-i -v -F")
    if "inplace" in call.arguments:
        return edited(words[1:])
    if not words or ">" not in words[0]:
        return [Hidden()]
    import re

    # Within `print`, a `>` before a quoted name is a redirect, and otherwise mostly a comparison.
    targets = re.findall(r'\bprintf?\b(?:[^;{}">(]|"[^"]*"|\([^()]*\))*>>? *"([^"]+)"', words[0])
    return [*named(targets), Hidden()]


def copied(call: Call) -> Effects:
    sources = operands(call.arguments, _COPY_VALUES)
    folders = values(call.arguments, "-t", "--target-directory")
    if not folders and len(sources) < 2:
        if "-d" in call.arguments:
            return named(sources)  # `install -d` makes folders.
        return named(list(map(os.path.basename, sources)))  # `ln -s PATH` links from here.
    if not folders:
        *sources, target = sources
    else:
        target = folders[0]
    if not (folders or target.endswith("/") or os.path.isdir(os.path.join(call.cwd, target))):
        return [Named(target)]
    found: list[Effect] = []
    for source in sources:
        name = os.path.basename(source.rstrip("/"))
        if ANY_FILE in name or name == "*":
            found.append(Unnamed(target))
        else:
            found.append(Named(os.path.join(target, name)))
    return found


def _move(call: Call) -> Effects:
    sources = operands(call.arguments, "-t")
    if not given(call.arguments, "-t --target-directory"):
        sources = sources[:-1]
    return [*copied(call), *named(sources)]


def _rsync(call: Call) -> Effects:
    paths = operands(call.arguments, "-e --exclude --include --exclude-from --filter")
    is_dry = has_letter(call.arguments, "n") or "--dry-run" in call.arguments
    if is_dry or len(paths) < 2 or ":" in paths[-1]:
        return []
    if any(source.endswith("/") for source in paths[:-1]):
        return [Named(paths[-1])]  # It copies the folder's content, not the folder.
    return copied(call.but(arguments=paths))


def _find(call: Call) -> Effects:
    arguments = call.arguments
    effects: list[Effect] = [*named(values(arguments, "-fprint"))]
    if not given(arguments, "-delete -exec -execdir -ok"):
        return effects
    from cos.shell import streams

    own: list[str] = []
    commands: list[list[str]] = []
    current = own
    for word in arguments:
        if current is own and word in ("-exec", "-execdir", "-ok"):
            current = []
            commands.append(current)
        elif word in (";", "+"):
            current = own
        else:
            current.append(word)
    for name in streams.found_by_find(own):
        if "-delete" in own:
            effects.append(Named(name))
        for words in commands:
            effects.append(Runs(filled(words, "{}", name), listed=True))
    return effects


def _fd(call: Call) -> Effects:
    for at, word in enumerate(call.arguments):
        if word in ("-x", "-X", "--exec", "--exec-batch"):
            from cos.shell import streams

            words = call.arguments[at + 1 :]
            if not any("{}" in word for word in words):
                words = [*words, "{}"]
            names = streams.found_by_fd(call.arguments[:at])
            return [Runs(filled(words, "{}", name), listed=True) for name in names]
    return []


def _curl(call: Call) -> Effects:
    arguments = call.arguments
    flags = "fsSLkvigJ#"
    paths = short_values(arguments, "o", flags) + values(arguments, "--output")
    if has_letter(arguments, "O", after=flags) or "--remote-name" in arguments:
        paths += downloaded(arguments)
    return below(os.path.join(".", *values(arguments, "--output-dir")), named(paths))


def downloaded(arguments: list[str]) -> list[str]:
    """The names under which the addresses among the arguments are saved."""
    addresses = [word for word in arguments if "://" in word]
    if not addresses:
        addresses = operands(arguments)[-1:]
    names = []
    for address in addresses:
        without_query = address.partition("?")[0]
        names.append(os.path.basename(without_query) or UNKNOWN)
    return names


def patched(patch_files: list[str], call: Call, strip: int) -> Effects:
    """The files that a diff names. A diff that cannot be seen could change any."""
    from cos.shell import patch, streams

    for number in short_values(call.arguments, "p", "RNsf") + values(call.arguments, "--strip"):
        if number in ("0", "1", "2", "3", "4"):
            strip = int(number)
    diffs = [streams.file_text(path, call) for path in patch_files]
    effects: list[Effect] = []
    for diff in diffs or [streams.text(call.stdin)]:
        effects += named(patch.diff_paths(diff, strip)) or [Sweep(".")]
    return effects


def _patch(call: Call) -> Effects:
    arguments = call.arguments
    if given(arguments, "--dry-run --check"):
        return []
    files = values(arguments, "-o", "--output") or operands(arguments, "-i -p -d")[:1]
    effects = named(files) or patched(values(arguments, "-i", "--input"), call, strip=0)
    return below(os.path.join(".", *values(arguments, "-d", "--directory")), effects)


def _apply_patch(call: Call) -> Effects:
    from cos.shell import patch, streams

    text = "\n".join(call.arguments) or streams.text(call.stdin)
    return named(list(patch.paths(text))) or [Unnamed(".")]


READERS: dict[str, Callable[[Call], Effects]] = {
    **dict.fromkeys(("rm", "rmdir", "unlink", "trash", "rimraf", "tee", "sponge"), _operands()),
    **dict.fromkeys(("dos2unix", "unix2dos", "mkfifo"), _operands()),
    **dict.fromkeys(("cp", "ln", "install", "ditto"), copied),
    **dict.fromkeys(("chmod", "chown", "chgrp"), _mode),
    **dict.fromkeys(("sed", "gsed"), _sed),
    **dict.fromkeys(("awk", "gawk"), _awk),
    **dict.fromkeys(("fd", "fdfind"), _fd),
    **dict.fromkeys(("apply_patch", "applypatch"), _apply_patch),
    "curl": _curl,
    "dd": lambda call: named(values(call.arguments, "of")),
    "find": _find,
    "mkdir": _mkdir,
    "mv": _move,
    "patch": _patch,
    "rsync": _rsync,
    "shred": _operands("-n -s"),
    "sort": lambda call: named(values(call.arguments, "-o", "--output")),
    "touch": _operands("-d -r -t"),
    "truncate": _operands("-s -r"),
}
