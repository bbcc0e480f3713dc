"""`cos check`."""

from __future__ import annotations

from cos import api, project
from cos.cli.annotations import annotation
from cos.model import Problem, count, some
from cos.terminal import CONTROLS, print_json, say

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Annotated

    from typer import Option

    from cos.cli.options import AsJson


def check(
    *,
    github: Annotated[bool, Option("--github", help="Print GitHub Actions annotations.")] = False,
    json_: AsJson = False,
) -> int:
    """Find faults in the rules. Exits 1 if any is an error.

    Silence a warning in cos.toml: `[check]` `ignore = ["missing-file"]`
    """
    opened = api.for_commands()
    found = opened.check()
    if json_:
        problems = [one.fields() | {"excerpt": _excerpt(found, one)} for one in found.problems]
        print_json({"problems": problems, "not_read": found.not_read})
    elif github:
        home = project.find(opened.root)
        for problem in found.problems:
            print(annotation(home, problem))
    else:
        for problem in found.problems:
            print(_with_excerpt(problem, _excerpt(found, problem)))
    if not json_:
        for line in found.not_read:
            say(f"Not read: {line}.".translate(CONTROLS))
        say(_summary(found))
    return int(bool(found.errors))


def _excerpt(found: api.Check, problem: Problem) -> str:
    return found.excerpts[problem].translate(CONTROLS)


def _summary(found: api.Check) -> str:
    errors = count(len(found.errors), "error")
    warnings = count(len(found.warnings), "warning")
    checked = count(found.rule_count, "rule")
    if not found.rule_count:
        checked = "no rules at all"
        if found.rule_folders:
            checked += f", in {some(found.rule_folders)}"
    return f"{errors}, {warnings}; checked {checked}"


def _with_excerpt(problem: Problem, excerpt: str) -> str:
    if not excerpt.strip():
        return str(problem)
    fact, _, remedy = str(problem).rpartition("\n")
    pointer = "^".rjust(min(problem.column, api.LONGEST_EXCERPT))
    return f"{fact}\n  | {excerpt}\n  | {pointer}\n{remedy}"
