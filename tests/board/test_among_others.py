"""What agents are told of each other, and what they may start while the person is away."""

import pytest

from tests.agent import Agent
from tests.board.support import at_work, put, rows_by_session

ALSO = "also works on"


def test_only_a_live_other_session_is_named_and_only_once(repo):
    first = Agent(repo.with_rules(), session="first")
    assert "other agents" not in first.start()
    first.bash("cos claim 'lib/**'")
    second = Agent(repo, session="second")
    (line,) = [line for line in second.start().split("\n") if "other agents" in line]
    for word in (rows_by_session(repo)["first"]["name"], "lib/**", "cos claim", "cos slot"):
        assert word in line
    assert "other agents" not in second.prompt()
    assert "other agents" in first.prompt()
    assert "other agents" in second.start("compact")

    first.hook("SessionEnd")
    repo.sql("UPDATE agents SET seen = seen - 4000")
    assert "other agents" not in Agent(repo).start()


@pytest.mark.parametrize("theirs", ["lib/", "lib/a.py", "'lib/*.py'"])
def test_an_anchor_or_an_edit_on_anothers_path_is_told_whose_it_is(repo, theirs):
    at_work(repo.with_rules(), "first", f"--none --target 'Split the library' --path {theirs}")
    name = rows_by_session(repo)["first"]["name"]
    anchoring = at_work(repo, "second", "--none --target Other --path lib/a.py")
    assert f"agent {name} {ALSO} lib/" in anchoring.seen
    assert "Its target: Split the library" in anchoring.seen
    anchoring.hook("SessionEnd")

    editing = at_work(repo, "third", "--none --target Third")
    put(editing, "docs/a.py")
    assert ALSO not in editing.seen
    put(editing, "lib/a.py")
    put(editing, "lib/a.py", "again\n")
    assert editing.seen.count(ALSO) == 1


def test_a_file_that_another_has_edited_counts_but_a_subagents_does_not(repo):
    first = at_work(repo.with_rules(), "first", "--none --target Mail")
    put(first, "lib/a.py")
    helper = Agent(repo, session="first", agent="helper")
    helper.start("subagent")
    put(helper, "lib/a.py")
    assert ALSO not in helper.seen
    assert f"{ALSO} lib/a.py" in at_work(repo, "second", "--none --target B --path lib/").seen


@pytest.mark.parametrize("filtered", ["", " 2>/dev/null | head -1"])
def test_while_the_person_is_away_a_session_keeps_its_target(repo, filtered):
    agent = at_work(repo.with_rules(), "s", "--none --target Mail", attended=True)
    repo.cos("away")
    agent.bash("true")
    for words in ("Invent no", "more certain", "cos state --blocked"):
        assert words in agent.seen

    agent.prompt("Go on.")
    refusal = agent.bash(f"cos anchor net:retry --target 'A new product'{filtered}")
    assert refusal.count("Yours stays: Mail") == 1
    assert "three times" not in refusal
    assert agent.status()["target"] == "Mail"

    assert "Yours stays" in agent.bash("cos anchor --none --intent 'Build a shop'")
    added = agent.bash("cos anchor net:retry --add --target Other")
    assert "three times" in added
    assert "Yours stays: Mail" in added
    assert agent.status()["target"] == "Mail"
    put(agent, "a.py")

    repo.cos("back")
    agent.anchor("--none --target 'A new product'")
    assert agent.status()["target"] == "A new product"


def test_an_intent_stands_for_a_target_that_was_left_out(repo):
    agent = at_work(repo.with_rules(), "s", "--none --intent 'Fix billing'")
    repo.cos("away")
    assert "Yours stays: Fix billing" in agent.bash("cos anchor --none --target 'A shop'")
    agent.anchor("--none --intent 'Fix billing' --target 'Bills add up'")
    assert agent.status()["target"] == "Bills add up"


def test_a_first_anchor_is_always_allowed(repo):
    agent = Agent(repo.with_rules())
    agent.start()
    repo.cos("away")
    agent.anchor("--none --target First")
    assert agent.status()["target"] == "First"


def test_a_session_that_began_unattended_takes_a_new_target_only_with_a_new_prompt(repo):
    agent = at_work(repo.with_rules(), "s", "--none --target One", env={"COS_MODE": "unattended"})
    assert "Invent no" in agent.seen
    assert "Yours stays: One" in agent.bash("cos anchor --none --target Two --json")
    assert agent.status()["target"] == "One"
    agent.prompt("Now the second task.")
    agent.anchor("--none --target Two")
    assert agent.status()["target"] == "Two"
