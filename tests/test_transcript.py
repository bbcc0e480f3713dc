import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from cos.continuity import transcript

TOKEN = "ghp_" + "a1B2" * 9


def save(project, rows, name="log.jsonl", tail=""):
    project.write({name: "".join(json.dumps(row) + "\n" for row in rows) + tail})
    return name


def said(project, rows, *options, **saving):
    found = project.json("transcript", save(project, rows, **saving), *options)
    return [f"{entry['kind']}: {entry['text']}" for entry in found["entries"]], found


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


CLAUDE = [
    {"type": "queue-operation", "content": "repeated"},
    claude("1", None, "user", f"Use {TOKEN} <b>as is</b>"),
    claude(
        "2",
        "1",
        "assistant",
        [{"type": "thinking", "thinking": "hm"}, {"type": "text", "text": "On it."}],
    ),
    claude("3", "2", "assistant", use("a", "Write", file_path="/app/a.py")),
    claude(
        "4",
        "3",
        "assistant",
        use("b", "Edit", file_path="/app/denied.py") + use("c", "Bash", command="echo x > c.txt"),
    ),
    claude("5", "3", "user", result("a")),
    claude("6", "4", "user", result("b", is_error=True) + result("c", "TOOL OUTPUT")),
    {
        "parentUuid": "6",
        "uuid": "7",
        "type": "attachment",
        "attachment": {
            "type": "queued_command",
            "prompt": "No pandas.",
            "origin": {"kind": "human"},
        },
    },
    claude("8", "7", "user", result("q"), toolUseResult={"answers": {"Which format?": "CSV"}}),
    claude("9", "8", "user", "Abandoned."),
    claude("10", "9", "assistant", use("d", "Write", file_path="/app/abandoned.py")),
    claude("11", "10", "user", result("d")),
    claude(
        "12",
        "8",
        "user",
        [
            {"type": "text", "text": "<system-reminder>x</system-reminder>"},
            {"type": "text", "text": "Instead."},
        ],
    ),
    {
        "parentUuid": None,
        "logicalParentUuid": "12",
        "uuid": "13",
        "type": "system",
        "subtype": "compact_boundary",
    },
    claude("14", "13", "user", "A summary.", isCompactSummary=True),
    claude("15", "14", "user", "<command-name>/compact</command-name>"),
    claude("16", "15", "user", "<task-notification>done</task-notification>"),
    {"parentUuid": "16", "uuid": "17", "type": "future-kind"},
    claude(
        "18",
        "17",
        "user",
        "<command-message>fix</command-message><command-name>/fix</command-name><command-args>the bug</command-args>",
    ),
]


def test_claude_code(project):
    entries, found = said(project, CLAUDE, tail='{"type": "user", "mess')
    assert entries == [
        "user: Use [masked] <b>as is</b>", "agent: On it.", "user: No pandas.", "agent: Which format?", "user: CSV",
        "user: Instead.", "compaction: ", "user: /fix the bug",
    ]  # fmt: skip
    assert (
        found["changed"] == ["a.py", "c.txt"]
        and TOKEN not in project.cos("transcript", "log.jsonl").stdout
    )


def event(kind, **fields):
    return {"type": "event_msg", "payload": {"type": kind, **fields}}


def history(**fields):
    return {"type": "response_item", "payload": fields}


def message(role, text):
    return history(type="message", role=role, content=[{"text": text}])


CODEX = [
    {"type": "session_meta", "payload": {"id": "abc-1", "cwd": "/app"}},
    event("task_started"), message("user", "# AGENTS.md instructions for /app"), message("developer", "Rules."),
    message("user", "Only in history."), message("assistant", "Yes."),
    event("task_started"), message("user", "Twice."), event("user_message", message="Twice."),
    history(type="function_call", name="request_user_input", call_id="q", arguments='{"questions": [{"id": "f", "question": "Which?"}]}'),
    history(type="function_call_output", call_id="q", output='{"answers": {"f": {"answers": ["CSV"]}}}'),
    event("task_started"), event("item_completed", item={"type": "UserMessage", "content": [{"text": "Taken back."}]}),
    event("thread_rolled_back", num_turns=1), {"type": "compacted", "payload": {"message": "A summary."}},
    event("task_started"), message("user", "As an item."), event("item_completed", item={"type": "UserMessage", "content": [{"text": "As an item."}]}),
    event("item_completed", item={"type": "FileChange", "changes": {"/app/a": {"move_path": "/app/b"}}, "status": "completed"}),
    event("item_completed", item={"type": "FileChange", "changes": {"/app/failed": {}}, "status": "failed"}),
]  # fmt: skip


