"""A task is judged by the text that it stands for, whichever runner keeps it."""

import pytest

from cos.shell.script import Script

TOX = """\
[testenv]
commands =
    pytest {posargs}
    polish: black .
[testenv:{style,looks}]
commands =
    # Imports come first.
    - isort {posargs:.}
[testenv:qa]
commands = black --check {toxinidir}
"""
NOX = """\
@nox.session(name="style")
def other_name(session):
    session.run("ruff", "check", "--fix", *session.posargs)

@nox.session
def qa(session):
    session.install("black")
    session.run("ruff", "check")
"""
INVOKE = '@task\ndef style(c):\n    c.run(f"black . {FLAGS}")\n'
JUST = 'tool := "black"\nstyle *paths:\n    {{ tool }} .\nqa: style\n    pytest\n'
MAKE = "qa looks: style\n\tpytest\nstyle: qa\n\tblack .\nsetup:\n\tpython -m venv .venv\n"
TASKFILE = "tasks:\n  qa:\n    cmds:\n      - task: style\n  style:\n    cmds: [black .]\n"


def pyproject(text):
    return {"pyproject.toml": text}


CASES = [
    ({"tox.ini": TOX}, "tox -e style", True),
    ({"tox.ini": TOX}, "tox run -e qa,looks", True),
    ({"tox.ini": TOX}, "tox -e py311-polish", True),
    ({"tox.ini": TOX}, "tox -e py311,qa", False),
    (pyproject('[tool.tox.env.style]\ncommands = [["black", "."]]'), "tox -e style", True),
    ({"noxfile.py": NOX}, "uv run nox -s style", True),
    ({"noxfile.py": NOX}, "nox -s qa", False),
    ({"tasks.py": INVOKE}, "inv style", True),
    ({"justfile": JUST}, "just qa", True),
    ({"Makefile": MAKE}, "make looks", True),
    ({"Makefile": MAKE}, "make setup", False),
    ({"Taskfile.yml": TASKFILE}, "task qa", True),
    ({"composer.json": '{"scripts": {"qa": ["@cs"], "cs": "phpcbf src"}}'}, "composer qa", True),
    ({"package.json": '{"scripts": {"qa": "run-s a b", "b": "black ."}}'}, "npm run qa", True),
    ({"deno.json": '{"tasks": {"style": "deno fmt"}}'}, "deno task style", True),
    ({"mise.toml": '[tasks.style]\nrun = "black ."'}, "mise run style", True),
    (pyproject('[tool.poe.tasks]\nqa = ["style"]\nstyle.cmd = "black ."'), "poe qa", True),
    (pyproject('[tool.pdm.scripts]\nstyle.cmd = ["black", "."]'), "pdm run style", True),
    (pyproject('[tool.hatch.envs.qa.scripts]\nstyle = "black ."'), "hatch run qa:style", True),
]


@pytest.mark.parametrize(("files", "command", "writes"), CASES, ids=[case[1] for case in CASES])
@pytest.mark.parametrize(("start", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
def test_a_task_writes_if_its_text_does(tmp_path, files, command, writes, start, newline):
    for name, text in files.items():
        (tmp_path / name).write_text(start + text, newline=newline)
    assert bool(Script(command, str(tmp_path)).changes) == writes


def test_a_broken_task_file_is_left_for_its_runner_to_report(tmp_path):
    for files, command, writes in CASES:
        if not writes:
            continue
        for name in files:
            (tmp_path / name).write_text("[ scripts tasks envs commands style qa: {\n")
        assert Script(command, str(tmp_path)).changes == [], command
