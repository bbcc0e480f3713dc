"""The recipes of make and just."""

from __future__ import annotations

import re

from cos.shell.tasks.files import as_script, first_text

_MOST_TARGETS = 50


def text_of(runner: str, target: str, cwd: str) -> str:
    """The recipe of a target, with those of all that it needs first."""
    if runner == "just":
        text = first_text(cwd, "justfile", "Justfile", ".justfile")
    else:
        text = first_text(cwd, "GNUmakefile", "makefile", "Makefile")
    text = text.replace("\\\n", " ")
    targets = [target]
    lines = []
    for name in targets:  # The list grows as prerequisites are found.
        prerequisites, recipe = _rule(runner, text, name)
        lines += recipe
        for prerequisite in prerequisites:
            if prerequisite not in targets and len(targets) < _MOST_TARGETS:
                targets.append(prerequisite)
    return as_script([_as_shell(line, text) for line in lines])


def _rule(runner: str, text: str, target: str) -> tuple[list[str], list[str]]:
    """A target's prerequisites, and the lines of its recipe."""
    if runner == "just":
        head = rf"@?{re.escape(target)}(?: [^:\n]*)?"  # Parameters follow the name.
    else:
        head = rf"(?:[\w.-]+ +)*{re.escape(target)}(?: +[\w.-]+)* *"  # Targets can share a rule.
    prerequisites = []
    lines = []
    # A target may have several rules, of which one has the recipe.
    for needs, recipe in re.findall(rf"(?m)^{head}:(?!=)([^#\n]*).*((?:\n[ \t].*)*)", text):
        prerequisites += needs.split()
        for line in recipe.split("\n"):
            command = line.strip().lstrip("@-+")
            if not command.startswith("#"):
                lines.append(command)
    return prerequisites, lines


def _as_shell(line: str, text: str) -> str:
    """A line with the runner's variables filled in. What is not plainly set stays unknown."""

    def value(variable: re.Match[str]) -> str:
        if variable[0] == "$$":
            return "$"
        name = variable[1] or variable[2]
        if name == "MAKE":
            return "make"
        setting = re.search(rf"(?m)^{name} *[:?]?= *([^$#\n]*)$", text)
        if setting is None:
            return f"${{{name}}}"
        if variable[2]:
            return setting[1].strip("\"' ")  # just's values are quoted.
        return setting[1]

    return re.sub(r"\$\$|\$[({](\w+)[)}]|\{\{ *(\w+) *\}\}", value, line)
