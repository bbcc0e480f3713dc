"""Approval, resuming, compaction and subagents."""

import json

import pytest

from tests.agent import Agent
from tests.hook.conftest import holds_big


@pytest.fixture
def attended(agent):
    """Every task of its waits for a reply."""
    return Agent(agent.project.write({"cos.toml": "[gate]\napproval = true"}), attended=True)


def subagent_of(agent):
    return Agent(agent.project, agent.session, "a1", env=agent.env)


def test_a_new_target_waits_for_a_persons_reply(attended):
    agent = attended
    agent.start()
    agent.prompt("Retry mail.")
    assert "end your turn" in agent.bash("cos anchor net:retry --target 'Mail is retried'")
    agent.stop()
    agent.prompt("<task-notification>done</task-notification>")
    assert "user's reply" in agent.denial()
    assert agent.status()["state"] == "waiting"

    assert "anchor` again" in agent.prompt("Yes.")
    assert agent.denial() == ""
    assert agent.prompt().startswith("cos target: Mail is retried\n")

    assert agent.anchor("git:commit --add --target Other").denial() == ""
    assert agent.status()["target"] == "Mail is retried"
    assert agent.status()["roots"] == ["net:retry", "git:commit"]
    assert "user's reply" in agent.anchor("net:retry --target 'Something else'").denial()


def test_a_prompt_that_the_agent_scheduled_approves_nothing(attended):
    attended.opened("--none --target One")
    for origin, approves in (("scheduled", False), ("human", True)):
        attended.stop()
        attended.prompt()
        row = {"type": "user", "promptId": attended.turn, "turnOrigin": origin}
        with attended.transcript.open("a") as file:
            file.write(json.dumps(row) + "\n")
        assert (subagent_of(attended).denial() == "") == approves
        assert (attended.denial() == "") == approves


@pytest.mark.parametrize(
    ("config", "env"), [("[gate]\napproval = false", {}), ("", {"COS_MODE": "unattended"})]
)
def test_nobody_is_asked_when_nobody_is_meant_to_answer(repo, config, env):
    repo.with_rules().write({"cos.toml": config})
    agent = Agent(repo, attended=True, env=env).opened("net:calls")
    assert agent.denial() == ""
    assert ("Ten seconds" in agent.seen) == (not env)


@pytest.mark.parametrize(
    ("source", "is_open"), [("resume", True), ("clear", False), ("fork", False)]
)
def test_only_resume_keeps_the_state(agent, source, is_open):
    agent.opened().start(source)
    assert (agent.denial() == "") == is_open


def test_a_session_that_ended_in_mid_delivery_leaves_no_pages_and_can_be_resumed(agent):
    agent.start()
    agent.bash("cos anchor big:all")
    agent.hook("SessionEnd")
    assert agent.project.sql("SELECT count(*) FROM deliveries") == [(0,)]

    agent.follow(agent.start("resume"))

    assert holds_big(agent)
    assert agent.denial() == ""


def test_after_compaction_the_rules_return_with_no_new_approval(attended):
    attended.opened("big:all --target 'The goal'").prompt()

    text = attended.start("compact")

    assert "The goal" in text
    assert attended.status()["state"] == "loading"
    assert attended.follow(text) == 1
    assert holds_big(attended)
    assert attended.denial() == ""


def test_a_closure_that_cannot_fit_stops_after_two_restores(agent):
    agent.opened("big:all")
    assert [agent.follow(agent.start("compact")) for _ in range(4)] == [1, 1, 0, 0]
    assert "do not fit" in agent.notices[0]
    assert "with less than big:all" in agent.denial()
    assert agent.anchor("big:r1").denial() == ""


def test_a_rewind_that_drops_the_rules_shuts_the_gate(agent):
    def prompt(row, after):
        agent.prompt()
        fields = {"type": "user", "uuid": row, "parentUuid": after, "promptId": agent.turn}
        with agent.transcript.open("a") as file:
            file.write(json.dumps(fields) + "\n")

    agent.start()
    prompt("first", after=None)
    prompt("second", after="first")
    agent.anchor("net:retry --path a.py")
    prompt("third", after="second")
    assert agent.denial() == ""

    prompt("rewound", after="first")

    assert "three times" in agent.denial()


def test_a_session_that_never_ends_leaves_no_pages_in_the_ledger(agent):
    agent.opened("big:all --path a.py").stop()
    assert agent.project.sql("SELECT count(*) FROM deliveries") == [(0,)]
    agent.prompt()
    assert agent.denial() == ""


def test_a_subagent_inherits_the_roots_and_gets_its_own_delivery(agent):
    child = subagent_of(agent.opened("big:all"))
    text = child.start("subagent")
    assert child.denial()
    child.follow(text)
    assert holds_big(child)
    assert child.denial() == ""

    agent.anchor("--add net:retry")
    assert child.anchor("--add net:retry").seen.count("three times") == 1

    child.start("compact")
    assert child.denial()
    assert agent.denial() == ""


def test_a_subagent_waits_with_its_parent(attended):
    child = subagent_of(attended.opened("--none --target One"))
    child.start("subagent")
    assert "the agent that started you" in child.denial()
    assert "the agent that started you" in child.anchor("--none --target Mine").denial()

    attended.stop()
    attended.prompt()

    assert child.denial() == ""


def test_a_subagent_with_no_shell_gets_its_rules_from_the_denials(agent):
    child = subagent_of(agent.opened("big:all"))
    child.start("subagent")

    denials = [child.write("src/jobs/a.py") for _ in range(6)]

    assert denials[-1] == ""
    assert holds_big(child)
    assert "three times" in child.seen
    proofs = agent.project.sql("SELECT DISTINCT proof FROM loads WHERE agent = 'a1'")
    assert proofs == [("verified",)]


def test_it_does_so_too_if_its_parent_has_no_task(agent):
    agent.start()
    child = subagent_of(agent)
    child.start("subagent")
    assert "no shell" in child.write("src/jobs/a.py")
    assert "three times" in child.write("src/jobs/a.py")
    assert child.write("src/jobs/a.py") == ""


def test_an_agent_cannot_end_its_own_wait(attended):
    attended.opened("--none --target One")
    attended.anchor("--none --target One --unattended")
    assert "user's reply" in attended.denial()


def test_a_subagent_waits_for_a_parent_that_has_shown_no_target(attended):
    attended.start()
    subagent = Agent(attended.project, attended.session, "sub", attended=True)
    subagent.start("subagent")
    subagent.anchor("--none --target One")
    assert "the agent that started you" in subagent.denial()
