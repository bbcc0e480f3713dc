"""Our own parsers, on good inputs that are damaged at random. COS_TEST_EXAMPLES makes more."""

import json
import os
import random

import pytest

from cos.loop.tasks import Held, TaskList, Ticked
from cos.model import CosError
from cos.shell.script import Script
from tests.checks.support import RULES
from tests.support import NET, REPOSITORY

EXAMPLES = int(os.environ.get("COS_TEST_EXAMPLES", 300))
SCRAPS = [
    *"\n\t `'\"\\/|&;<>(){}[]*?!#$:,=-.~0é\u2028\x0c\x00",
    *("\r\n", "---\n", "```", "<!--", "- [ ] ", "  - ", "[#a:b]", "**/", "$(", "<<E\n", "null"),
    *("Paths: ", "Forbid: ", "Require: ", "Commands: ", "after: ", "id: ", "&a ", "*a", "1e999"),
]
HEADERS = {
    ".cursor/rules/{}.mdc": "description: Style\nglobs: *.ts, src/**/*.{a,b}\nalwaysApply: false",
    ".claude/rules/{}.md": 'paths:\n  - "src/**"\n  - "!src/gen/**"',
    ".github/instructions/{}.instructions.md": "applyTo: '**/*.py,docs/*'\nexcludeAgent: [x]",
    ".windsurf/rules/{}.md": "trigger: glob\nglobs: src/**",
    ".kiro/steering/{}.md": "inclusion: fileMatch\nfileMatchPattern: ['a/**', '*.b']",
    "rules/{}.md": "paths: [src/**, '*.py']\nalways: false\ndescription: >\n  Some words",
}
CHECKLIST = """\
## Phase 1
- [x] 1. First
- [ ] 2. Second
  - id: second
  - after: 1
  - judge: `make test`
  - [ ] 2.1 Nested
* [-] Third

    ```
    - [ ] An example
    ```
"""
TASKS = [
    {"id": 1, "title": "First", "status": "done", "priority": "high"},
    {"id": "2", "title": "Second", "dependencies": [1], "subtasks": [{"id": 1, "name": "In"}]},
    {"description": "Third", "passes": False, "roots": ["a:b"], "judge": "true"},
]


def damaged(seeds, number=EXAMPLES):
    rng = random.Random(1)
    for _ in range(number):
        text = rng.choice(seeds)
        for _ in range(rng.randint(1, 4)):
            start = rng.randrange(len(text) + 1)
            end = start + rng.choice([0, 0, 1, 3, 12])
            other = rng.choice(seeds)
            at = rng.randrange(len(other))
            middle = rng.choice(["", rng.choice(SCRAPS), rng.choice(SCRAPS), other[at : at + 20]])
            text = text[:start] + middle + text[end:]
        yield text


def test_fields_and_headers_give_rules_or_a_fault_with_its_place(repo):
    files = {"cos.toml": ""}
    each = EXAMPLES // 15
    for name, header in HEADERS.items():
        for number, text in enumerate(damaged([f"---\n{header}\n---\n"], each)):
            files[name.format(f"h{number}")] = f"{text}# Rule [#h:{len(files)}]\n@a.md\n"
    for name in ("rules/f{}.md", "f{}/AGENTS.md"):
        for number, text in enumerate(damaged([NET, RULES], each * 2)):
            files[name.format(number)] = text
    repo.write(files | {"src/a.py": "print(1)\n"})

    problems = repo.json("check", status=1)["problems"]

    for problem in problems:
        lines = (repo / problem["file"]).read_text().count("\n") + 1
        assert 1 <= problem["line"] <= lines, problem
        assert problem["remedy"], problem
    assert len(repo.json("list")) > each * len(HEADERS) / 2
    assert repo.json("anchor", "--none", "--path", "src/a.py", "--dry-run", status=None)["rules"]
    assert repo.json("verify", status=1)["violations"]


def test_a_command_is_read_and_a_write_before_it_is_never_lost(tmp_path):
    lines = (REPOSITORY / "tests/cases/shell.jsonl").read_text().splitlines()
    for command in damaged([json.loads(line)["command"] for line in lines], EXAMPLES * 3):
        paths = [change.path for change in Script(f"rm first\n{command}", str(tmp_path)).changes]
        assert all(map(os.path.isabs, paths)), command
        assert str(tmp_path / "first") in paths or str(tmp_path) in paths, command


@pytest.mark.parametrize(
    ("name", "seed"),
    [("a.md", CHECKLIST), ("a.json", json.dumps({"tasks": TASKS}, indent=1))],
    ids=["markdown", "json"],
)
@pytest.mark.parametrize("mark", [Ticked(), Held('It says "no" <here>')], ids=["done", "blocked"])
def test_a_task_list_is_refused_by_name_or_takes_a_mark_for_that_task(name, seed, mark):
    marked = 0
    for text in damaged([seed]):
        try:
            tasks = TaskList(name, text)
        except CosError as error:
            assert str(error).startswith(f"{name}:"), text
            continue
        for item in tasks.items:
            if item.done or item.blocked:
                continue
            after = TaskList(name, tasks.marked({item.key: mark}))
            assert [one.key for one in after.items] == [one.key for one in tasks.items], text
            subtasks = {one.key for one in tasks.items if one.id in item.after}
            assert after.marks().keys() - tasks.marks().keys() - subtasks == {item.key}, text
            marked += 1
    assert marked > EXAMPLES / 20
