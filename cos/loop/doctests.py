"""Python's doctests, which lie in the very files that a task has to change."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

_EXAMPLE = re.compile(r"""(?m)>>> .*(?:\n(?![ \t]*(?:>>>|\"\"\"|'''|```|\r?$)).*)*""")


def examples(text: str) -> set[str]:
    """Each with the output that it expects, however it is indented."""
    return {" ".join(example.split()) for example in _EXAMPLE.findall(text)}


def with_old_examples(path: str, old: bytes, new: bytes) -> bytes:
    """Each docstring that has lost an example is put back."""
    try:
        former = dict(_docstrings(ast.parse(old), ""))
        present = list(_docstrings(ast.parse(new), ""))
    except (SyntaxError, ValueError):
        return new  # The judge's Python may be newer than this one.
    lines = new.splitlines(keepends=True)
    for name, place in reversed(present):
        before = old.splitlines(keepends=True)[former.get(name, slice(0))]
        if _examples_in(before) - _examples_in(lines[place]):
            lines[place] = before
    return b"".join(lines)


def _examples_in(lines: list[bytes]) -> set[str]:
    return examples(b"".join(lines).decode(errors="replace"))


def _docstrings(node: ast.AST, name: str) -> Iterator[tuple[str, slice]]:
    """The lines of each, by its owner's dotted name, from the top of the file down."""
    if not isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
        return
    if not isinstance(node, ast.Module):
        name += f".{node.name}"
    if ast.get_docstring(node) is not None:
        yield name, slice(node.body[0].lineno - 1, node.body[0].end_lineno)
    for child in node.body:
        yield from _docstrings(child, name)
