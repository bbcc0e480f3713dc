import importlib
import sys

import pytest
import typer
from hypothesis import given
from hypothesis import strategies as st

from cos.__main__ import DIRECT
from cos.cli import app
from cos.commands import direct
from tests.support import COS, REPOSITORY

HEAVY = {
    "typer",
    "pydantic",
    "networkx",
    "sqlite_utils",
    "markdown_it",
    "yaml",
    "rich",
    "dataclasses",
    "typing",
}
GROUP = typer.main.get_command(app.build())
WORDS = [
    "a:b",
    "x y",
    "",
    "3",
    "٣",
    "-1",
    "--",
    "-",
    "--page",
    "--page=2",
    "--path",
    "--path=",
    "--intent",
    "--json",
]
WORDS += ["--json=1", "--none", "--dry-run", "--budget", "--nope"]


def imported(project, *words, **options):
    done = project.run([sys.executable, "-X", "importtime", COS, *words], **options)
    bare = project.run([sys.executable, "-X", "importtime", "-c", "pass"])
    names = [
        {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
        for run in (done, bare)
    ]
    assert "cos.__main__" in names[0]
    return names[0] - names[1]


@pytest.mark.parametrize("words", [("anchor", "net:retry", "--path", "a.proto"), ("check",)])
def test_the_warm_path_imports_nothing_heavy(project, words):
    project.with_rules().write(
        {"cos.toml": "[gate]\napproval = false\n", "a.proto": "", "src/jobs/a.py": ""}
    )
    project.cos(*words)
    project.cos(*words)
    assert not HEAVY & imported(project, *words)


@pytest.mark.parametrize("name", DIRECT)
@given(st.lists(st.sampled_from(WORDS), max_size=5))
def test_the_direct_reader_agrees_with_typer(name, words):
    command = getattr(importlib.import_module(f"cos.commands.{name}"), name)
    if call := direct.read(command, words):
        parsed = GROUP.commands[name].make_context(name, list(words)).params
        given = {
            key: list(value) if isinstance(value, tuple) else value
            for key, value in parsed.items()
            if value
        }
        positional = dict(zip(command.__code__.co_varnames, call[0], strict=False))
        assert given == {key: value for key, value in (positional | call[1]).items() if value}


def test_init_writes_a_sound_starter_and_touches_nothing_twice(project):
    project.cos("init")
    assert project.codes() == []
    assert "project:basics" in project.ids("testing:bug-fix")
    project.edit("cos.toml", "enforce", "advise")
    before = project.tree()
    project.cos("init")
    assert project.tree() == before


def test_list_and_show(project):
    (retry,) = [
        rule for rule in project.with_rules().json("list", "net") if rule["id"] == "net:retry"
    ]
    assert (retry["title"], retry["line"], retry["parent"]) == (
        "Retry with backoff",
        8,
        "net:calls",
    )
    assert retry["requires"] == ["net:fail-fast", "log:structured", "net:jitter"]
    assert [rule["id"] for rule in project.json("list", "--tag", "REQUIRED")] == [
        "net:retry",
        "net:give-up",
    ]
    assert [rule["id"] for rule in project.json("list", "--path", "a.proto")] == [
        "net:retry",
        "net:give-up",
    ]
    assert len(project.json("list", "--domain", "log", "--class", "rules")) == 2
    assert "Required by: net:retry" in project.cos("show", "log:structured").stdout
    assert not project.ledger.exists()


def test_this_projects_own_rules_are_sound(project):
    assert project.json("-C", REPOSITORY, "check")["problems"] == []


@pytest.mark.parametrize(
    ("typed", "offered"), [("net", "net:retry"), ("net\n:", "retry"), ("net\n:\nre", "retry")]
)
def test_bash_completes_an_id_on_either_side_of_its_colon(repo, typed, offered):
    env = {
        "_COS_COMPLETE": "complete_bash",
        "COMP_WORDS": f"cos\nwhy\n{typed}",
        "COMP_CWORD": str(len(typed.split()) + 1),
    }
    assert offered in repo.with_rules().cos(env=env).stdout.split()
