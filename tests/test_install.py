"""`cos install` and `cos uninstall`: they add their own entries and touch nothing else."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cos import hosts
from cos.hosts.installing import json_text
from tests.support import COS

CASES = json.loads((Path(__file__).parent / "cases/install.json").read_text())
HOSTS = {"claude": "claude-code", "codex": "codex"}


def load(path):
    return json.loads(path.read_text("utf-8-sig").strip() or "{}")


def contains(after, before):
    """Whether a JSON value has only gained keys, and items at the ends of its lists."""
    if isinstance(before, dict):
        return all(key in after and contains(after[key], value) for key, value in before.items())
    if isinstance(before, list):
        return after[: len(before)] == before
    return after == before


@pytest.mark.parametrize("scope", ["project", "team"])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_settings_as_people_have_them_survive_install_and_uninstall(repo, case, scope):
    host = HOSTS[case["host"]]
    arguments = [host, "--scope", scope]
    repo.write(case["files"])
    before = repo.tree()
    if case["expect"] == "refused":
        assert ".claude/settings" in repo.cos("install", *arguments, status=1).stderr
        assert repo.tree() == before
        return
    old_values = {name: load(repo / name) for name in case["files"]}

    (changed,) = repo.json("install", *arguments)["changed"]
    assert f" hook {host}" in Path(changed).read_text()
    for name, content in case["files"].items():
        assert contains(load(repo / name), old_values[name])
        was_link = isinstance(content, dict) and "symlink" in content
        assert (repo / name).is_symlink() == was_link

    installed_once = repo.tree()
    assert repo.json("install", *arguments)["changed"] == []
    assert repo.tree() == installed_once

    repo.cos("uninstall", *arguments)
    assert repo.tree() == before


LOCAL = ".claude/settings.local.json"
ALLOWS_COS = '{\r\n\t"permissions": { "allow": [ "Bash(cos check:*)", "Bash(cos anchor:*)" ] }\r\n}'
EMPTY_LISTS = (
    '{\n    "permissions": {"allow": [ ]},\n    "hooks": {"Stop": [\n    ], "Other": []}\n}\n\n'
)
SAVED = [
    "{}",
    " \n",
    "\ufeff{\r\n}\r\n",
    '{"permissions":{"allow":["Bash(ls:*)"]},"n":1.50,"s":"\\u00e9\\/"}',
    ALLOWS_COS,
    EMPTY_LISTS,
    '{"hooks": { }, "permissions": {\n}}',
    '{"statusLine": {"type": "command", "command": "cos statusline", "padding": 0}}',
]


@pytest.mark.parametrize("text", SAVED)
def test_install_only_inserts_and_uninstall_gives_every_byte_back(repo, text):
    repo.write({LOCAL: text, ".git/info/exclude": "*.log\r\n*.tmp"})
    repo.cos("install", "claude-code")
    installed = iter((repo / LOCAL).read_bytes())
    outside_empty_brackets = re.sub(r"(?<=[\[{])\s+(?=[\]}])", "", text)
    # Each `in` moves the iterator on, so the bytes must also come in their old order.
    assert all(byte in installed for byte in outside_empty_brackets.encode())
    repo.cos("install", "claude-code")
    repo.cos("uninstall", "claude-code")
    assert (repo / LOCAL).read_bytes() == text.encode()
    assert (repo / ".git/info/exclude").read_bytes() == b"*.log\r\n*.tmp"


def test_the_users_own_settings_come_back_too(project):
    settings = project.home / ".claude/settings.json"
    settings.parent.mkdir()
    settings.write_text(EMPTY_LISTS)
    project.cos("install", "claude-code", "--scope", "user")
    project.cos("uninstall", "claude-code", "--scope", "user")
    assert settings.read_text() == EMPTY_LISTS
    assert [path for path in project.home.rglob("*") if path.is_file()] == [settings]


def test_a_teammate_can_uninstall_and_later_edits_stay(repo):
    name = ".claude/settings.json"
    text = '{\n  "permissions": {"allow": ["Bash(cos check:*)"]}\n}\n'
    repo.write({name: text}).cos("install", "claude-code", "--scope", "team")
    shutil.rmtree(repo / ".git/cos")  # A teammate's clone has no record of the install.
    repo.edit(name, 'slot:*)"]', 'slot:*)",  "Bash(ls:*)"]')
    repo.cos("uninstall", "claude-code", "--scope", "team")
    assert repo.read(name) == text.replace('"]', '",  "Bash(ls:*)"]')


def test_moving_cos_replaces_its_permissions_and_keeps_the_persons(repo):
    repo.write({LOCAL: ALLOWS_COS}).cos("install", "claude-code")
    os.symlink(COS, repo.home / "cos")
    repo.run([repo.home / "cos", "install", "claude-code"], check=True)
    assert COS not in repo.read(LOCAL)
    repo.cos("uninstall", "claude-code")
    assert (repo / LOCAL).read_bytes() == ALLOWS_COS.encode()


JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text('a,:"\\[]{}é', max_size=3),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from('ab"'), inner),
    max_leaves=12,
)


@given(JSON_VALUES, JSON_VALUES, st.sampled_from([None, 0, 3, "\t"]))
def test_a_rewritten_text_holds_the_new_value(old, new, indent):
    text = json.dumps(old, indent=indent, ensure_ascii=False)
    assert json_text.rewritten(text, old) == text
    assert json.dumps(json.loads(json_text.rewritten(text, new))) == json.dumps(new)


def stop_hook(handler):
    return '{"hooks": {"Stop": [{"hooks": [' + handler + "]}]}}"


# Each file, with words of the repair that it needs. Codex accepts those that need none.
CODEX_FILES = {
    '{"description": "Ours"}': "",
    stop_hook('{"type": "prompt"}'): "",
    '\ufeff{"hooks": {}}': "byte order mark",
    '{"$schema": "x"}': "remove the key $schema",
    stop_hook('{"type": "http"}'): "one of the types",
    stop_hook('{"type": "command", "command": "x", "timeout": 1.5}'): "`timeout`",
    stop_hook('{"type": "command", "command": "echo \\ud83d"}'): "surrogate",
}


@pytest.mark.parametrize(("text", "repair"), CODEX_FILES.items())
def test_install_says_when_codex_will_discard_the_file(repo, text, repair):
    said = repo.write({".codex/hooks.json": text}).cos("install", "codex").stderr
    assert ("Codex discards" in said) == bool(repair)
    assert repair in said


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


@pytest.mark.parametrize("host", hosts.NAMES)
def test_only_the_teams_scope_removes_committed_hooks(repo, host):
    repo.write({".gitignore": ".*/\n"}).commit()
    advice = repo.json("install", host, "--scope", "team")["advice"][0]
    repo.run(["sh", "-c", advice.split("`")[1]], check=True)  # git ignores the file.
    repo.commit()
    assert "--scope team" in repo.cos("uninstall", host).stderr
    assert repo.git("status", "--porcelain") == ""
    repo.cos("uninstall", host, "--scope", "team")
    assert {path.name for path in repo.root.iterdir()} <= {".git", ".gitignore", ".cos"}


def test_a_teammate_who_has_never_had_cos_is_told_only_at_the_start(repo):
    repo.cos("install", "claude-code", "--scope", "team")
    hooks = json.loads(repo.read(".claude/settings.json"))["hooks"]

    def events_that_speak():
        found = []
        for event, groups in hooks.items():
            done = repo.run(["sh", "-c", groups[0]["hooks"][0]["command"]], {"PATH": os.defpath})
            assert done.returncode == 0
            if done.stdout:
                found.append(event)
        return found

    assert events_that_speak() == ["SessionStart"]
    (repo / ".cos").mkdir()
    assert events_that_speak() == ["SessionStart", "UserPromptSubmit", "PreToolUse"]


def test_an_uninstalled_cos_blocks_nothing_and_says_so(repo):
    repo.cos("install", "claude-code", "--scope", "team")
    (repo / ".cos").mkdir(exist_ok=True)  # It has run here before.
    for event, (group,) in load(repo / ".claude/settings.json")["hooks"].items():
        done = subprocess.run(
            ["/bin/sh", "-c", group["hooks"][0]["command"]],
            env={"PATH": "/none"},
            cwd=repo.root,
            capture_output=True,
        )
        assert done.returncode == 0
        if event == "PreToolUse":
            reply = json.loads(done.stdout)
            assert "gate is off" in reply["systemMessage"]
            assert reply["hookSpecificOutput"]["additionalContext"] == reply["systemMessage"]


@pytest.mark.parametrize(
    "text",
    [
        '// Mine.\n{\n  "a": "http://x", // Why.\n  "b": 1 /* { */\n}\n',
        '{\r\n  // First.\r\n  "hooks": {\r\n    "BeforeTool": [{"hooks": []}] // Own.\r\n  }\r\n}',
    ],
)
def test_geminis_settings_keep_their_comments(repo, text):
    path = repo.with_rules() / ".gemini/settings.json"
    path.parent.mkdir()
    path.write_bytes(text.encode())
    repo.cos("install", "gemini")
    assert "cos hook gemini" in path.read_text()
    assert path.read_text().count("//") == text.count("//")
    assert "not valid JSON" not in repo.cos("doctor", status=None).stdout
    repo.cos("uninstall", "gemini")
    assert path.read_bytes() == text.encode()


def test_a_comment_among_the_hooks_of_cos_is_never_lost(repo):
    repo.with_rules().cos("install", "gemini")
    repo.edit(".gemini/settings.json", '"SessionStart": [', '"SessionStart": [ // Mine.')
    assert "move it" in repo.cos("uninstall", "gemini", status=1).stderr
    assert "// Mine." in repo.read(".gemini/settings.json")
