"""`cos transcript`, on hand-made logs of each host."""

import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from cos.continuity import transcript

TOKEN = "ghp_" + "a1B2" * 9


def save(project, rows, name="log.jsonl", tail=""):
    project.write({name: "".join(json.dumps(row) + "\n" for row in rows) + tail})
    return name


def read(project, rows, *options, tail=""):
    return project.json("transcript", save(project, rows, tail=tail), *options)


def said(found):
    return [f"{entry['kind']}: {entry['text']}" for entry in found["entries"]]


def text_block(text):
    return {"type": "text", "text": text}


# Claude Code. Each row names its parent.


def claude(uuid, parent, kind, content, **more):
    return {
        "parentUuid": parent,
        "uuid": uuid,
        "type": kind,
        "cwd": "/app",
        "message": {"content": content},
        **more,
    }


def use(call, name, **arguments):
    return [{"type": "tool_use", "id": call, "name": name, "input": arguments}]


def result(call, text="ok", **more):
    return [{"type": "tool_result", "tool_use_id": call, "content": text, **more}]


THOUGHT = {"type": "thinking", "thinking": "hm"}
DENIED_EDIT = use("b", "Edit", file_path="/app/denied.py")
TYPED_DURING_A_TURN = {
    "type": "queued_command",
    "prompt": "No pandas.",
    "origin": {"kind": "human"},
}
REMINDER = text_block("<system-reminder>x</system-reminder>")
BOUNDARY = {"type": "system", "subtype": "compact_boundary"}
SLASH_COMMAND = (
    "<command-message>fix</command-message>"
    "<command-name>/fix</command-name>"
    "<command-args>the bug</command-args>"
)
CLAUDE = [
    {"type": "queue-operation", "content": "repeated"},
    claude("1", None, "user", f"Use {TOKEN} <b>as is</b>"),
    claude("2", "1", "assistant", [THOUGHT, text_block("On it.")]),
    # Parallel calls branch: row 5 is not on the way up from the last row, and still counts.
    claude("3", "2", "assistant", use("a", "Write", file_path="/app/a.py")),
    claude("4", "3", "assistant", DENIED_EDIT + use("c", "Bash", command="echo x > c.txt")),
    claude("5", "3", "user", result("a")),
    claude("6", "4", "user", result("b", is_error=True) + result("c", "TOOL OUTPUT")),
    {"uuid": "7", "parentUuid": "6", "type": "attachment", "attachment": TYPED_DURING_A_TURN},
    claude("8", "7", "user", result("q"), toolUseResult={"answers": {"Which format?": "CSV"}}),
    # A rewind to row 8 abandons these three.
    claude("9", "8", "user", "Abandoned."),
    claude("10", "9", "assistant", use("d", "Write", file_path="/app/abandoned.py")),
    claude("11", "10", "user", result("d")),
    claude("12", "8", "user", [REMINDER, text_block("Instead.")]),
    {"uuid": "13", "parentUuid": None, "logicalParentUuid": "12", **BOUNDARY},
    # No person wrote these four.
    claude("14", "13", "user", "A summary.", isCompactSummary=True),
    claude("15", "14", "user", "<command-name>/compact</command-name>"),
    claude("16", "15", "user", "<task-notification>done</task-notification>"),
    {"uuid": "17", "parentUuid": "16", "type": "future-kind"},
    claude("18", "17", "user", SLASH_COMMAND),
]


def test_claude_code(project):
    half_written_row = '{"type": "user", "mess'
    found = read(project, CLAUDE, tail=half_written_row)
    assert said(found) == [
        "user: Use [masked] <b>as is</b>",
        "agent: On it.",
        "user: No pandas.",
        "agent: Which format?",
        "user: CSV",
        "user: Instead.",
        "compaction: ",
        "user: /fix the bug",
    ]
    assert found["changed"] == ["a.py", "c.txt"]
    assert TOKEN not in project.cos("transcript", "log.jsonl").stdout


# Codex. A message may be in the history, in an event, or in both.


def event(kind, **fields):
    return {"type": "event_msg", "payload": {"type": kind, **fields}}


def history(**fields):
    return {"type": "response_item", "payload": fields}


def message(role, text):
    return history(type="message", role=role, content=[{"text": text}])


def user_item(text):
    return event("item_completed", item={"type": "UserMessage", "content": [{"text": text}]})


def file_change(changes, status):
    item = {"type": "FileChange", "changes": changes, "status": status}
    return event("item_completed", item=item)


QUESTIONS = json.dumps({"questions": [{"id": "f", "question": "Which?"}]})
ANSWERS = json.dumps({"answers": {"f": {"answers": ["CSV"]}}})
CODEX = [
    {"type": "session_meta", "payload": {"id": "abc-1", "cwd": "/app"}},
    event("task_started"),
    message("user", "# AGENTS.md instructions for /app"),
    message("developer", "Rules."),
    message("user", "Only in history."),
    message("assistant", "Yes."),
    event("task_started"),
    message("user", "Twice."),
    event("user_message", message="Twice."),
    history(type="function_call", name="request_user_input", call_id="q", arguments=QUESTIONS),
    history(type="function_call_output", call_id="q", output=ANSWERS),
    event("task_started"),
    user_item("Taken back."),
    event("thread_rolled_back", num_turns=1),
    {"type": "compacted", "payload": {"message": "A summary."}},
    event("task_started"),
    message("user", "As an item."),
    user_item("As an item."),
    file_change({"/app/a": {"move_path": "/app/b"}}, "completed"),
    file_change({"/app/failed": {}}, "failed"),
]