def test_codex_old_and_new_and_found_by_the_start_of_its_id(project):
    save(
        project, CODEX, "../home/.codex/sessions/2027/01/02/rollout-2027-01-02T09-00-00-abc-1.jsonl"
    )
    entries, found = said(project, CODEX)
    assert entries == [
        "user: Only in history.",
        "agent: Yes.",
        "user: Twice.",
        "agent: Which?",
        "user: CSV",
        "compaction: ",
        "user: As an item.",
    ]
    assert found["changed"] == ["a", "b"] and project.json("transcript", "ab") == found


def pi(number, parent, role, content, **more):
    return {
        "type": "message",
        "id": number,
        "parentId": parent,
        "message": {"role": role, "content": content, **more},
    }


PI = [
    {"type": "session", "id": "p1", "cwd": "/app"},
    pi("1", None, "user", "Go."), pi("2", "1", "assistant", [{"type": "text", "text": "Left behind."}]),
    pi("3", "1", "assistant", [{"type": "toolCall", "id": "w", "name": "write", "arguments": {"path": "a"}}]),
    pi("4", "3", "toolResult", "ok", toolCallId="w"), {"type": "custom_message", "id": "5", "parentId": "4", "content": "Rules."},
]  # fmt: skip


def test_pi(project):
    entries, found = said(project, PI)
    assert (entries, found["changed"], found["session"]) == (["user: Go."], ["a"], "p1")


@pytest.mark.parametrize("content", ["", "plain text\n", '{"role": "user"}\n'])
def test_an_unknown_format_is_an_error(project, content):
    assert (
        "no transcript of"
        in project.write({"x.jsonl": content}).cos("transcript", "x.jsonl", status=1).stderr
    )


def long_session(turns):
    rows = []
    for n in range(turns):
        rows += [
            claude(f"u{n}", f"r{n - 1}" if n else None, "user", f"Instruction {n}. " + "word " * 40)
        ]
        rows += [
            claude(
                f"a{n}",
                f"u{n}",
                "assistant",
                [{"type": "text", "text": f"Reply {n}. " + "word " * 400}],
            )
        ]
        rows += [claude(f"r{n}", f"a{n}", "user", result("x", "output " * 1100))]
    return rows


@pytest.mark.parametrize(("budget", "users"), [(40_000, 100), (2_000, 34)])
def test_under_the_budget_the_oldest_agent_text_goes_first(project, budget, users):
    entries, found = said(project, long_session(100), "--budget", budget)
    assert found["source_tokens"] > 250_000 and 0.9 * budget < found["tokens"] <= budget
    assert (
        sum(entry.startswith("user") for entry in entries)
        == users
        == 100 - found["dropped"]["user"]
    )
    assert entries[0].startswith("user: Instruction 0.") and not any(
        "Reply 0." in entry for entry in entries
    )
    assert entries[-1].startswith("agent: Reply 99." if users == 100 else "user: Instruction 99.")
    assert "Left out to fit" in project.cos("transcript", "log.jsonl", "--budget", budget).stdout


def test_one_message_over_the_budget_is_cut_visibly(project):
    (entry,), found = said(
        project, [claude("1", None, "user", "start " + "é" * 9000 + " end")], "--budget", 500
    )
    assert (
        entry.startswith("user: start")
        and entry.endswith("end")
        and "left out" in entry
        and found["tokens"] <= 500
    )


def mangled(data, value):
    """The same value with some of its parts replaced by something of another shape."""
    if data.draw(st.integers(0, 14)) == 7:
        return data.draw(
            st.sampled_from([None, 3, "x", [], {}, [3], [{}], {"text": 3}, [{"text": 3}], "\ud800"])
        )
    if isinstance(value, dict):
        return {key: mangled(data, one) for key, one in value.items()}
    return [mangled(data, one) for one in value] if isinstance(value, list) else value


@pytest.mark.parametrize("rows", [CLAUDE, CODEX, PI], ids=["claude", "codex", "pi"])
@settings(suppress_health_check=list(HealthCheck))
@given(st.data())
def test_rows_of_any_shape_are_no_failure(project, rows, data):
    name = save(project, [*rows[:2], *(mangled(data, row) for row in rows[2:])])
    assert transcript.body(str(project / name), "/app", 300)["tokens"] <= 300
