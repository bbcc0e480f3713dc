"""What archivers, editors and converters write. Their arguments follow no common custom."""

from __future__ import annotations

import os
import re
from collections.abc import Callable

from cos.shell import streams
from cos.shell.effects import Call, Effects, Hidden, below, named
from cos.shell.file_tools import copied, downloaded, edited
from cos.shell.options import given, has_letter, operands, short_values, values
from cos.shell.writes import Unnamed

_CHANGING_SQL = (
    r"(?i)(^|;)\s*(insert|update|delete|create|drop|alter|replace|vacuum|\.import|\.read)\b"
)
# With one of these options of tar's, its operands are not the names of the files that it writes.
_CHANGING_MEMBERS = ("--strip", "--transform", "--exclude", "--wildcards", "-T", "-X")


def _unpacked(folders: list[str], overwrites: bool = True) -> Effects:
    return [Unnamed(folder, overwrites) for folder in folders or ["."]]


def _tar(call: Call) -> Effects:
    if not call.arguments:
        return []
    # The first cluster of options needs no dash.
    first, *rest = call.arguments
    arguments = ["-" + first.removeprefix("-"), *rest]
    flags = "zjJavpkf"
    if has_letter(arguments, "x", after=flags) or "--extract" in arguments:
        if has_letter(arguments, "O", after=flags + "x") or "--to-stdout" in arguments:
            return []
        keeps = has_letter(arguments, "k", after="xzjJavp")
        keeps = keeps or given(arguments, "--keep-old-files --skip-old-files")
        folders = short_values(arguments, "C") + values(arguments, "--directory")
        clusters = [word for word in arguments if re.fullmatch(r"-[a-zA-Z]*f", word)]
        members = operands(arguments, " ".join([*clusters, "--file -C --directory"]))
        if members and not any(word.startswith(_CHANGING_MEMBERS) for word in arguments):
            return below(os.path.join(".", *folders), named(members))
        return _unpacked(folders, overwrites=not keeps)
    if has_letter(arguments, "cru", after=flags) or given(arguments, "--create --append"):
        clusters = [word for word in arguments if re.fullmatch(r"-[a-zA-Z]*f[a-zA-Z]*", word)]
        return named(values(arguments, "--file", *clusters))
    return []


def _unzip(call: Call) -> Effects:
    if has_letter(call.arguments, "clptvZ", after="aq"):
        return []
    # Without `-o` it asks before it overwrites a file.
    overwrites = has_letter(call.arguments, "o", after="aqu")
    folders = short_values(call.arguments, "d", "oq")
    members = [word for word in operands(call.arguments)[1:] if word not in folders]
    if members and not has_letter(call.arguments, "jx", after="aoqu"):
        places = [os.path.dirname(one.partition("*")[0]) if "*" in one else one for one in members]
        if all(places):
            return below(os.path.join(".", *folders), named(places))
    return _unpacked(folders, overwrites)


def _zip(call: Call) -> Effects:
    if given(call.arguments, "- -sf -T"):
        return []
    return named(operands(call.arguments)[:1])


def _archiver(call: Call) -> Effects:
    """7z and ar: a letter for the action, and then the archive."""
    match operands(call.arguments):
        case ["x" | "e", *_]:
            return _unpacked(short_values(call.arguments, "o"))
        case [action, archive, *_] if action[:1] not in "ltp":
            return named([archive])
    return []


def _compressor(call: Call) -> Effects:
    if has_letter(call.arguments, "clt") or given(call.arguments, "--stdout --list --test"):
        return []
    return named(values(call.arguments, "-o") or operands(call.arguments))


def _wget(call: Call) -> Effects:
    arguments = call.arguments
    if "--spider" in arguments:
        return []
    outputs = short_values(arguments, "O", "qcS")
    if outputs or given(arguments, "--output-document"):
        return named(outputs + values(arguments, "--output-document"))
    folder = os.path.join(".", *values(arguments, "-P", "--directory-prefix"))
    return below(folder, named(downloaded(arguments)))


def _scp(call: Call) -> Effects:
    paths = operands(call.arguments, "-i -P -o -F -J")
    if len(paths) < 2 or ":" in paths[-1]:
        return []
    return copied(call.but(arguments=[path.rpartition(":")[2] for path in paths]))


def _split(call: Call) -> Effects:
    prefixes = operands(call.arguments, "-l -b -n -a -C -f")[1:2]
    return _unpacked([os.path.dirname(prefix) or "." for prefix in prefixes], overwrites=False)


def _editor(call: Call) -> Effects:
    if "-R" in call.arguments:
        return []
    files = operands(call.arguments, "-c -u -S --cmd")
    return edited([word for word in files if not word.startswith("+")])


def _sd(call: Call) -> Effects:
    if given(call.arguments, "-p --preview"):
        return []
    return edited(operands(call.arguments, "-f -n")[2:])


def _rename(call: Call) -> Effects:
    if has_letter(call.arguments, "n") or "--dry-run" in call.arguments:
        return []
    return edited(operands(call.arguments)[1:])


def _last_operand(call: Call) -> Effects:
    """Converters of images and sound name their output last."""
    if len(call.arguments) < 2 or call.arguments[0] == "identify" or call.arguments[-2] == "-i":
        return []
    last = call.arguments[-1]
    if "." not in last:
        return []
    return named([last])


def _sqlite(call: Call) -> Effects:
    words = operands(call.arguments, "-cmd -separator")
    if not words or words[0] == ":memory:" or "-readonly" in call.arguments:
        return []
    for sql in words[1:] or [streams.text(call.stdin)]:
        if re.search(_CHANGING_SQL, sql):
            return named(words[:1])
    return [Hidden()]


READERS: dict[str, Callable[[Call], Effects]] = {
    **dict.fromkeys(("7z", "ar"), _archiver),
    **dict.fromkeys(("gzip", "gunzip", "bzip2", "bunzip2", "xz", "unxz", "zstd"), _compressor),
    **dict.fromkeys(("convert", "magick", "mogrify", "ffmpeg"), _last_operand),
    **dict.fromkeys(("ed", "ex", "vi", "vim", "nvim"), _editor),
    **dict.fromkeys(("split", "csplit"), _split),
    "rename": _rename,
    "scp": _scp,
    "sd": _sd,
    "sqlite3": _sqlite,
    "tar": _tar,
    "unzip": _unzip,
    "wget": _wget,
    "zip": _zip,
}
