import importlib
import os
import subprocess
import sys

import pytest
import typer
from hypothesis import given
from hypothesis import strategies as st

from cos import arguments
from cos.__main__ import DIRECT
from cos.cli import app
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
VALUES = ["a:b", "x y", "", "3", "٣", "-1", "--", "-"]
OPTIONS = ["--page", "--path", "--intent", "--json", "--none", "--dry-run", "--budget", "--nope"]
WORDS = [*VALUES, *OPTIONS, "--page=2", "--path=", "--json=1"]


def modules_of(project, *arguments, **options):
    """All that Python imports when it runs with these arguments."""
    done = project.run([sys.executable, "-X", "importtime", *arguments], **options)
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def imported(project, *words, **options):
    """What a command imports beyond a bare start."""
    modules = modules_of(project, COS, *words, **options)
    assert "cos.__main__" in modules
    return modules - modules_of(project, "-c", "pass")


@pytest.mark.parametrize("words", [("anchor", "net:retry", "--path", "a.proto"), ("check",)])
def test_the_warm_path_imports_nothing_heavy(project, words):
    project.with_rules().write(
        {"cos.toml": "[gate]\napproval = false\n", "a.proto": "", "src/jobs/a.py": ""}
    )
    # A file that changed within the clock's last tick is compiled once more.
    project.cos(*words)
    project.cos(*words)
    assert not HEAVY & imported(project, *words)


def given_values(arguments):
    """Without the empty ones. typer gives a tuple where the direct reader gives a list."""
    values = {}
    for name, value in arguments.items():
        if value:
            values[name] = list(value) if isinstance(value, tuple) else value
    return values


@pytest.mark.parametrize("name", DIRECT)
@given(st.lists(st.sampled_from(WORDS), max_size=5))
def test_the_direct_reader_agrees_with_typer(name, words):
    command = getattr(importlib.import_module(f"cos.cli.{name}"), name)
    call = arguments.read_for(command, words)
    if not call:
        return  # These words are left to typer.
    positional = dict(zip(command.__code__.co_varnames, [call.words], strict=False))
    by_typer = GROUP.commands[name].make_context(name, list(words)).params
    assert given_values(positional | call.options) == given_values(by_typer)


def test_init_writes_a_sound_starter_and_touches_nothing_twice(project):
    project.cos("init")
    assert project.codes() == []
    assert "project:basics" in project.ids("testing:bug-fix")
    project.edit("cos.toml", "enforce", "advise")
    before = project.tree()
    project.cos("init")
    assert project.tree() == before


def test_list_and_show(project):
    def listed(*words):
        return {rule["id"]: rule for rule in project.json("list", *words)}

    project.with_rules()
    retry = listed("net")["net:retry"]
    assert retry["title"] == "Retry with backoff"
    assert retry["line"] == 8
    assert retry["parent"] == "net:calls"
    assert retry["requires"] == ["net:fail-fast", "log:structured", "net:jitter"]
    assert list(listed("--tag", "REQUIRED")) == ["net:retry", "net:give-up"]
    assert list(listed("--path", "a.proto")) == ["net:retry", "net:give-up"]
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


def with_nobody_reading(project, *words):
    """Run cos with both outputs in a pipe whose reader has gone."""
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "w") as pipe:
        streams = {"stdin": subprocess.DEVNULL, "stdout": pipe, "stderr": pipe}
        return subprocess.run([COS, *words], cwd=project.root, env=project.env, **streams)


@pytest.mark.parametrize(
    ("words", "status"),
    [("check", 1), ("list", 0), ("--help", 0), ("show no:such", 1), ("nope", 2), ("hook pi", 0)],
)
def test_a_broken_pipe_or_a_closed_stream_changes_no_exit_status(project, words, status):
    project.with_rules().write({"rules/bad.md": "# Bad [#a:bad]\n\nSee [#a:gone].\n"})
    assert with_nobody_reading(project, *words.split()).returncode == status
    for closed in (">&-", "2>&-", "<&- >&- 2>&-"):
        done = project.run(["sh", "-c", f"cos {words} {closed}"])
        assert done.returncode == status
        assert "Traceback" not in done.stderr


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="there is no /dev/full")
def test_a_full_disk_is_a_failure_except_for_a_hook(project):
    done = project.with_rules().run(["sh", "-c", "cos list > /dev/full"])
    assert done.returncode == 1
    assert "Traceback" not in done.stderr
    assert project.run(["sh", "-c", "cos hook claude-code > /dev/full"]).returncode == 0
    project.cos("-C", "gone", "hook", "claude-code")


@pytest.mark.parametrize(
    "words",
    [
        ("claim", ""),
        ("claim", "src/**", " "),
        ("claim", "src/**", "--session", ""),
        ("release", ""),
        ("slot", " ", "a note"),
        ("away", "--session="),
        ("prune", "--before", ""),
        ("export", "--otlp", ""),
        ("report", "--since", ""),
        ("anchor", "--path", ""),
        ("anchor", "net:retry", "--session", "\t"),
        ("state", "--answered", " "),
        ("-C", "", "check"),
    ],
)
def test_an_empty_argument_is_wrong_usage(project, words):
    assert "empty" in project.with_rules().cos(*words, status=2).stderr
    assert not project.ledger.exists()


def test_an_empty_text_still_clears_a_section_of_the_state(project):
    project.with_rules().cos("state", "--next", "Write it")
    assert "Write it" not in project.cos("state", "--next", "").stdout
