"""Tasks that are Python functions, as those of nox and invoke are."""

from __future__ import annotations

import ast
import shlex
import warnings

from cos.shell.tasks.files import as_script, first_text


def text_of(runner: str, name: str, cwd: str) -> str:
    if runner == "nox":
        code = first_text(cwd, "noxfile.py")
    else:
        code = first_text(cwd, "tasks.py", "tasks/__init__.py")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # A hook must print nothing of its own.
            module = ast.parse(code)
    except (SyntaxError, ValueError, MemoryError):
        return ""
    for statement in module.body:
        if isinstance(statement, ast.FunctionDef) and _is_called(name, statement):
            return as_script(_commands(statement))
    return ""


def _is_called(name: str, function: ast.FunctionDef) -> bool:
    for decorator in function.decorator_list:
        for node in ast.walk(decorator):
            match node:
                case ast.keyword("name", ast.Constant(given)):
                    return given == name
    return function.name == name.replace("-", "_")


def _commands(function: ast.FunctionDef) -> list[str]:
    """nox is given the words of a command, and invoke its whole line."""
    commands = []
    for node in ast.walk(function):
        match node:
            case ast.Call(ast.Attribute(_, "run"), [line]):
                commands.append(_spelled_out(line))
            case ast.Call(ast.Attribute(_, "run"), arguments):
                words = map(_spelled_out, arguments)
                commands.append(shlex.join(filter(None, words)))
    return commands


def _spelled_out(node: ast.expr) -> str:
    """The text of a string, without what is filled in when it runs."""
    match node:
        case ast.Constant(str(text)):
            return text
        case ast.JoinedStr(parts):
            return "".join(map(_spelled_out, parts))
    return ""
