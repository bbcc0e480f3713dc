"""`cos doctor` on the hooks' files. Trust is tested in the real clients."""

import json

import pytest

HOOK_FILES = {"claude-code": ".claude/settings.local.json", "codex": ".codex/hooks.json"}


def finding(project, host, check):
    findings = project.json("doctor", status=None)["findings"]
    (found,) = [one for one in findings if (one["subject"], one["check"]) == (host, check)]
    return found


def test_a_project_without_hooks_fails(repo):
    repo.with_rules().cos("doctor", status=1)


def test_configured_is_told_from_firing(repo):
    repo.with_rules().cos("install", "claude-code")
    assert finding(repo, "claude-code", "configured")["result"] == "yes"
    assert finding(repo, "claude-code", "firing")["result"] == "not yet"

    start = {"hook_event_name": "SessionStart", "session_id": "s", "cwd": str(repo.root)}
    repo.cos("hook", "claude-code", stdin=json.dumps(start))
    assert finding(repo, "claude-code", "firing")["result"] == "yes"


def test_a_file_that_codex_discards_is_reported_with_its_repair(repo):
    repo.with_rules().write({".codex/hooks.json": '{"version": 1}'})
    repo.cos("install", "codex")
    assert "remove the key version" in repo.cos("doctor", status=1).stdout


@pytest.mark.parametrize(("host", "file"), HOOK_FILES.items())
def test_an_outdated_matcher_is_reported_and_installing_again_mends_it(repo, host, file):
    repo.with_rules().cos("install", host)
    repo.edit(file, "|mcp__.*", "")

    report = repo.cos("doctor", status=1).stdout
    assert "miss some tools that write" in report
    assert f"cos install {host}" in report

    repo.cos("install", host)
    assert finding(repo, host, "configured")["result"] == "yes"


@pytest.mark.parametrize(("host", "file"), HOOK_FILES.items())
def test_a_hook_with_no_matcher_covers_every_tool(repo, host, file):
    repo.with_rules().cos("install", host)
    settings = json.loads(repo.read(file))
    del settings["hooks"]["PreToolUse"][0]["matcher"]
    repo.write({file: json.dumps(settings)})
    assert finding(repo, host, "configured")["result"] == "yes"


@pytest.mark.parametrize(
    ("host", "file", "setting"),
    [
        ("gemini", "../home/.gemini/settings.json", '{"hooksConfig": {"disabled": ["cos"]}}'),
        ("copilot", ".github/copilot/settings.json", '// Mine.\n{"disableAllHooks": true}'),
    ],
)
def test_a_setting_that_switches_the_hooks_off_is_named(repo, host, file, setting):
    repo.with_rules().write({file: setting}).cos("install", host)
    found = finding(repo, host, "configured")
    assert found["result"] == "no"
    assert file.removeprefix("../") in found["detail"]
