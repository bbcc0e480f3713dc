import pexpect
import pytest

from tests.agent import Agent
from tests.conftest import need_program
from tests.support import COS, Scratch

EVIDENCE = ("--evidence", "A payment was sent twice")
ANSWERS = (*EVIDENCE, "--needed", "yes", "--unenforced", "yes: no test covers it")
TEXT = "Never retry a payment call."


def converse(project, editor, dialogue):
    """Run `cos review` on a terminal, answer each question, and wait for its end."""
    env = project.env | {"EDITOR": editor}
    child = pexpect.spawn(COS, ["review"], cwd=project.root, env=env, timeout=30)
    for question, answer in dialogue:
        child.expect_exact(question)
        child.sendline(answer)
    child.expect_exact("Nothing more")
    child.close()


def test_a_candidate_loads_only_once_a_person_accepts_it(project):
    proposed = project.with_rules().json("propose", TEXT, *ANSWERS)
    assert "net:retry" in [rule["id"] for rule in proposed["similar"]]
    assert len(project.json("list")) == 8
    assert "for a person" in project.cos("review", env={"CODEX_SESSION_ID": "s"}, status=1).stderr

    narrowing = ("--conflicts", "net:fail-fast", "--when", "it is no payment")
    project.cos("review", "--accept", "never", "--into", "net", *narrowing)
    rules = {rule["id"]: rule for rule in project.json("anchor", "net:fail-fast")["rules"]}
    new = rules["net:never-retry-a-payment-call"]
    assert new["text"] == TEXT
    assert new["tags"] == ["try"]
    assert rules["net:fail-fast"]["text"] == (
        f"When: it is no payment\nOtherwise: [#{new['id']}]\n\nReport the first failure."
    )
    assert project.json("review")["candidates"] == []


def test_a_rule_that_has_a_condition_already_is_narrowed_further(project):
    project.with_rules().cos("propose", TEXT, *ANSWERS, "--conflicts", "net:retry")
    project.cos("review", "--accept", "never", "--into", "net", "--when", "it is no payment.")
    assert (
        "When: it is no payment, and the call is idempotent.\n"
        "Otherwise: [#net:fail-fast] [#net:never-retry-a-payment-call]\n\nRetry three"
    ) in project.read("rules/net.rules.md")


@pytest.mark.parametrize("text", ["One.\n# Smuggled [#x:y]", "See [#no:such]."])
def test_a_candidate_cannot_break_the_corpus(project, text):
    name = project.with_rules().json("propose", text, *ANSWERS)["candidate"]
    before = project.tree()
    project.cos("review", "--accept", name, "--into", "net", status=1)
    project.cos("review", "--accept", name, "--into", "../../outside", status=2)
    assert project.tree() == before


def test_the_answer_no_admits_nothing(project):
    refused = project.with_rules().cos("propose", TEXT, *ANSWERS, "--needed", "No.", status=1)
    assert "no rule" in refused.stderr


def test_from_a_sandbox_the_hook_writes_the_candidate(repo):
    need_program("bwrap")
    agent = Agent(Scratch(repo.with_rules().root)).opened()
    assert "cos propose" in agent.seen
    told = agent.bash(
        f"cos propose '{TEXT}' --evidence e --needed yes --unenforced yes",
        prefix=["bwrap", "--ro-bind", "/", "/"],
    )
    assert "cos: Proposed" in told
    assert repo.json("review")["candidates"][0]["session"] == agent.session


def test_on_a_terminal_review_edits_accepts_and_rejects(project):
    project.with_rules().cos("propose", TEXT, *ANSWERS)
    project.cos("propose", "Use tabs.", *ANSWERS)
    dialogue = [
        ("(s)kip", "e"),
        ("(s)kip", "a"),
        ("Into which rule file", ""),
        ("says otherwise, if any", ""),
        ("(s)kip", "r"),
    ]
    converse(project, "perl -pi -e s/payment/refund/", dialogue)
    assert "Never retry a refund call." in project.read("rules/net.rules.md")
    assert project.json("review")["candidates"] == []


@pytest.mark.parametrize("editor", ["no-such-editor", "'never closed"])
def test_review_goes_on_when_the_editor_cannot_start(project, editor):
    project.with_rules().cos("propose", TEXT, *ANSWERS)
    converse(project, editor, [("(s)kip", "e"), ("set VISUAL or EDITOR", "n")])
    assert len(project.json("review")["candidates"]) == 1


def test_promotion_leaves_the_children_as_they_were(project):
    project.write({"rules/a.md": "# A [try] [#a:a]\n## B [#a:b]\n## C [#a:c] [tested]\n"})
    project.cos("review", "--promote", "a:a")
    expected = "# A [tested] [#a:a]\n## B [#a:b] [try]\n## C [#a:c] [tested]\n"
    assert project.read("rules/a.md") == expected
