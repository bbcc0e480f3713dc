"""Clients that cannot be run here, older ones, and settings that change what a client does."""

import json
import sys

import psutil
import pytest

from cos import hosts
from cos.hosts.claude_code import diagnosis
from cos.loop import processes
from cos.project import find
from tests.agent import Agent
from tests.loop.support import wait_for


def hook(repo, host, event, **fields):
    payload = {"hook_event_name": event, "session_id": "s", "cwd": str(repo.root), **fields}
    return repo.cos("hook", host, stdin=json.dumps(payload)).stdout


def a_client(repo, name, version):
    repo.write({repo.home / "bin" / name: f"#!/bin/sh\necho '{name} {version}'\n"})
    (repo.home / "bin" / name).chmod(0o755)
    return {"PATH": f"{repo.home / 'bin'}:{repo.env['PATH']}"}


def test_under_cursor_nothing_is_denied_and_delivery_is_called_unverified(repo):
    repo.with_rules().cos("install", "claude-code")
    cursor = {"cursor_version": "2.4.0", "conversation_id": "c"}
    told = json.loads(hook(repo, "claude-code", "sessionStart", **cursor))
    assert "unverified" in told["additional_context"]
    write = {"tool_name": "Write", "tool_input": {"file_path": "a.py"}}
    assert hook(repo, "claude-code", "PreToolUse", **cursor, **write) == ""
    assert "deny" in hook(repo, "claude-code", "PreToolUse", **write)


def test_a_rollout_with_no_sequence_numbers_opens_the_gate_unverified(repo):
    repo.write({"rules/a.md": "---\nalways: true\n---\n# A [#a:a]\n\nText.\n"})
    rollout = repo.home / "rollout.jsonl"
    rollout.write_text('{"type":"session_meta"}\n')
    assert "Text." in hook(repo, "codex", "SessionStart", transcript_path=str(rollout))
    rollout.write_text('{"type":"session_meta"}\n{"type":"response_item","payload":{}}\n')
    touch = {"tool_name": "Bash", "tool_input": {"command": "touch a"}}
    assert hook(repo, "codex", "PreToolUse", transcript_path=str(rollout), **touch) == ""
    assert repo.sql("SELECT proof FROM loads") == [("unverified",)]


@pytest.mark.parametrize(("version", "result"), [("0.9.0", "no"), ("10.0.0", "yes")])
def test_doctor_names_the_version_that_is_needed(repo, version, result):
    repo.with_rules().cos("install", "opencode")
    env = a_client(repo, "opencode", version)
    findings = repo.json("doctor", env=env, status=None)["findings"]
    (found,) = [one for one in findings if one["check"] == "version"]
    assert found["result"] == result
    assert (hosts.named("opencode").oldest_version in found["fix"]) == (result == "no")


def test_install_with_no_host_names_those_that_it_finds(repo):
    refusal = repo.cos("install", env=a_client(repo, "gemini", "1.0.0"), status=2).stderr
    assert "`cos install gemini`" in refusal
    assert "codex" not in refusal


@pytest.mark.parametrize(("trigger", "is_attended"), [("composer", True), ("exec", False)])
def test_codexs_desktop_app_is_attended(tmp_path, trigger, is_attended):
    started = {"type": "task_started", "turn_attribution": {"turn_trigger": trigger}}
    (tmp_path / "rollout").write_text(json.dumps({"payload": started}) + "\n")
    codex = hosts.named("codex")
    payload = {"hook_event_name": "Stop", "session_id": "s"}
    event = codex.read(payload | {"transcript_path": str(tmp_path / "rollout")})
    assert codex.attended(event) == is_attended


def test_a_threshold_comes_before_an_early_compaction(repo):
    agent = Agent(repo.with_rules(), env={"CLAUDE_CODE_AUTO_COMPACT_WINDOW": "100k"})
    agent.start()
    row = {"type": "assistant", "message": {"usage": {"input_tokens": 50_000}}}
    agent.transcript.write_text(json.dumps(row) + "\n")
    assert "cos notice" in agent.bash("true")


def test_the_log_of_a_workflows_agent_is_found(tmp_path):
    log = tmp_path / "s/subagents/workflows/run/agent-a.jsonl"
    log.parent.mkdir(parents=True)
    log.touch()
    payload = {"hook_event_name": "Stop", "session_id": "s", "agent_id": "a"}
    event = hosts.named("claude-code").read(payload | {"transcript_path": f"{tmp_path}/s.jsonl"})
    assert event.transcript == str(log)


def test_doctor_sees_managed_settings_and_takes_no_trust_from_above(repo, monkeypatch):
    repo.with_rules().cos("install", "claude-code")
    monkeypatch.setenv("HOME", str(repo.home))
    monkeypatch.delenv("CLAUDE_CONFIG_DIR", raising=False)
    monkeypatch.setattr(diagnosis, "MANAGED_FOLDERS", [repo.home])
    above = {"projects": {str(repo.root.parent): {"hasTrustDialogAccepted": True}}}
    repo.write({repo.home / ".claude.json": json.dumps(above)})
    repo.write({repo.home / "managed-settings.json": '{"allowManagedHooksOnly": true}'})
    examined = hosts.named("claude-code").diagnosis(find(str(repo.root)))
    assert "allowManagedHooksOnly" in examined.configured().detail
    assert examined.trusted("claude").result == "not yet"


def test_a_process_in_a_session_of_its_own_ends_though_no_environment_shows_its_mark(tmp_path):
    script = (
        "import subprocess, time\n"
        "child = subprocess.Popen(['/bin/sleep', '60'], env={}, start_new_session=True)\n"
        "print(child.pid)\n"
        "time.sleep(1.5)\n"
    )
    running = processes.Processes("mark")
    env = {processes.MARK: "mark"}
    ran = running.run(processes.Command([sys.executable, "-c", script], str(tmp_path), env, 30))
    left = psutil.Process(int(ran.output))
    running.close()
    wait_for(lambda: not left.is_running() or left.status() == psutil.STATUS_ZOMBIE)
