import pexpect
import pytest

from tests.agent import Agent
from tests.conftest import need_program
from tests.support import COS

ANSWERS = (
    "--evidence",
    "A payment was sent twice",
    "--needed",
    "yes",
    "--unenforced",
    "yes: no test covers it",
)
TEXT = "Never retry a payment call."


def test_a_candidate_loads_only_once_a_person_accepts_it(project):
    proposed = project.with_rules().json("propose", TEXT, *ANSWERS)
    assert (
        "net:retry" in [rule["id"] for rule in proposed["similar"]]
        and len(project.json("list")) == 8
    )
    assert "for a person" in project.cos("review", env={"CODEX_SESSION_ID": "s"}, status=1).stderr
    project.cos(
        "review",
        "--accept",
        "never",
        "--into",
        "net",
        "--conflicts",
        "net:fail-fast",
        "--when",
        "it is no payment",
    )
    rules = {rule["id"]: rule for rule in project.json("anchor", "net:fail-fast")["rules"]}
    new = rules["net:never-retry-a-payment-call"]
    assert (new["text"], new["tags"]) == (TEXT, ["try"])
    assert (
        rules["net:fail-fast"]["text"]
        == f"When: it is no payment\nOtherwise: [#{new['id']}]\n\nReport the first failure."
    )
    assert project.json("review")["candidates"] == []


@pytest.mark.parametrize("text", ["One.\n# Smuggled [#x:y]", "See [#no:such]."])
def test_a_candidate_cannot_break_the_corpus(project, text):
    name = project.with_rules().json("propose", text, *ANSWERS)["candidate"]
    before = project.tree()
    project.cos("review", "--accept", name, "--into", "net", status=1)
    project.cos("review", "--accept", name, "--into", "../../outside", status=2)
    assert project.tree() == before


def test_the_answer_no_admits_nothing(project):
    assert (
        "no rule"
        in project.with_rules().cos("propose", TEXT, *ANSWERS, "--needed", "No.", status=1).stderr
    )


def test_from_a_sandbox_the_hook_writes_the_candidate(repo):
    need_program("bwrap")
    agent = Agent(repo.with_rules()).opened()
    assert "cos propose" in agent.seen
    told = agent.bash(
        f"cos propose '{TEXT}' --evidence e --needed yes --unenforced yes",
        prefix=["bwrap", "--ro-bind", "/", "/"],
    )
    assert (
        "cos: Proposed" in told and repo.json("review")["candidates"][0]["session"] == agent.session
    )


def test_on_a_terminal_review_edits_accepts_and_rejects(project):
    project.with_rules().cos("propose", TEXT, *ANSWERS)
    project.cos("propose", "Use tabs.", *ANSWERS)
    env = project.env | {"EDITOR": "perl -pi -e s/payment/refund/"}
    child = pexpect.spawn(COS, ["review"], cwd=project.root, env=env, timeout=30)
    for question, answer in [
        ("kip", "e"),
        ("kip", "a"),
        ("file", ""),
        ("if any", ""),
        ("kip", "r"),
    ]:
        child.expect(question)
        child.sendline(answer)
    child.expect("Nothing more")
    assert (
        "Never retry a refund call." in project.read("rules/net.rules.md")
        and project.json("review")["candidates"] == []
    )


def test_promotion_leaves_the_children_as_they_were(project):
    project.write({"rules/a.md": "# A [try] [#a:a]\n## B [#a:b]\n## C [#a:c] [tested]\n"}).cos(
        "review", "--promote", "a:a"
    )
    assert (
        project.read("rules/a.md")
        == "# A [tested] [#a:a]\n## B [#a:b] [try]\n## C [#a:c] [tested]\n"
    )
