"""Choosing the reader for a program. Each is loaded only when a command needs it."""

from __future__ import annotations

import os

from cos.shell import readers
from cos.shell.effects import Call, Effects
from cos.shell.options import after_options, table, values

__all__ = ["effects", "git_words", "values"]

_SHELLS = table("sh bash zsh dash ksh eval source .")
_INTERPRETERS = table("python pypy py node nodejs tsx ts-node bun deno ruby perl php Rscript lua")
_SCRIPT_ENDINGS = {".sh": "sh", ".py": "python", ".js": "node", ".rb": "ruby", ".pl": "perl"}
_RARE_TOOLS = table("""
    7z ar bunzip2 bzip2 convert csplit ed ex ffmpeg gunzip gzip magick mogrify nvim rename scp sd
    split sqlite3 tar unxz unzip vi vim wget xz zip zstd
""")


def git_words(arguments: list[str]) -> tuple[list[str], list[str]]:
    """git's own options, and the subcommand with its arguments."""
    return after_options(arguments, "-C -c --git-dir --work-tree")


def effects(call: Call) -> Effects:
    name = os.path.basename(call.program)
    if name in readers.PROGRAMS or call.arguments in (["--help"], ["--version"]):
        return []
    if name == "git":
        return _git(call)
    if name == "cos":
        from cos.shell import cos_writes

        return cos_writes.effects(call)
    if name in _SHELLS:
        from cos.shell import interpreters

        return interpreters.shell(name, call)
    language = name.rstrip("0123456789.")
    if language in _INTERPRETERS:
        from cos.shell import interpreters

        return interpreters.effects(language, call)
    return _other(name, call)


def _git(call: Call) -> Effects:
    _, words = git_words(call.arguments)
    if not words or (words[0] in readers.GIT_COMMANDS and not values(words, "--output")):
        return []
    from cos.shell import git

    return git.effects(call)


def _other(name: str, call: Call) -> Effects:
    from cos.shell import file_tools

    if name in file_tools.READERS:
        return file_tools.READERS[name](call)
    if name in _RARE_TOOLS:
        from cos.shell import rare_tools

        return rare_tools.READERS[name](call)
    from cos.shell import launchers

    launched = launchers.effects(name, call)
    if launched is not None:
        return launched
    language = _SCRIPT_ENDINGS.get(os.path.splitext(name)[1])
    if language is not None:
        from cos.shell import interpreters

        return interpreters.script_file([call.program, *call.arguments], call, language)
    from cos.shell import verbs

    return verbs.effects(call)
