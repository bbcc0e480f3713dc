"""The hook and `cos verify` give the same verdict on the same change, in every host's edit tool."""

import difflib
import json
import os
import random
import re

import pytest

from tests.checks.support import violations

RULES = """\
# Calls [#a:calls]
Paths: `src/**`, `!src/free/**`
Forbid: `bad(`, `/^\\s*worse\\b/`

# Made [#a:made]
Paths: `gen/**`
Forbid: change
"""
PATHS = ("src/a.py", "src/a b/é.py", "src/free/a.py", "gen/a.py", "scratch/src/a.py", "a.py")
LINES = (
    "fine()",
    "x = 1",
    "",
    "bad(1)",
    "    bad(1)",
    "bad(2)",
    "worse",
    "\tworse  # é",
    "not worse",
    "# cos-allow: a:calls it is needed",
    "bad(3)  # cos-allow: a:calls it is needed",
)
CHANGES = int(os.environ.get("COS_TEST_EXAMPLES", "12"))  # For each host.


def changed(chance, lines):
    lines = list(lines)
    for _ in range(chance.randint(1, 3)):
        at = chance.randint(0, len(lines))
        match chance.choice(["add", "add", "remove", "move", "indent"]) if lines else "add":
            case "add":
                lines.insert(at, chance.choice(LINES))
            case "remove":
                del lines[at - 1]
            case "move":
                lines.insert(at, lines.pop(chance.randrange(len(lines))))
            case "indent":
                lines[at - 1] = f"  {lines[at - 1]}"
    return lines


def text_of(lines, end="\n"):
    return "".join(line + end for line in lines)


def call_of(host, path, before, after):
    if host == "codex" and before is None:
        patch = f"*** Add File: {path}\n" + text_of(f"+{line}" for line in after)
        return "apply_patch", {"command": f"*** Begin Patch\n{patch}*** End Patch\n"}
    if host == "codex":
        _, _, *hunks = [*difflib.unified_diff(before, after, n=99, lineterm=""), "", ""]
        body = text_of("@@" if line.startswith("@@") else line for line in hunks if line)
        patch = f"*** Begin Patch\n*** Update File: {path}\n{body}*** End Patch\n"
        return "apply_patch", {"command": patch}
    if host == "pi" and before:
        edit = {"oldText": text_of(before), "newText": text_of(after)}
        return "edit", {"path": path, "edits": [edit]}
    if host == "pi":
        return "write", {"path": path, "content": text_of(after)}
    if before:
        sides = {"old_string": text_of(before), "new_string": text_of(after)}
        return "Edit", {"file_path": path, **sides}
    return "Write", {"file_path": path, "content": text_of(after)}


def objections(repo, host, session, tool, arguments):
    payload = {"hook_event_name": "PreToolUse", "session_id": session, "cwd": str(repo.root)}
    payload |= {"tool_name": tool, "tool_input": arguments}
    answer = repo.cos("hook", host, stdin=json.dumps(payload)).stdout
    assert "gate is off" not in answer
    answer = json.loads(answer or "{}")
    denial = answer.get("denial") or answer.get("hookSpecificOutput", {}).get(
        "permissionDecisionReason"
    )
    found = re.findall(r"(?m)^- (.+?)(?::(\d+))?: .*\[#(\S+)\]$", denial or "")
    return [f"{rule} {file}:{line or None}" for file, line, rule in found]


@pytest.mark.parametrize("host", ["claude-code", "codex", "pi"])
def test_the_hook_and_verify_agree(repo, host):
    chance = random.Random(host)
    repo.write({"rules/a.md": RULES, ".gitignore": "scratch/\n"})
    verdicts = set()
    for number in range(CHANGES):
        path = chance.choice(PATHS[:2] * 3 + PATHS)
        end = chance.choice(["\n", "\r\n"])
        before = chance.choices(LINES, k=chance.randint(1, 8)) if chance.random() < 0.8 else None
        after = changed(chance, before or [])
        (repo / path).unlink(missing_ok=True)
        if before is not None:
            repo.write({path: text_of(before, end)})
        repo.commit()
        in_the_hook = objections(repo, host, f"s{number}", *call_of(host, path, before, after))
        repo.write({path: text_of(after, end)})
        assert in_the_hook == violations(repo), (path, before, after)
        verdicts.add(bool(in_the_hook))
    assert verdicts == {True, False}
