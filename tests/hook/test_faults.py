"""Whatever goes wrong, nobody is locked out and no fact is lost."""

import json
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from cos import hosts
from cos.hook import dispatch, features
from tests.agent import Agent
from tests.support import COS, read_only
from tests.test_cli import HEAVY, imported


def edit_payload(agent, tool="Write"):
    return {
        "hook_event_name": "PreToolUse",
        "session_id": agent.session,
        "cwd": str(agent.project.root),
        "tool_name": tool,
        "tool_input": {"file_path": "a.py"},
    }


@pytest.mark.parametrize(
    "stdin", ["", "[]", "{", '{"hook_event_name": "PreToolUse", "tool_name": "Write"}']
)
@pytest.mark.parametrize("host", ["claude-code", "codex", "nonsense"])
def test_bad_input_lets_the_work_go_on(project, host, stdin):
    assert "deny" not in project.with_rules().cos("hook", host, stdin=stdin).stdout


@pytest.mark.parametrize("fault", ["locked", "config", "newer"])
def test_a_fault_turns_the_gate_off_and_tells_both_sides(agent, fault):
    agent.start()
    with closing(sqlite3.connect(agent.project.ledger, isolation_level=None)) as rival:
        match fault:
            case "locked":
                rival.execute("BEGIN EXCLUSIVE")
            case "config":
                agent.project.write({"cos.toml": "rules = ["})
            case "newer":
                rival.execute("PRAGMA user_version = 99")
        assert agent.denial("cos.toml") == ""
    assert "gate is off" in agent.notices[0]
    assert agent.notices[0] in agent.seen


def test_a_damaged_ledger_is_set_aside_and_the_gate_returns(agent):
    agent.start()
    junk = b"junk" * 2000
    agent.project.ledger.write_bytes(junk)

    assert agent.denial() == ""

    assert "gate is off" in agent.notices[0]
    assert [path.read_bytes() for path in agent.project.ledger.parent.glob("*.damaged-*")] == [junk]
    assert agent.denial()
    assert agent.anchor().denial() == ""


def test_a_ledger_that_cannot_grow_turns_the_gate_off(agent):
    agent.start()
    no_space = ["sh", "-c", 'ulimit -f 0; exec "$@"', "sh"]
    for prefix in (no_space, read_only(agent.project)):
        command = [*prefix, COS, "hook", "claude-code"]
        done = agent.project.run(command, stdin=json.dumps(edit_payload(agent)))
        assert done.returncode == 0
        assert "gate is off" in done.stdout
        assert "deny" not in done.stdout


def test_a_decision_that_another_hook_has_overtaken_is_made_again(agent, monkeypatch):
    """The edit is judged with its rules in place, and a compaction commits before it does."""
    agent.opened("big:all")
    decide = dispatch._decide
    rivals = [lambda: agent.start("compact")]

    def overtaken(context):
        decision = decide(context)
        while rivals:
            rivals.pop()()
        return decision

    monkeypatch.setattr(dispatch, "_decide", overtaken)
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(agent.project.root))
    host = hosts.named("claude-code")

    reply = dispatch.handle(host, host.read(edit_payload(agent)))

    assert "needs project rules" in reply.denial
    assert agent.facts("edit") == []


def test_32_agents_with_checks_and_claims_get_right_verdicts_and_lose_no_fact(repo):
    repo.with_rules().write({"rules/p.md": "# No prints [#p:p]\nForbid: `print(`\n"}).commit()
    all_have_claimed = threading.Barrier(32, timeout=100)

    def work(number):
        agent = Agent(repo)
        agent.start()
        agent.prompt()
        assert "CONTEXT_GATE" in agent.denial()
        agent.anchor("net:retry")
        agent.bash(f"cos claim part{number}/")
        all_have_claimed.wait()
        assert "has claimed" in agent.put(f"part{(number + 1) % 32}/a.py", "stolen = 1\n")
        assert "is forbidden" in agent.put(f"part{number}/a.py", "print(1)\n")
        assert agent.put(f"part{number}/a.py", f"own = {number}\n") == ""
        assert agent.sent_back() == ""
        assert agent.notices == []

    with ThreadPoolExecutor(32) as pool:
        list(pool.map(work, range(32)))
    counts = dict(repo.sql("SELECT kind, count(*) FROM facts GROUP BY kind"))
    assert [counts[kind] for kind in ("denial", "edit", "broken", "mended")] == [96, 32, 32, 32]
    assert [session["verified"] for session in repo.json("report")["sessions"]] == [True] * 32


@pytest.mark.parametrize(
    ("tool", "also"), [("Read", {"sqlite3"}), ("Write", {"cos.shell.grammar", "cos.corpus.parse"})]
)
def test_hooks_import_nothing_heavy(agent, tool, also):
    payload = json.dumps(edit_payload(agent.opened(), tool))
    assert not (HEAVY | also) & imported(agent.project, "hook", "claude-code", stdin=payload)


def test_every_name_in_the_table_of_features_is_a_function():
    for feature in features.BEFORE_THE_GATE + features.AFTER_THE_GATE:
        assert callable(features.named(feature.name))
