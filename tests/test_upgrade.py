"""What release 0.1.0 left in a project opens whole."""

import pytest

from tests import released
from tests.agent import Agent
from tests.loop.support import WORK, at_home, ids, loop, run_advised_merge
from tests.support import Scratch


@pytest.fixture
def answers(repo):
    return released.restore(repo, "0.1.0")


def assert_holds(new, old):
    """Objects may have gained keys, and nothing else may differ."""
    if isinstance(old, dict):
        for key in old.keys() - {"notes"}:  # Those are wording.
            assert_holds(new[key], old[key])
    elif isinstance(old, list):
        assert len(new) == len(old), (new, old)
        for new_item, old_item in zip(new, old, strict=True):
            assert_holds(new_item, old_item)
    else:
        assert new == old


def test_each_question_gets_its_former_answer_and_no_file_changes(repo, answers):
    before = repo.tree()
    for question, former in answers.items():
        assert_holds(repo.json(*question.split()), former)
    assert repo.codes() == ["unmatched-glob"]  # No .proto file is there.
    assert repo.tree() == before


def test_both_lock_files_still_hold(repo, answers):
    assert "net:limits" in repo.ids("net:timeouts")
    repo.edit("AGENTS.md", "Run them first.", "Run them last.")
    assert "source-changed" in repo.codes()
    repo.cos("adopt")
    assert "Run them last." in repo.json("show", "project-2:tests")["text"]
    repo.edit("rules/log.rules.md", " [#git:commit]", "")
    assert "frozen-anchor-removed" in repo.codes()


def test_a_running_session_goes_on_with_its_claim_and_its_note(repo, answers):
    repo.sql("UPDATE claims SET expires = 1e11")
    agent = Agent(repo, released.SESSION, attended=True)
    assert agent.put("src/jobs/mail.py", "TRIES = 4\n") == ""
    assert "Mind the limit" in agent.seen
    assert "has claimed" in Agent(repo).opened("net:retry").denial("src/jobs/mail.py")

    agent.follow(agent.start("compact"))
    for text in ("three times", "Mail is retried", "Add jitter"):
        assert text in agent.seen


def test_an_export_imports_once_and_a_candidate_is_accepted(repo, answers):
    repo.cos("import", "history.jsonl")
    assert_holds(repo.json("report"), answers["report"])
    other = Scratch(repo.root.parent / "other").with_rules()
    other.cos("import", repo / "history.jsonl")
    assert_holds(other.json("report")["sessions"], answers["report"]["sessions"][:1])

    (candidate,) = answers["review"]["candidates"]
    repo.cos("review", "--accept", candidate["name"], "--into", "rules/log.rules.md")
    assert "Name each queue." in repo.read("rules/log.rules.md")


def test_a_killed_loop_goes_on_and_repeats_no_task(repo, answers):
    report = loop(repo, WORK)
    assert at_home(repo, "order") == "b\n"
    assert ids(report["done"]) == ["a", "b"]
    run_advised_merge(repo, report)
    assert (repo / "a.done").exists()
    assert repo.read("tasks.md").count("[x]") == 2
    assert repo.read("src/jobs/mail.py") == "TRIES = 3\n"


@pytest.mark.parametrize("host", released.HOSTS)
def test_doctor_names_outdated_hooks_and_install_replaces_them(repo, answers, host):
    def configured():
        findings = repo.json("doctor", status=None)["findings"]
        return next(one for one in findings if one["subject"] == host)

    assert "out of date" in configured()["detail"]
    advice = repo.cos(*configured()["fix"].split()[1:])
    assert configured()["result"] == "yes"
    if host == "codex":  # It skips a changed hook in silence.
        assert "trust" in (advice.stdout + advice.stderr).lower()
