"""Jobs for each hook event and report, in a project with a million deliveries and 101 claims.

The jobs play one session, so their order matters.
"""

import json

from bench import transcript
from bench.projects import typical_root
from bench.timing import Job

SESSION = {"CLAUDE_CODE_SESSION_ID": "bench"}


def transcript_of(place):
    return place.folder.parent / "transcript.jsonl"


def hook(place, label, event, expect="", runs=21, **fields):
    payload = {
        "hook_event_name": event,
        "session_id": "bench",
        "cwd": str(place.folder),
        "prompt_id": "p",
        "transcript_path": str(transcript_of(place)),
        **fields,
    }
    command = ["cos", "hook", "claude-code"]
    return Job(f"hook: {label}", command, json.dumps(payload), runs=runs, expect=expect)


def bash(place, command, session="bench"):
    """Run a command as the agent would, and show the hook its result."""
    env = {"CLAUDE_CODE_SESSION_ID": session}
    output = place.run(Job(command, ["sh", "-c", command], env=env)).output
    call = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_response": output}
    place.run(hook(place, command, "PostToolBatch", session_id=session, tool_calls=[call]))
    return output


def prepare(place, history):
    """Each cos fills its own ledger from the export `history`, since their formats may differ."""
    place.cos("import", history, expect="records")
    transcript.write(transcript_of(place), megabytes=200)
    place.cos("state", "--goal", "Be quick")
    for number in range(100):
        place.cos("claim", f"lib/part{number}/**", "--session", f"other{number}")
    place.cos("claim", "src/**", env=SESSION)


def hook_jobs(place):
    file = {"file_path": str(place.folder / "src/a.py"), "content": "x\n" * 500}
    write = {"tool_name": "Write", "tool_input": file}
    command = "cd src && pytest -q 2>&1 | tee out.log; git status"
    shell = {"tool_name": "Bash", "tool_input": {"command": command}}
    read = {"tool_name": "Read", "tool_input": {"file_path": "a.py"}}
    result = read | {"tool_response": "x\n" * 5000}
    prompt = "Rotate the webhook secret."

    start = hook(place, "session start", "SessionStart", "CONTEXT_GATE", runs=5, source="startup")
    place.run(start)  # The later jobs need a session, even if this one is not timed.
    yield start
    yield hook(place, "prompt, with a shortlist", "UserPromptSubmit", "may fit", prompt=prompt)
    search = {"tool_name": "Grep", "tool_input": {"pattern": "a"}}
    yield hook(place, "no state needed", "PreToolUse", **search)
    yield hook(place, "edit denied", "PreToolUse", "deny", **write)

    root, _ = typical_root(place.folder)
    for line in bash(place, f"cos anchor {root} --target Bench").splitlines():
        if " --page " in line:
            bash(place, line)
    edit = hook(place, "edit let through", "PreToolUse", **write)
    if denial := place.run(edit).output:
        raise SystemExit(f"the gate did not open:\n{denial}")
    yield edit
    yield hook(place, "read", "PreToolUse", **read)
    yield hook(place, "shell command", "PreToolUse", **shell)
    yield hook(place, "tool results", "PostToolBatch", tool_calls=[result])
    yield hook(place, "prompt, gate open", "UserPromptSubmit", "Bench", prompt="Go on.")
    yield hook(place, "end of turn", "Stop")


def ledger_jobs(place):
    log = transcript_of(place)
    export = place.folder.parent / "export.jsonl"
    yield Job("report, a million deliveries", ["cos", "report"], runs=3, expect="Consumers")
    yield Job("report --json", ["cos", "report", "--json"], runs=1, expect="loads")
    yield Job("report --html", ["cos", "report", "--html", "r.html"], runs=1, expect="Wrote")
    yield Job("transcript, 200 MB", ["cos", "transcript", log], runs=1, expect="[user]")
    yield Job("claim", ["cos", "claim", "docs/**"], env=SESSION, runs=5, expect="Claimed")
    yield Job("state", ["cos", "state"], runs=5, expect="Be quick")
    yield Job("export", ["cos", "export", "-o", export], runs=1)
    yield Job("status", ["cos", "status"], runs=3, expect="open")
    request = json.dumps({"session_id": "bench", "cwd": str(place.folder)})
    yield Job("statusline", ["cos", "statusline"], request, runs=21, expect="Target: Bench")

    empty = place.folder.parent / "empty"
    empty.mkdir()
    place.cos("export", "-o", export)  # The job above may not have run.
    words = ["cos", "-C", empty, "import", export]
    yield Job("import, a million deliveries", words, runs=1, expect="records")


def crowd_jobs(place):
    """With 29 more sessions at work, each of which has anchored and changed ten files."""

    def write(name, label="write", **fields):
        file = {"file_path": str(place.folder / name), "content": "x\n"}
        return hook(place, label, "PreToolUse", tool_name="Write", tool_input=file, **fields)

    for number in range(29):
        session = f"crowd{number}"
        command = f"cos anchor --none --target 'Work {number}' --path app/part{number}/"
        place.run(hook(place, "start", "SessionStart", session_id=session, source="startup"))
        bash(place, command, session)
        for file in range(10):
            place.run(write(f"app/part{number}/{file}.txt", session_id=session))
    yield write("src/a.py", "edit, among thirty agents")
    yield Job("site, thirty agents", ["cos", "site"], runs=5, expect="Work 28")
    page = ["cos", "site", "--html", "site.html"]
    yield Job("site --html, thirty agents", page, runs=5, expect="Wrote")
