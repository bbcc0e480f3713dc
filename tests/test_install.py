import json
import os
import subprocess
from pathlib import Path

import pytest

from tests.support import COS

CASES = json.loads((Path(__file__).parent / "cases/install.json").read_text())
HOSTS = {"claude": "claude-code", "codex": "codex"}


def load(path):
    return json.loads(path.read_text("utf-8-sig").strip() or "{}")


def contains(after, before):
    if isinstance(before, dict):
        return all(key in after and contains(after[key], value) for key, value in before.items())
    return after[: len(before)] == before if isinstance(before, list) else after == before


@pytest.mark.parametrize("scope", ["project", "team"])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_cases(repo, case, scope):
    repo.write(case["files"])
    command, before = (HOSTS[case["host"]], "--scope", scope), repo.tree()
    if case["expect"] == "refused":
        assert ".claude/settings" in repo.cos("install", *command, status=1).stderr
        assert repo.tree() == before
        return
    values = {name: load(repo / name) for name in case["files"]}
    (changed,) = repo.json("install", *command)["changed"]
    assert f" hook {command[0]}" in Path(changed).read_text()
    assert all(contains(load(repo / name), value) for name, value in values.items())
    assert all(
        (repo / name).is_symlink() == ("symlink" in c and isinstance(c, dict))
        for name, c in case["files"].items()
    )
    once = repo.tree()
    assert repo.json("install", *command)["changed"] == [] and repo.tree() == once
    repo.cos("uninstall", *command)
    assert {name: load(repo / name) if (repo / name).exists() else {} for name in values} == values


@pytest.mark.parametrize("host", HOSTS.values())
def test_only_the_teams_file_is_for_commits_and_it_names_no_path(repo, host):
    repo.cos("install", host)
    assert repo.git("status", "--porcelain") == ""
    repo.cos("install", host, "--scope", "team")
    (line,) = repo.git("status", "--porcelain", "-uall").splitlines()
    assert COS not in repo.read(line[3:])


def test_installing_from_a_second_path_doubles_nothing(repo):
    repo.with_rules().cos("install", "codex", "--scope", "user")
    (repo.home / "my bin").mkdir()
    os.symlink(COS, repo.home / "my bin/cos")
    repo.run([repo.home / "my bin/cos", "install", "codex", "--scope", "user"], check=True)
    (group,) = load(repo.home / ".codex/hooks.json")["hooks"]["SessionStart"]
    assert "my bin" in group["hooks"][0]["command"]
    repo.cos("install", "codex")
    assert "runs twice" in repo.cos("doctor", status=1).stdout


def test_an_uninstalled_cos_blocks_nothing_and_says_so(repo):
    repo.cos("install", "claude-code", "--scope", "team")
    for event, (group,) in load(repo / ".claude/settings.json")["hooks"].items():
        done = subprocess.run(
            ["/bin/sh", "-c", group["hooks"][0]["command"]],
            env={"PATH": "/none"},
            capture_output=True,
        )
        assert done.returncode == 0
        if event == "PreToolUse":
            reply = json.loads(done.stdout)
            assert (
                "gate is off"
                in reply["systemMessage"]
                == reply["hookSpecificOutput"]["additionalContext"]
            )


def test_doctor_tells_configured_from_firing(repo):
    def results():
        return {
            (f["subject"], f["check"]): f["result"]
            for f in repo.json("doctor", status=None)["findings"]
        }

    repo.with_rules().cos("doctor", status=1)
    repo.cos("install", "claude-code")
    assert (results()["claude-code", "configured"], results()["claude-code", "firing"]) == (
        "yes",
        "not yet",
    )
    start = {"hook_event_name": "SessionStart", "session_id": "s", "cwd": str(repo.root)}
    repo.cos("hook", "claude-code", stdin=json.dumps(start))
    assert results()["claude-code", "firing"] == "yes"
    repo.write({".codex/hooks.json": '{"version": 1}'}).cos("install", "codex")
    assert "remove the key version" in repo.cos("doctor", status=1).stdout
