"""A clean-up of what git ignores must not take cos's own hooks away unnoticed."""

import pytest

from tests.agent import Agent
from tests.test_night import DENIED, NIGHT

SETTINGS = ".claude/settings.local.json"
HIDDEN = "if true; then\n  git clean -fdXq\nfi\n"


def with_hooks(repo, script):
    repo.with_rules().write({"tools/fresh.sh": script, "lib/a.py": "x\n"}).commit()
    repo.cos("install", "claude-code")
    return Agent(repo, env=NIGHT).opened()


@pytest.mark.parametrize(
    ("script", "is_denied"),
    [
        ("git clean -fdXq\nmake\n", True),
        ("#!/bin/sh\r\ngit checkout . && git clean -xfd\r\n", True),
        ('cd "$(dirname "$0")/.."\ngit clean -fdx\n', True),
        ('cd "$(dirname "$0")"\ngit clean -fdx\n', False),
        ("cd lib\ngit clean -fdx\n", False),
        ("git clean -fdX lib\n", False),
        ("git clean -ndX\n", False),
        ("git clean -fd\n", False),
        ("# git clean -fdX\n", False),
        ("case $1 in\n  clean) git clean -fdX;;\nesac\n", False),
    ],
)
def test_a_script_that_is_sure_to_remove_the_hooks_is_denied(repo, script, is_denied):
    agent = with_hooks(repo, script)
    assert DENIED not in agent.bash("cat tools/fresh.sh", "shellcheck tools/fresh.sh")
    assert (DENIED in agent.bash("sh tools/fresh.sh")) == is_denied
    assert (repo / SETTINGS).exists()


def test_hooks_that_a_script_has_removed_are_put_back(repo):
    agent = with_hooks(repo, HIDDEN)
    before = repo.read(SETTINGS)
    agent.bash("sh tools/fresh.sh")
    assert repo.read(SETTINGS) == before
    told = repo.cos("back").stderr
    assert "A program removed the hooks for claude-code" in told
    assert "settings" not in told


def test_the_hooks_are_back_before_the_rules_are_read_again(repo):
    agent = with_hooks(repo, HIDDEN)
    call = {"tool_name": "Bash", "tool_input": {"command": "sh tools/fresh.sh"}}
    agent.hook("PreToolUse", **call)
    repo.run(["sh", "tools/fresh.sh"])
    agent.hook("PostToolBatch", tool_calls=[call | {"tool_response": ""}])
    assert (repo / SETTINGS).stat().st_mtime_ns <= (repo / ".cos/.gitignore").stat().st_mtime_ns


@pytest.mark.parametrize(
    ("line", "is_denied"),
    [
        ('s.run(["git", "status"]); s.run(["git", "clean", "-qfdx"])', True),
        ("s.run('git clean -fdX', shell=True)", True),
        ("s.run(['git', 'clean', '-fdx', 'lib'], check=True)", False),
        ("s.run(['git', 'clean', '-fdx'], cwd='lib')", False),
        ("s.run(['git', 'clean', '-fd'])", False),
        ("if False: s.run(['git', 'clean', '-fdx'])", False),
        ("print('git clean -fdx')", False),
        ("print('Run git clean -fdx first')", False),
    ],
)
def test_a_script_in_another_language_is_read_too(repo, line, is_denied):
    repo.write({"tools/fresh.py": f"import subprocess as s\n{line}\n"})
    agent = with_hooks(repo, "true\n")
    assert DENIED not in agent.bash("python3 -m py_compile tools/fresh.py")
    assert (DENIED in agent.bash("python3 tools/fresh.py")) == is_denied
    assert (repo / SETTINGS).exists()


def test_hooks_that_a_person_uninstalls_meanwhile_stay_away(repo):
    agent = with_hooks(repo, "true\n")
    agent.hook("PreToolUse", tool_name="Bash", tool_input={"command": "sh tools/fresh.sh"})
    repo.cos("uninstall", "claude-code")
    agent.stop()
    assert not (repo / SETTINGS).exists()
    assert "are gone" not in repo.cos("back").stderr


@pytest.mark.parametrize("command", ["away", "back"])
def test_the_person_hears_when_the_hooks_are_gone(repo, command):
    with_hooks(repo, HIDDEN)
    assert "are gone" not in repo.cos(command).stderr
    repo.run(["sh", "tools/fresh.sh"])
    assert "The hooks for claude-code are gone" in repo.cos(command).stderr
