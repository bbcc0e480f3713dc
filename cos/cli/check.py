"""`cos check`."""

from __future__ import annotations

from cos import project
from cos.authoring.check import problems
from cos.files import Unreadable, read_text
from cos.model import Problem, count, some
from cos.store.index import Index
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
    index = Index(project.find())
    found = problems(index)
    errors = sum(problem.severity == "error" for problem in found)
    lines = {file: _lines(index, file) for file in {problem.file for problem in found}}
    excerpts = [
        "".join(lines[one.file][one.line - 1 : one.line])[:300].translate(CONTROLS) for one in found
    ]
    if json_:
        print_json(
            {
                "problems": [
                    one.fields() | {"excerpt": text}
                    for one, text in zip(found, excerpts, strict=True)
                ]
            }
        )
    else:
        for problem, excerpt in zip(found, excerpts, strict=True):
            print(
                _annotation(index, problem) if github else _with_excerpt(problem, excerpt),
                flush=True,
            )
        rules = index.column("SELECT count(*) FROM rules")[0]
        checked = (
            count(rules, "rule") if rules else f"no rules at all, in {some(index.settings.rules)}"
        )
        say(f"{count(errors, 'error')}, {count(len(found) - errors, 'warning')}; checked {checked}")
    return int(errors > 0)


def _lines(index: Index, file: str) -> list[str]:
    path = index.project.path(file)
    try:
        return (
            read_text(path).split("\n")
            if file.startswith("../") or index.project.relative(path)
            else []
        )
    except Unreadable:
        return []


def _with_excerpt(problem: Problem, excerpt: str) -> str:
    first, _, remedy = str(problem).rpartition("\n")
    return (
        f"{first}\n  | {excerpt}\n  | {'^':>{min(problem.column, 300)}}\n{remedy}"
        if excerpt.strip()
        else str(problem)
    )


def _annotation(index: Index, problem: Problem) -> str:
    """A workflow command, escaped as GitHub's toolkit does it."""
    import os

    def escaped(text: str, characters: str = "%\r\n") -> str:
        return "".join(f"%{ord(char):02X}" if char in characters else char for char in text)

    file = os.path.relpath(
        index.project.path(problem.file), index.project.git_top or index.project.root
    )
    place = f"file={escaped(file, '%:,' + chr(10) + chr(13))},line={problem.line},col={problem.column},title={problem.code}"
    return f"::{problem.severity} {place}::{escaped(f'{problem.message}; {problem.remedy}')}"
