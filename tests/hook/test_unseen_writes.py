"""Writes that a command does not show: who is blamed, and what becomes of changed rules."""

import time

import pytest

from tests.agent import Agent

UNATTENDED = {"COS_MODE": "unattended"}


def with_script(project, code):
    """Returns a command that runs the code, and shows nothing of what it does."""
    project.write({"job.py": code}).commit()
    time.sleep(0.05)  # File times are coarse, and the files so far are not the agent's.
    return "python3 job.py"


def during(agent, command, meanwhile):
    """A call of the agent's, while something else happens."""
    call = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": "c1"}
    assert "permissionDecision" not in agent.hook("PreToolUse", **call)
    meanwhile()
    agent.hook("PostToolBatch", tool_calls=[call | {"tool_response": ""}])


def test_a_write_that_slips_by_is_laid_only_to_the_agent_that_made_it(agent):
    command = with_script(agent.project, "open('slip.py', 'w')")
    other = Agent(agent.project)
    agent.start()
    other.start()

    during(other, "npm test", lambda: agent.bash(command))
    agent.project.write({"by-a-person.py": ""})
    other.stop()
    agent.stop()

    assert agent.facts("slipped") == ["slip.py"]
    assert "wrote past the gate: slip.py" in agent.notices[0]
    assert (other.facts("slipped"), other.notices) == ([], [])


@pytest.mark.parametrize(
    "command",
    [
        "npm test",
        "python3 -m pytest tests/test_doc.py",
        "uv run python -m pytest tests/test_doc.py",
        "cat job.py tests/test_doc.py && npm test",
        "sh job.py",
    ],
)
def test_a_file_that_a_person_saves_during_a_call_is_not_laid_to_the_agent(agent, command):
    with_script(agent.project, "# See test_doc.py.\ngrep -q x tests/test_doc.py\nnpm test\n")
    agent.start()
    during(agent, command, lambda: agent.project.write({"tests/test_doc.py": ""}))
    agent.stop()
    assert agent.facts("slipped") == agent.facts("edit") == []
    assert agent.facts("changed-during") == ["tests/test_doc.py"]
    assert "cannot tell who" in agent.notices[0]


@pytest.mark.parametrize(
    ("code", "path"),
    [
        ("import os; os.system('echo x > new.py; git add -A; git commit -qm New')", "new.py"),
        ("import shutil; shutil.rmtree('old')", "old/deep/a.py"),
    ],
)
def test_what_a_script_commits_or_removes_is_recorded_too(agent, code, path):
    command = with_script(agent.project.write({"old/deep/a.py": ""}), code)
    agent.start()
    agent.bash(command)
    agent.stop()
    assert agent.facts("slipped") == [path]


def test_the_audit_tells_governed_and_claimed_files_from_the_rest_of_many(agent):
    agent.project.write({"src/jobs/keep": "", "theirs/keep": "", "free/keep": ""})
    agent.project.cos("claim", "theirs/**")
    held = ["src/jobs/a.py", "free/deep.proto", "theirs/b.py"]
    free = [f"free/{number}.py" for number in range(300)]
    command = with_script(agent.project, f"for name in {held + free}: open(name, 'w')")

    agent.opened().bash(command)
    agent.stop()

    assert sorted(agent.facts("slipped")) == sorted(held)
    assert sorted(agent.facts("edit")) == sorted(free)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("rules/net.rules.md", "# Anything goes [#net:retry]"),
        ("rules/new.md", "# New [#new:rule]"),
        ("cos.toml", "rules = ["),
    ],
)
def test_an_unattended_agents_script_cannot_change_the_rules(repo, name, text):
    command = with_script(repo.with_rules(), f"open({name!r}, 'w').write({text!r})")
    before = repo.tree()
    agent = Agent(repo, env=UNATTENDED).opened()

    assert "your change was undone" in agent.bash(command)

    assert repo.tree() == before
    (kept,) = repo.ledger.parent.glob(f"undone/*/{name}")
    assert kept.read_text() == text
    assert str(kept).removesuffix(f"/{name}") in agent.notices[0]
    assert "rules that you lack" in agent.denial("src/jobs/a.py")


def test_an_unattended_agent_cannot_make_a_folder_a_project_with_rules_of_its_own(repo):
    command = with_script(repo.with_rules().write({"src/keep": ""}), "open('src/cos.toml', 'w')")
    agent = Agent(repo, env=UNATTENDED).opened()
    assert "unattended run" in agent.put("src/cos.toml", "")
    assert "your change was undone" in agent.bash(command)
    assert not (repo / "src/cos.toml").exists()


def test_a_change_that_may_be_a_persons_stays_and_waits_for_a_person(repo):
    agent = Agent(repo.with_rules(), env=UNATTENDED).opened()
    changes = {"cos.toml": '[gate]\nmode = "advise"', "rules/net.rules.md": "# Free [#net:retry]"}

    during(agent, "npm test", lambda: repo.write(changes))

    assert repo.read("cos.toml") == changes["cos.toml"]
    assert "Agents keep the former rules" in agent.notices[0]
    assert "rules that you lack" in agent.denial("src/jobs/a.py")
    assert "three times" in Agent(repo, env=UNATTENDED).opened("net:retry").seen

    person = Agent(repo, attended=True)
    person.start()
    person.prompt()
    assert "holds from now on" in person.notices[0]
    assert agent.denial("src/jobs/a.py") == ""


def test_cos_back_lets_such_a_change_take_effect(repo):
    agent = Agent(repo.with_rules()).opened()
    repo.cos("away")
    during(agent, "npm test", lambda: repo.edit("rules/log.rules.md", "pairs", "tuples"))
    assert "rules/log.rules.md" in repo.cos("back").stderr
    assert "tuples" in agent.bash("cos anchor log:structured")


def test_a_change_between_an_unattended_agents_calls_takes_effect(repo):
    agent = Agent(repo.with_rules(), env=UNATTENDED).opened()
    agent.bash("python3 -m this")
    repo.edit("rules/log.rules.md", "pairs", "tuples")
    agent.bash("python3 -m this")
    assert "tuples" in agent.bash("cos anchor log:structured")
    assert agent.notices == []
