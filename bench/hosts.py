"""Time each event of each host's hook, in a session that holds its rules.

The hooks that see a whole request get a conversation of 1 MB.
"""

import argparse
import json
import shutil
import tempfile
from functools import partial
from pathlib import Path

from bench import repository, speed
from bench.timing import Job, Workplace, measure

SESSION = "01a2d5b2-85d1-7053-b06e-01757608a296"
FILE = "new.py"
TEXT = "x\n" * 500
SHELL = {"command": "cd part0 && pytest -q 2>&1 | tail; git status"}
PROMPT = {"prompt": "Fix the typo."}
TALK = [
    {"role": ("model", "user")[number % 2], "content": f"Message {number}, é. " * 300}
    for number in range(200)
]


def named(event, **fields):
    return {"hook_event_name": event, "session_id": SESSION, **fields}


def before(tool, arguments, event="PreToolUse"):
    return named(event, tool_name=tool, tool_input=arguments)


def codex(_):
    lines = "".join(f"+{line}\n" for line in TEXT.split())
    patch = f"*** Begin Patch\n*** Add File: {FILE}\n{lines}*** End Patch"
    return {
        "start": named("SessionStart"),
        "prompt": named("UserPromptSubmit", **PROMPT),
        "edit": before("apply_patch", {"command": patch}),
        "shell": before("Bash", SHELL),
        "results": before("Bash", SHELL, "PostToolUse") | {"tool_response": TEXT},
        "end of turn": named("Stop"),
    }


def pi(place):
    system = {"system_prompt": (place.folder / "AGENTS.md").read_text()}
    result = {"id": "1", "output": TEXT, **SHELL}
    events = {
        "start": named("SessionStart", source="startup"),
        "prompt": named("UserPromptSubmit", source="interactive", **PROMPT),
        "request": named("Request", texts=["Some rules. " * 8_000]),
        "edit": before("write", {"path": FILE, "content": TEXT}),
        "shell": before("bash", SHELL),
        "results": named("Results", results=[result]),
        "end of turn": named("Stop"),
    }
    return {name: payload | system for name, payload in events.items()}


def opencode(place):
    system = {"instructions": (place.folder / "AGENTS.md").read_text()}
    events = {
        "start": named("SessionStart", source="startup"),
        "prompt": named("UserPromptSubmit", is_human=True, **PROMPT),
        "request": named("Request", texts=["Some rules. " * 8_000]),
        "edit": before("write", {"filePath": FILE, "content": TEXT}),
        "shell": before("bash", SHELL),
        "results": named("Results", results=[{"call": "1", "output": TEXT, **SHELL}]),
        "end of turn": named("Stop", message="Done.", is_interrupted=False),
    }
    return {name: payload | system for name, payload in events.items()}


def gemini(place):
    """The later events depend on what the hook has added to the request."""
    first = {"role": "user", "content": "<session_context></session_context>Fix the typo."}
    start = named("SessionStart", source="startup")
    request = named("BeforeModel", llm_request={"messages": [first, *TALK]})
    yield "start", start
    yield "prompt", named("BeforeAgent", **PROMPT)
    yield "request", request
    changed = json.loads(place.run(job(place, "gemini", request)).output)
    messages = changed["hookSpecificOutput"]["llm_request"]["messages"] + TALK
    yield "proof", named("BeforeToolSelection", llm_request={"messages": messages})
    yield "edit", before("write_file", {"file_path": FILE, "content": TEXT}, "BeforeTool")
    yield "shell", before("run_shell_command", SHELL, "BeforeTool")
    after = before("run_shell_command", SHELL, "AfterTool")
    yield "results", after | {"tool_response": {"llmContent": TEXT}}
    yield "end of turn", named("AfterAgent")


def copilot(place):
    def row(kind, **data):
        return json.dumps({"type": kind, "data": data, "timestamp": "2100-01-01T00:00:00Z"}) + "\n"

    rows = [row("system.message", content=(place.folder / "AGENTS.md").read_text())]
    rows += [row("assistant.message", content=one["content"]) for one in TALK]
    log = place.folder.parent / ".copilot/session-state" / SESSION / "events.jsonl"
    log.parent.mkdir(parents=True)
    log.write_text("".join([*rows, row("assistant.turn_start"), row("session.usage_record")]))
    call = {"toolName": "bash", "toolArgs": SHELL}
    events = {
        "start": named("sessionStart"),
        "prompt": named("userPromptSubmitted", **PROMPT),
        "edit": named("preToolUse", toolName="create", toolArgs={"path": FILE, "file_text": TEXT}),
        "shell": named("preToolUse", **call),
        "results": named("postToolUse", toolResult={"textResultForLlm": TEXT}, **call),
        "end of turn": named("agentStop"),
    }
    return {name: one | {"sessionId": SESSION, "timestamp": 0} for name, one in events.items()}


HOSTS = (codex, pi, gemini, opencode, copilot)
EVENTS = ("start", "prompt", "request", "proof", "edit", "shell", "results", "end of turn")


def job(place, host, payload):
    given = json.dumps(payload | {"cwd": str(place.folder)}, ensure_ascii=False)
    return Job(host, ["cos", "hook", host], given, runs=21)


def timings(place, host):
    events = host(place)
    found = {}
    for name, payload in events.items() if isinstance(events, dict) else events:
        timed = job(place, host.__name__, payload)
        if name == "start":
            # With the notes of the last run, it would be no new session.
            notes = place.folder.parent / ".local/state/cos/notes"
            timed.before = partial(shutil.rmtree, notes, ignore_errors=True)
        (timing,) = measure([place], [timed])
        if name == "edit" and "den" in place.run(timed).output:
            raise SystemExit(f"{host.__name__} has denied the edit")
        found[name] = f"{timing.bare_starts:.1f}x"
    return found


def main():
    argparse.ArgumentParser(description=__doc__).parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        place = Workplace(Path(temporary).resolve() / "project")
        repository.generate(place, 2_000, 30)
        (place.folder / "cos.toml").touch()
        speed.print_row(["Host", *EVENTS])
        print("|---" * (len(EVENTS) + 1) + "|")
        for host in HOSTS:
            found = timings(place, host)
            speed.print_row([host.__name__, *(found.get(name, "") for name in EVENTS)])


if __name__ == "__main__":
    main()