def test_codex_in_its_old_and_new_formats(project):
    found = read(project, CODEX)
    assert said(found) == [
        "user: Only in history.",
        "agent: Yes.",
        "user: Twice.",
        "agent: Which?",
        "user: CSV",
        "compaction: ",
        "user: As an item.",
    ]
    assert found["changed"] == ["a", "b"]


def test_a_session_is_found_by_the_start_of_its_id(project):
    folder = "../home/.codex/sessions/2027/01/02"
    save(project, CODEX, f"{folder}/rollout-2027-01-02T09-00-00-abc-1.jsonl")
    assert project.json("transcript", "ab") == read(project, CODEX)


# Pi.


def pi(number, parent, role, content, **more):
    return {
        "type": "message",
        "id": number,
        "parentId": parent,
        "message": {"role": role, "content": content, **more},
    }


PI_WRITE = {"type": "toolCall", "id": "w", "name": "write", "arguments": {"path": "a"}}
PI = [
    {"type": "session", "id": "p1", "cwd": "/app"},
    pi("1", None, "user", "Go."),
    pi("2", "1", "assistant", [text_block("Left behind.")]),
    pi("3", "1", "assistant", [PI_WRITE]),
    pi("4", "3", "toolResult", "ok", toolCallId="w"),
    {"type": "custom_message", "id": "5", "parentId": "4", "content": "Rules."},
]


def test_pi(project):
    found = read(project, PI)
    assert said(found) == ["user: Go."]
    assert found["changed"] == ["a"]
    assert found["session"] == "p1"


# Any host.


@pytest.mark.parametrize("content", ["", "plain text\n", '{"role": "user"}\n'])
def test_an_unknown_format_is_an_error(project, content):
    project.write({"x.jsonl": content})
    assert "no transcript of" in project.cos("transcript", "x.jsonl", status=1).stderr


def long_session(turns):
    rows = []
    parent = None
    for number in range(turns):
        instruction = f"Instruction {number}. " + "word " * 40
        reply = text_block(f"Reply {number}. " + "word " * 400)
        rows.append(claude(f"u{number}", parent, "user", instruction))
        rows.append(claude(f"a{number}", f"u{number}", "assistant", [reply]))
        rows.append(claude(f"r{number}", f"a{number}", "user", result("x", "output " * 1100)))
        parent = f"r{number}"
    return rows


@pytest.mark.parametrize(
    ("budget", "instructions", "last"),
    [(40_000, 100, "agent: Reply 99."), (2_000, 34, "user: Instruction 99.")],
)
def test_under_the_budget_the_oldest_agent_text_goes_first(project, budget, instructions, last):
    found = read(project, long_session(100), "--budget", budget)
    entries = said(found)
    assert found["source_tokens"] > 250_000
    assert 0.9 * budget < found["tokens"] <= budget
    assert sum(entry.startswith("user") for entry in entries) == instructions
    assert found["dropped"]["user"] == 100 - instructions
    assert entries[0].startswith("user: Instruction 0.")
    assert "Reply 0." not in "\n".join(entries)
    assert entries[-1].startswith(last)
    assert "Left out to fit" in project.cos("transcript", "log.jsonl", "--budget", budget).stdout


def test_one_message_over_the_budget_is_cut_visibly(project):
    row = claude("1", None, "user", "start " + "é" * 9000 + " end")
    found = read(project, [row], "--budget", 500)
    (entry,) = said(found)
    assert entry.startswith("user: start")
    assert entry.endswith("end")
    assert "left out" in entry
    assert found["tokens"] <= 500


ODD_VALUES = [None, 3, "x", [], {}, [3], [{}], {"text": 3}, [{"text": 3}], "\ud800"]


def mangled(data, value):
    """The same value with some of its parts replaced by something of another shape."""
    # One part in 15. The number is from the middle, because Hypothesis favours the ends.
    if data.draw(st.integers(0, 14)) == 7:
        return data.draw(st.sampled_from(ODD_VALUES))
    if isinstance(value, dict):
        return {key: mangled(data, part) for key, part in value.items()}
    if isinstance(value, list):
        return [mangled(data, part) for part in value]
    return value


@pytest.mark.parametrize("rows", [CLAUDE, CODEX, PI], ids=["claude", "codex", "pi"])
@settings(suppress_health_check=list(HealthCheck))
@given(st.data())
def test_rows_of_any_shape_are_no_failure(project, rows, data):
    # The first two rows stay whole, so that the format is recognised.
    damaged = [mangled(data, row) for row in rows[2:]]
    name = save(project, rows[:2] + damaged)
    assert transcript.body(str(project / name), "/app", 300)["tokens"] <= 300
