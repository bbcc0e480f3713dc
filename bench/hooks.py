"""Jobs for each hook event, in a project whose ledger holds a million deliveries and 101 claims."""

import json
import subprocess
import sys

from bench.timing import Job, once

SESSION = {"CLAUDE_CODE_SESSION_ID": "bench"}


def event(folder, name, session="bench", **fields):
    payload = {"hook_event_name": name, "session_id": session, "cwd": str(folder), "prompt_id": "p"}
    return json.dumps(
        payload | {"transcript_path": str(folder.parent / "transcript.jsonl")} | fields
    )


def hook(folder, label, name, expect="", runs=21, **fields):
    return Job(
        f"hook: {label}",
        ["cos", "hook", "claude-code"],
        folder,
        event(folder, name, **fields),
        runs=runs,
        expect=expect,
    )


def bash(folder, command):
    """Run a command as the agent would, and show the hook its result."""
    output = once(Job(command, ["sh", "-c", command], folder, env=SESSION))[2]
    calls = [{"tool_name": "Bash", "tool_input": {"command": command}, "tool_response": output}]
    once(hook(folder, command, "PostToolBatch", tool_calls=calls))
    return output


def hook_jobs(folder, root):
    once(
        Job(
            "history",
            [sys.executable, "-m", "bench.history", folder, "--deliveries", "1000000"],
            folder.parent,
            env={"PYTHONPATH": sys.path[0]},
        )
    )
    log = folder.parent / "transcript.jsonl"
    subprocess.run([sys.executable, "-m", "bench.transcript", log, "200"], check=True)
    once(Job("state", ["cos", "state", "--goal", "Be quick"], folder))
    for number in range(100):
        once(
            Job(
                "claim",
                ["cos", "claim", f"lib/part{number}/**", "--session", f"other{number}"],
                folder,
            )
        )
    once(Job("claim", ["cos", "claim", "src/**"], folder, env=SESSION))
    write = {
        "tool_name": "Write",
        "tool_input": {"file_path": str(folder / "src/a.py"), "content": "x\n" * 500},
    }
    shell = {
        "tool_name": "Bash",
        "tool_input": {"command": "cd src && pytest -q 2>&1 | tee out.log; git status"},
    }
    read = {"tool_name": "Read", "tool_input": {"file_path": "a.py"}}
    start = hook(folder, "session start", "SessionStart", "CONTEXT_GATE", 5, source="startup")
    once(start)
    yield start
    yield hook(
        folder,
        "prompt, with a shortlist",
        "UserPromptSubmit",
        "may fit",
        prompt="Rotate the webhook secret.",
    )
    yield hook(folder, "no state needed", "PreToolUse", **read)
    yield hook(folder, "edit denied", "PreToolUse", "deny", **write)
    for line in bash(folder, f"cos anchor {root} --target Bench").splitlines():
        if " --page " in line:
            bash(folder, line)
    assert not once(hook(folder, "open", "PreToolUse", **write))[2]
    yield hook(folder, "edit let through", "PreToolUse", **write)
    yield hook(folder, "shell command", "PreToolUse", **shell)
    yield hook(
        folder, "tool results", "PostToolBatch", tool_calls=[read | {"tool_response": "x\n" * 5000}]
    )
    yield hook(folder, "prompt, gate open", "UserPromptSubmit", "Bench", prompt="Go on.")
    yield hook(folder, "end of turn", "Stop")
    yield Job("report, a million deliveries", ["cos", "report"], folder, runs=3, expect="Consumers")
    yield Job("report --json", ["cos", "report", "--json"], folder, runs=1, expect="loads")
    yield Job(
        "report --html", ["cos", "report", "--html", "r.html"], folder, runs=1, expect="Wrote"
    )
    yield Job("transcript, 200 MB", ["cos", "transcript", log], folder, runs=1, expect="[user]")
    yield Job("site", ["cos", "site"], folder, runs=3, expect="src/**")
    yield Job("claim", ["cos", "claim", "docs/**"], folder, env=SESSION, runs=5, expect="Claimed")
    yield Job("state", ["cos", "state"], folder, runs=5, expect="Be quick")
    yield Job("export", ["cos", "export", "-o", folder.parent / "export.jsonl"], folder, runs=1)
    yield Job("status", ["cos", "status"], folder, runs=3, expect="open")
