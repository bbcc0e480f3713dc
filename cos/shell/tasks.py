"""The shell text that a task stands for, as in `npm run NAME`, `make NAME` and `just NAME`."""

from __future__ import annotations

import json
import os
import re

_LARGEST = 500_000  # Characters.
_RECIPE_FILES = {
    "make": ("GNUmakefile", "makefile", "Makefile"),
    "just": ("justfile", "Justfile", ".justfile"),
}


def package_script(name: str, cwd: str) -> str:
    """Empty if there is none. The package manager itself reports a file that it cannot read."""
    try:
        script = json.loads(_read(cwd, ("package.json",)))["scripts"][name]
    except (ValueError, LookupError, TypeError):
        return ""
    if not isinstance(script, str):
        return ""
    return script


def recipe(runner: str, target: str, cwd: str) -> str:
    """Empty if there is none. A target that only groups others stands for their recipes."""
    text = _read(cwd, _RECIPE_FILES[runner]).replace("\\\n", " ")
    prerequisites, lines = _rule(text, target)
    if not lines:
        for prerequisite in prerequisites:
            lines += _rule(text, prerequisite)[1]
    # Each line runs in a shell of its own, so a `cd` ends with it.
    return "\n".join(f"( {_as_shell(line, text)}\n)" for line in lines)


def _rule(text: str, target: str) -> tuple[list[str], list[str]]:
    """A target's prerequisites, and the lines of its recipe."""
    found = re.search(rf"(?m)^{re.escape(target)} *:(?!=)([^#\n]*).*((?:\n[ \t].*)*)", text)
    if found is None:
        return [], []
    lines = [line.strip().lstrip("@-+") for line in found[2].split("\n")]
    return found[1].split(), [line for line in lines if line and not line.startswith("#")]


def _as_shell(line: str, text: str) -> str:
    """A line with make's variables filled in. What is not plainly set stays unknown."""

    def value(variable: re.Match[str]) -> str:
        if variable[0] == "$$":
            return "$"
        setting = re.search(rf"(?m)^{variable[1]} *[:?]?= *([^$#\n]*)$", text)
        if setting is None:
            return f"${{{variable[1]}}}"
        return setting[1]

    return re.sub(r"\$\$|\$[({](\w+)[)}]", value, line)


def _read(cwd: str, names: tuple[str, ...]) -> str:
    """The first of the files that is there."""
    for name in names:
        path = os.path.join(cwd, name)
        if os.path.isfile(path) and os.access(path, os.R_OK):
            with open(path, encoding="utf-8-sig", errors="replace") as file:
                return file.read(_LARGEST)
    return ""
