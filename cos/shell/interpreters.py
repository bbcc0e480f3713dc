"""Finding the code that a shell or an interpreter is given: inline, on its input, or in a file."""

from __future__ import annotations

import os

from cos.project import within
from cos.shell.effects import UNKNOWN, Call, Effects, Evaluates, Hidden, Runs, named
from cos.shell.options import after_options, has_letter, operands, short_values, values

# For each language: the letters of the options that give code, and those that may come before.
_CODE_OPTIONS = {
    "python": ("c", "uBIESsO"),
    "node": ("ep", ""),
    "ruby": ("e", "plnaw"),
    "perl": ("eE", "plnaw07i"),
    "php": ("r", ""),
    "Rscript": ("e", ""),
    "lua": ("e", ""),
}
_LANGUAGES = {
    **dict.fromkeys(("pypy", "py"), "python"),
    **dict.fromkeys(("nodejs", "tsx", "ts-node", "bun", "deno"), "node"),
}
_VALUED = "-W -X -r -I -d --require --import --loader --input-type --env-file"
# Python code that holds none of these calls nothing that writes, so it need not be parsed.
_PYTHON_HINTS = (
    *("open", "write", "shutil", "os", "Path", "subprocess", "fileinput"),
    *(".to_", "save", "dump", "extract", "retrieve"),
)


def shell(name: str, call: Call) -> Effects:
    if name == "eval":
        return [Evaluates(" ".join(call.arguments))]
    options, words = after_options(call.arguments, "-o -O -euo -eo")
    if has_letter(options, "n"):
        return []  # It only checks the syntax.
    if has_letter(options, "c") and words:
        return [Evaluates(words[0], tuple(words[1:]))]
    if words and "-s" not in options:
        return script_file(words, call, "sh")
    from cos.shell import streams

    return _code_effects("sh", streams.text(call.stdin), [name, *words])


def effects(name: str, call: Call) -> Effects:
    language = _LANGUAGES.get(name, name)
    arguments = call.arguments
    if language in ("perl", "ruby") and has_letter(arguments, "i", after="plnaw07"):
        return _in_place(arguments)
    if name == "deno" and arguments[:1] == ["eval"]:
        arguments = ["-e", *arguments[1:]]
    options, words = after_options(arguments, _VALUED)
    if language == "python" and "-m" in options:
        if words[:1] == ["json.tool"]:
            return named(operands(words[1:], "--indent")[1:])  # It takes an input and an output.
        return [Runs(words), Hidden()]

    codes = values(arguments, "--eval", "--print")
    letters, before = _CODE_OPTIONS[language]
    for letter in letters:
        # Options after the script's name are the script's own.
        codes += short_values(options + words[:1], letter, before)
    if codes:
        more = values(words, "-e")
        return _code_effects(language, "\n".join(codes + more), ["-c", *words[1:]])
    if not words or "-" in options:
        from cos.shell import streams

        return _code_effects(language, streams.text(call.stdin), ["-", *words])
    if name in ("bun", "deno"):
        return _node_toolkit(name, words, call)
    if {"-c", "-l", "--check", "--test"} & set(options):
        return [Hidden()]  # It checks the syntax, or runs tests.
    return script_file(words, call, language)


def _node_toolkit(name: str, words: list[str], call: Call) -> Effects:
    """bun and deno are package managers and formatters too."""
    if words[0] == "x":
        return [Runs(["npx", *words[1:]])]
    if words[0] == "run":
        words = after_options(words[1:])[1]
    if words and words[0].endswith((".js", ".ts", ".mjs")):
        return script_file(words, call, "node")
    from cos.shell import verbs

    return verbs.effects(call.but(program=name))


def _in_place(arguments: list[str]) -> Effects:
    from cos.shell.file_tools import edited

    code_options = [word for word in arguments if word.startswith("-") and word[-1] in "eE"]
    return edited(operands(arguments, " ".join(code_options)))


def script_file(words: list[str], call: Call, language: str) -> Effects:
    """A throwaway script is read like inline code. One of the project's is judged by its name.

    A project's program may hold code that writes, but which this call does not reach.
    """
    from cos.shell import verbs

    path = os.path.normpath(os.path.join(call.cwd, words[0]))
    is_temporary = path.startswith(("/tmp/", "/private/", "/var/folders/", "/var/tmp/"))
    if path in call.saved or (is_temporary and not within(path, call.cwd) and _is_loose(path)):
        from cos.shell import streams

        code = streams.file_text(path, call)
        if code != UNKNOWN:
            return _code_effects(language, code, words)
    return verbs.effects(call.but(program=words[0], arguments=words[1:]))


def _is_loose(path: str) -> bool:
    from cos import project

    return not project.find(os.path.dirname(path)).git_top


def _code_effects(language: str, code: str, argv: list[str]) -> Effects:
    if code == UNKNOWN:
        return [Hidden()]
    if language == "sh":
        return [Evaluates(code, tuple(argv))]
    if language != "python":
        from cos.shell import other_code

        return [*other_code.effects(code), Hidden()]
    if not any(hint in code for hint in _PYTHON_HINTS):
        return [Hidden()]
    from cos.shell import python_code

    return [*python_code.effects(code, argv), Hidden()]
