"""Routing by the agent's own words, and the shortlist for the user's."""

import json

import pytest

import cos
from tests.agent import Agent

PAY = """\
# Invoices [#pay:invoices]
Round money to cents at the last step.

# Repository layout [#repo:layout]
The tree has a readme. Fix a typo at once, and commit it. Go on when the tests pass.
"""
INTENT = "mail gets lost when the server is down"


@pytest.fixture
def project(project):
    return project.with_rules().write({"rules/pay.md": PAY})


def routed(project, *words):
    return project.json("route", *words)["rules"]


def filler(size):
    return "Lorem ipsum dolor.\n" * (size // 19)


def test_topics_find_what_the_intent_misses(project):
    assert routed(project, INTENT) == []
    found = routed(project, INTENT, "--topics", "retry backoff queues delivery smtp outage")
    assert "net:retry" in found
    assert "pay:invoices" not in found


def test_the_intent_still_counts_beside_the_topics(project):
    found = routed(project, "round the invoice", "--topics", "retry backoff")
    assert {"net:retry", "pay:invoices"} <= set(found)


def test_topics_that_find_nothing_leave_it_to_the_intent(project):
    assert routed(project, "round the invoice", "--topics", "sourdough") == ["pay:invoices"]


def test_one_of_many_topics_in_a_text_is_chance(project):
    assert routed(project, "--topics", "cents") == ["pay:invoices"]
    assert routed(project, "--topics", "sourdough bread oven baking cents") == []


def test_the_api_and_both_parsers_agree(project):
    direct = routed(project, "--topics", "imperative", "--topics=invoices")
    assert set(direct) == {"git:commit", "pay:invoices"}
    # Only typer reads `--`.
    through_typer = project.cos("route", "--json", "--topics", "imperative invoices", "--").stdout
    assert through_typer == project.cos("route", "--json", "--topics", "imperative invoices").stdout
    for topics in ("imperative invoices", ["imperative", "invoices"]):
        found = cos.open(project.root).route(topics=topics).closure
        assert [rule.id for rule in found.rules] == direct


def test_weak_matches_do_not_fill_the_budget(project):
    mention = "Tokens have a rotation.\n" + filler(1000)
    notes = "".join(f"# Note {n} [#note:n{n}]\n{mention}" for n in range(40))
    others = "".join(f"# Other {n} [#other:n{n}]\n{filler(1000)}" for n in range(200))
    best = f"# Token rotation [#key:rotation]\n{mention}"
    project.write({"rules/notes.md": best + notes, "rules/others.md": others})
    found = project.json("route", "--topics", "token rotation")
    assert found["roots"][0]["id"] == "key:rotation"
    assert found["bytes"] <= 12_000


def test_a_strong_match_may_take_the_whole_budget(project):
    project.write({"rules/keys.md": f"# Token rotation [#key:rotation]\n{filler(20_000)}"})
    assert routed(project, "--topics", "token rotation") == ["key:rotation"]
    assert routed(project, "--topics", "token rotation", "--budget", 8000) == []


def test_aliases_hold_for_topics(project):
    project.write({"cos.toml": '[route.aliases]\ninvoice = ["faktura"]'})
    assert routed(project, "--topics", "faktura") == ["pay:invoices"]


@pytest.mark.parametrize(
    ("words", "roots", "is_routed"),
    [
        (["--topics", "invoices"], ["pay:invoices"], 1),
        (["--topics", "invoices", "--"], ["pay:invoices"], 1),
        (["--none", "--topics", "invoices"], ["pay:invoices"], 1),
        (["git:commit", "--topics", "invoices"], ["git:commit", "pay:invoices"], 1),
        (["net:retry", "--topics", "jitter"], ["net:retry"], 0),
        (["git:commit", "--topics", "sourdough"], ["git:commit"], 0),
        (["--topics", "sourdough"], [], 1),
    ],
)
def test_an_anchors_topics_join_its_roots(project, words, roots, is_routed):
    project.cos("anchor", *words)
    ((recorded, flag),) = project.sql("SELECT roots, routed FROM loads")
    assert json.loads(recorded) == roots
    assert flag == is_routed


def test_always_rules_do_not_crowd_out_an_anchors_topics(project):
    always = f"---\nalways: true\n---\n# All [#all:all]\n{filler(40_000)}"
    project.write({"rules/all.md": always})
    assert project.json("anchor", "--topics", "invoices")["roots"] == ["pay:invoices"]


def test_an_anchor_beside_the_first_reads_opens_the_gate(project):
    agent = Agent(project)
    told = agent.start()
    assert "CONTEXT_GATE required" in told
    assert "same step as your first reads" in told
    assert "--topics" in agent.denial()

    def read(name):
        call = {"tool_name": "Read", "tool_input": {"file_path": str(project / name)}}
        assert "permissionDecision" not in agent.hook("PreToolUse", **call)
        return call | {"tool_response": "print(1)"}

    calls = [
        read("a.py"),
        agent._shell_call("cos anchor --topics 'invoices rounding' --target Cents", ()),
        agent._shell_call("cat rules/log.rules.md", ()),
        read("b.py"),
    ]
    assert "to cents" in calls[1]["tool_response"]
    assert "key and value" in calls[2]["tool_response"]
    assert agent.context("PostToolBatch", tool_calls=calls) == ""
    assert agent.denial() == ""
    assert agent.report()["verified"]


def test_the_hook_reads_topics_from_a_command_whose_output_is_lost(project):
    agent = Agent(project)
    agent.start()
    told = agent.bash("cos anchor git:commit --topics 'invoices' > /dev/null")
    assert agent.denial()
    agent.follow(told)
    assert "to cents" in agent.seen
    assert "imperative" in agent.seen
    assert agent.denial() == ""


def test_the_rules_that_topics_found_return_after_a_compaction(project):
    agent = Agent(project).opened("--topics invoices")
    project.edit("rules/pay.md", "# Invoices", "# Bills")
    agent.start("resume")
    agent.follow(agent.start("compact"))
    assert "to cents" in agent.seen
    assert agent.denial() == ""


def test_a_message_that_only_steers_the_work_gets_no_shortlist(project):
    agent = Agent(project)
    agent.start()
    for message in (
        "commit what is in the tree",
        "thanks, go on",
        "fix the typo in the readme",
        "Committed? Then start running the tests.",
        "that is a lot of money",
    ):
        assert "may fit" not in agent.prompt(message), message


def test_a_strong_match_or_a_name_gets_a_shortlist(project):
    agent = Agent(project)
    agent.start()
    assert "- net:retry" in agent.prompt("retry the mail with a backoff")
    assert "- git:commit" in agent.prompt("do as git:commit says")
    assert "- net:retry" in agent.prompt("fix src/jobs/mail.py")
    assert agent.prompt("update the quarterly widgets") == ""
    project.cos("anchor", "pay:invoices", "--intent", "publish the quarterly widget figures")
    assert "- pay:invoices" in agent.prompt("update the quarterly widgets")
