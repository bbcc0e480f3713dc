"""What a call of a tool that cos does not know, such as an MCP server's, shows of its effect.

Hosts pass on only the tool's name and arguments, so their words are all there is to go by.
"""

from __future__ import annotations

import json
import os
import re

from cos.events import Edit, OtherTool, Shell, UnknownTool

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from cos.model import Json


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


# Words in a tool's name.
_COPYING = _set("copy cp duplicate")
_MOVING = _set("move mv rename") | _COPYING
_WRITING = _MOVING | _set(
    "write overwrite rewrite edit multiedit create delete remove rm rmdir unlink append prepend "
    "replace insert patch apply save mkdir touch update modify truncate format reformat put"
)
_ASKING = _set("get list read show describe")  # What follows one is a noun, as in `get_patch`.
_READING = _ASKING | _set(
    "search find grep glob ls cat view stat tree info status diff log blame lookup inspect count "
    "resolve fetch exists"
)
_ACTING = _set("run exec execute set add fix clear reset sync pull download export install")
_VERSIONING = _set("git request push")  # One is in the name of each tool that `git_tools` knows.
_JOINING = _set("and or then")
_FILES = _set("file files directory dir folder")

# Words in an argument's name.
_PATHS = _FILES | _set("path paths filename filenames filepath filepaths uri uris")
_SOURCES = _set("source sources src from old")
_DESTINATIONS = _set("destination dest dst target to new")
_OUTPUTS = _set("output out save")
_BASES = _set("cwd repo repository project root workspace working base")
_NO_PATHS = _set("content contents text type json key symbol pattern glob mask id template")
_REMOTE = _set("owner bucket host hostname project_id")
_SUBCOMMANDS = ("command", "action", "operation")


def judge(tool: str, arguments: object) -> Edit | Shell | OtherTool | UnknownTool:
    """A git command, or an edit of some paths; else a tool that only reads, or an unknown one."""
    unknown = UnknownTool(json.dumps(arguments, ensure_ascii=False))
    if not isinstance(arguments, dict):
        return unknown
    if command := _git_command(tool, arguments):
        return Shell(command, {})
    name = _name(tool, arguments)
    writes = _writes(name)

    written = []
    if not _REMOTE & arguments.keys():  # Else the paths lie on another machine.
        base = _base(arguments)
        for key, value in _texts(arguments):
            if _is_output(key) or (writes and _is_subject(name, key, value)):
                path = _local_path(value)
                if path:
                    written.append(os.path.join(base, path))
    if written:
        return Edit(tuple(dict.fromkeys(written)), " ".join(name), arguments)
    if not writes and _only_reads(name):
        return OtherTool()
    return unknown


def _git_command(tool: str, arguments: Json) -> str:
    name = _words(tool)
    if _VERSIONING.isdisjoint(name):
        return ""
    from cos.hosts import git_tools

    by_words = {"-".join(_words(key)): value for key, value in arguments.items()}
    return git_tools.command_for(name, by_words)


def _words(name: str) -> list[str]:
    """Of snake_case, kebab-case and camelCase alike."""
    spaced = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", " ", name)
    return re.findall(r"[a-z0-9]+", spaced.lower())


def _name(tool: str, arguments: Json) -> list[str]:
    """The words that say what the call does. The server's name, in mcp__SERVER__TOOL, does not."""
    words = _words(tool.rpartition("__")[2])
    for key in _SUBCOMMANDS:
        # A tool with several jobs is told which one to do, as in {"command": "view"}.
        job = arguments.get(key)
        if isinstance(job, str) and job.isidentifier() and _ACTING.isdisjoint(words):
            nouns = [word for word in words if word in _FILES]
            return _words(job) + nouns
    return words


def _is_question(name: list[str]) -> bool:
    return bool(name) and name[0] in _ASKING and _JOINING.isdisjoint(name)


def _writes(name: list[str]) -> bool:
    return not _is_question(name) and not _WRITING.isdisjoint(name)


def _only_reads(name: list[str]) -> bool:
    if _is_question(name):
        return True
    return not _READING.isdisjoint(name) and (_ACTING | _JOINING).isdisjoint(name)


def _texts(arguments: Json) -> Iterator[tuple[list[str], str]]:
    """Each text at any depth, with the words of the nearest key above it."""
    pending = list(arguments.items())
    for key, value in pending:  # The list grows meanwhile.
        if isinstance(value, dict):
            pending.extend(value.items())
        elif isinstance(value, list):
            pending.extend((key, item) for item in value)
        elif isinstance(value, str):
            yield _words(key), value


def _is_base(key: list[str]) -> bool:
    """Whether it names the folder in which the tool works, as `cwd` and `projectPath` do."""
    if not key or key[0] not in _BASES:
        return False
    return key == ["cwd"] or key[-1] in ("path", "dir", "directory", "root")


def _base(arguments: Json) -> str:
    for key, value in arguments.items():
        if isinstance(value, str) and _is_base(_words(key)):
            return _local_path(value)
    return ""


def _names_path(key: list[str]) -> bool:
    if key == ["name", "path"]:
        return False  # Language servers address a symbol so.
    return not _PATHS.isdisjoint(key) and _NO_PATHS.isdisjoint(key)


def _is_output(key: list[str]) -> bool:
    """Whatever a tool is called, it writes its `output_path`."""
    return _names_path(key) and not _OUTPUTS.isdisjoint(key)


def _is_subject(name: list[str], key: list[str], value: str) -> bool:
    """Whether this argument of a writing tool names a file that it changes."""
    if _is_base(key):
        return False
    if not _COPYING.isdisjoint(name) and not _SOURCES.isdisjoint(key):
        return False
    if _names_path(key):
        return True
    # A bare `source` or `to` may as well be a cell's code or a column on a board.
    is_an_end = len(key) == 1 and key[0] in _SOURCES | _DESTINATIONS
    is_about_files = not _FILES.isdisjoint(name) or len(name) == 1 or "/" in value
    return is_an_end and is_about_files and not _MOVING.isdisjoint(name)


def _local_path(value: str) -> str:
    """Empty for what is no path on this machine."""
    if value.lower().startswith("file:"):
        from urllib.parse import unquote, urlsplit

        value = unquote(urlsplit(value).path)
    if "://" in value or "\n" in value or "\0" in value:
        return ""
    return os.path.expanduser(value)
