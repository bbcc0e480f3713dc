import json

import pytest

from tests.agent import Agent
from tests.conftest import need_program


@pytest.fixture
def repo(repo):
    return repo.with_rules()


def test_a_person_creates_updates_and_replaces_and_their_own_text_stays(repo):
    repo.cos("state")
    assert repo.codes() == ["unmatched-glob"]
    assert "Current state" not in Agent(repo).start()
    own_text = "\ufeff# Now\r\n\r\nMine.\r\n"
    goal = "\r\n## GOAL:\r\nOld.\r\n"
    decisions = "\r\n## Decisions\r\n* Use Postgres,\r\n  version 15\r\n* Be brief\r\n"
    repo.write({"context/current.md": own_text + goal + decisions})
    replacing = ("--decide", "Use SQLite", "--replaces", "postgres", "--because", "no server")
    repo.cos("state", "--goal", "New.\n## Next step", *replacing)
    (shown,) = repo.json("state")["files"]
    assert shown["goal"] == "New.\n\\## Next step"
    assert shown["decisions"] == "* Be brief\n- Use SQLite"
    assert shown["next"] == ""
    assert (repo / "context/current.md").read_bytes().startswith(own_text.encode())
    history = repo.read("context/decisions.md")
    assert "Use Postgres, version 15\n  Replaced by: Use SQLite\n  Because: no server" in history


@pytest.mark.parametrize("prefix", [[], ["bwrap", "--ro-bind", "/", "/"]])
def test_an_agents_updates_are_its_own_and_return_after_compaction(repo, prefix):
    need_program(prefix[0] if prefix else "sh")
    repo.cos("state", "--goal", "Shared goal")
    agent = Agent(repo).opened("--none --target One")
    printed = agent.bash("cos state --goal 'Own goal' --note 'Own note'", prefix=prefix)
    assert printed.count("## Goal\nOwn goal") == 1
    other = Agent(repo).opened("--none --target One")
    assert "Shared goal" in other.seen
    assert "Own goal" not in other.seen + other.bash("cos state")
    after_compaction = agent.start("compact")
    assert "Shared goal" in after_compaction
    assert "Own goal" in after_compaction
    agent.bash("true")
    repo.cos("state", "--session", agent.session, "--next", "From a person")
    assert "From a person" in agent.bash("true")
    assert agent.bash("true").strip() == other.bash("true").strip() == ""
    assert "tasks" not in repo.git("status", "--porcelain", "-uall")


def test_an_unattended_agent_cannot_change_its_goal_stop_or_approvals(repo):
    agent = Agent(repo).opened("--none --unattended")
    for key in ("goal", "stop", "approval"):
        assert "cannot change" in agent.bash(f"cos state --{key} x")
    assert "Next step" in agent.bash("cos state --next x")


def test_state_is_given_where_there_are_no_rules(project):
    project.cos("state", "--goal", "Ship it")
    agent = Agent(project)
    assert "Ship it" in agent.start()
    assert "CONTEXT_GATE" not in agent.seen
    assert agent.denial() == ""


def test_check_finds_dead_paths_and_an_overgrown_state(project):
    project.write({"src/a.py": "", "context/current.md": "word " * 2000})
    lines = [
        "- `src/a.py`, `src/*.py`, `run()`, [web](https://example.com/a)",
        "- lib/: gone",
        "- [b](../src/b.py)",
    ]
    project.write({"context/map.md": "\n".join(lines) + "\n"})
    problems = [(one["code"], one["line"]) for one in project.json("check")["problems"]]
    assert problems == [("overgrown-state", 1), ("dead-path", 2), ("dead-path", 3)]


def test_each_threshold_speaks_once_in_a_cycle_and_is_capped(repo):
    repo.write(
        {"cos.toml": '[context]\nwindow = 100000\nnotice = "50 %"\nwarning = "70K"\nforce = "1m"'}
    )
    agent = Agent(repo).opened()

    def told_at(tokens):
        usage = {"input_tokens": 9, "cache_read_input_tokens": tokens}
        with agent.transcript.open("a") as file:
            print(json.dumps({"type": "assistant", "message": {"usage": usage}}), file=file)
        return agent.bash("true").strip()

    assert told_at(40_000) == ""
    assert told_at(55_000).startswith("cos notice ")
    assert told_at(60_000) == ""
    assert told_at(89_000).startswith("cos warning")
    assert told_at(90_000).startswith("cos force (")
    assert told_at(95_000) == ""
    agent.follow(agent.start("compact"))
    assert agent.bash("true").strip() == ""
    assert told_at(51_000).startswith("cos notice ")
    repo.write({"cos.toml": "[context]\nnotice = 0.7"})
    assert '"70%"' in repo.cos("list", status=1).stderr


def test_an_agent_is_blocked_until_its_next_edit_or_the_users_next_message(repo):
    agent = Agent(repo.with_rules()).opened()
    for clear in (agent.denial, agent.prompt):
        agent.bash("cos state --blocked 'No key for the mail server'")
        assert [one["by"] for one in repo.json("site")["blocked"]] == ["No key for the mail server"]
        clear()
        assert repo.json("site")["blocked"] == []
    assert "an agent's session" in repo.cos("state", "--blocked", "Why", status=2).stderr
