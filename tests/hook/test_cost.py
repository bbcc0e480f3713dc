"""What the gate costs a session: denials, extra requests and waits."""

import json

import pytest

from tests.agent import Agent, page_commands


def cost(session):
    return session["denials"], session["extra_requests"], session["waits"]


def test_an_anchor_and_each_step_of_page_fetches_is_an_extra_request(agent):
    agent.start()
    first_page = agent.bash("cos anchor big:all")
    assert len(page_commands(first_page)) > 1
    assert agent.follow(first_page) == 1
    assert agent.write() == ""
    assert cost(agent.report()) == (0, 2, 0)


@pytest.mark.parametrize(
    ("commands", "extra_requests"),
    [
        (["cd . && cos anchor net:retry 2>&1 | head -n 500"], 1),
        (["cos anchor net:retry", "cos anchor --add net:jitter"], 1),
        (["cos anchor net:retry", "ls"], 0),
        (["cos anchor net:retry && cat rules/log.rules.md"], 0),
        (["cos anchor net:retry; grep -r anchor rules"], 0),
        (["echo cos anchor"], 0),
    ],
)
def test_an_anchor_beside_other_work_costs_nothing(agent, commands, extra_requests):
    agent.start()
    agent.bash(*commands)
    assert len(agent.facts("extra-request")) == extra_requests


def test_the_denials_of_one_step_are_one_request(agent):
    agent.start()
    agent.bash("touch a", "touch b")
    assert cost(agent.report()) == (2, 1, 0)
    agent.bash("cos anchor --none", "touch a")
    assert cost(agent.report()) == (3, 2, 0)


def test_a_step_that_the_user_interrupts_does_not_hide_the_next(agent):
    agent.start()
    assert agent.denial()
    agent.prompt()
    assert agent.denial()
    assert cost(agent.report()) == (2, 2, 0)


def test_a_gate_that_only_advises_costs_nothing(agent):
    agent.project.write({"cos.toml": '[gate]\nmode = "advise"\n'})
    agent.start()
    assert agent.write() == ""
    assert cost(agent.report()) == (0, 0, 0)


def test_a_wait_counts_once_for_each_reply_and_a_small_task_has_none(repo):
    agent = Agent(repo.with_rules(), attended=True)
    agent.opened("net:retry --target Small").stop()
    assert agent.facts("wait") == []

    agent.prompt()
    agent.anchor("net:retry --target Large --path src/").stop()
    agent.prompt("<task-notification>The build is done.</task-notification>")
    agent.stop()
    assert len(agent.facts("wait")) == 1

    agent.prompt("Yes.")
    assert agent.write("src/a.py") == ""
    agent.stop()
    agent.prompt()
    agent.anchor("net:retry --target Larger --path lib/").stop()
    assert agent.report()["waits"] == 2


def test_without_a_rollout_each_denial_in_codex_is_a_request(repo):
    repo.with_rules()
    for name in "ab":
        payload = {
            "hook_event_name": "PreToolUse",
            "session_id": "ephemeral",
            "cwd": str(repo.root),
            "transcript_path": None,
            "tool_name": "Bash",
            "tool_input": {"command": f"touch {name}"},
        }
        repo.cos("hook", "codex", stdin=json.dumps(payload))
    (session,) = repo.json("report")["sessions"]
    assert cost(session) == (2, 2, 0)
