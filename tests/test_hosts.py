"""The hosts' adapters, on hand-made payloads and logs."""

import ast
import json

import pytest

from cos import hosts
from cos.events import Edit, OtherTool, UnknownTool
from tests.support import REPOSITORY

CLAUDE = hosts.named("claude-code")
CODEX = hosts.named("codex")


def event(host, name, **fields):
    return host.read({"hook_event_name": name, "session_id": "s", **fields})


def transcript(tmp_path, *rows):
    log = tmp_path / "log.jsonl"
    log.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return str(log)


def edit_event(host, tmp_path, rows, **fields):
    log = transcript(tmp_path, *rows)
    call = {"tool_name": "Bash", "tool_input": {"command": "touch a"}}
    return event(host, "PreToolUse", transcript_path=log, **call, **fields)


def test_no_code_outside_the_hosts_names_one():
    packages = tuple(f"cos.hosts.{name.replace('-', '_')}" for name in hosts.NAMES)
    for path in (REPOSITORY / "cos").rglob("*.py"):
        if path.is_relative_to(REPOSITORY / "cos/hosts"):
            continue
        if path.name == "formats.py":
            continue  # A tool's files have a format whether or not that tool is a host.
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Constant):
                assert node.value not in hosts.NAMES, path
            elif isinstance(node, ast.ImportFrom):
                assert not (node.module or "").startswith(packages), path


PROMPTS = {
    '<agent-message from="a">Yes</agent-message>': False,
    '\n<teammate-message teammate_id="a">Yes': False,
    "A session wrote:\n<cross-session-message>Yes": False,
    '<channel source="chat">Yes': False,
    "<task-notification>Done": False,
    "<div> is the wrong element": True,
    "Yes, but drop the <agent-message> tag": True,
}


@pytest.mark.parametrize(("prompt", "human"), PROMPTS.items())
def test_only_what_a_person_typed_is_human(prompt, human):
    assert event(CLAUDE, "UserPromptSubmit", prompt=prompt).what.human == human


# The origins on the rows of one turn, in order, and whether a program started that turn.
ORIGINS = [
    ([{"origin": {"kind": "human"}}], False),
    ([{}], False),
    ([{"turnOrigin": "scheduled"}], True),
    ([{"origin": {"kind": "peer"}}], True),
    ([{"origin": {"kind": "task-notification"}}, {"origin": {"kind": "human"}}], True),
    ([{"origin": {"kind": "human"}}, {"origin": {"kind": "task-notification"}}], False),
]


@pytest.mark.parametrize(("origins", "scheduled"), ORIGINS)
def test_the_first_row_of_a_turn_tells_whether_a_person_started_it(tmp_path, origins, scheduled):
    rows = [{"type": "user", "promptId": "earlier", "origin": {"kind": "human"}}]
    for origin in origins:
        rows.append({"type": "user", "promptId": "current", **origin})
    edit = edit_event(CLAUDE, tmp_path, rows, prompt_id="current")
    assert CLAUDE.was_scheduled(edit, "current") == scheduled
    assert not CLAUDE.was_scheduled(edit, "earlier")


TOOLS = [
    ("write_file", {"path": "a", "content": "b"}, Edit(("a",))),
    ("editFile", {"uri": "file:///my%20app/a"}, Edit(("/my app/a",))),
    ("move_file", {"source": "a", "destination": "/b"}, Edit(("a", "/b"))),
    ("copy_file", {"source": "a", "destination": "b"}, Edit(("b",))),
    ("replace", {"projectPath": "/app", "edits": [{"file": "a"}]}, Edit(("/app/a",))),
    ("read_file", {"path": "a"}, OtherTool()),
    ("update_file", {"owner": "o", "path": "a"}, UnknownTool('{"owner": "o", "path": "a"}')),
    ("run_code", {"code": "a"}, UnknownTool('{"code": "a"}')),
]


@pytest.mark.parametrize("name", hosts.NAMES)
@pytest.mark.parametrize(("tool", "arguments", "what"), TOOLS)
def test_a_servers_tool_is_judged_by_its_words(name, tool, arguments, what):
    host = hosts.named(name)
    if name == "gemini":
        found = event(host, "BeforeTool", tool_name=f"mcp_x_{tool}", tool_input=arguments)
    elif name == "copilot":
        call = {"toolName": f"x-{tool}", "toolArgs": arguments}
        found = event(host, "preToolUse", sessionId="s", cwd=".", **call)
    else:
        found = event(host, "PreToolUse", tool_name=f"mcp__x__{tool}", tool_input=arguments)
    if what == OtherTool() and name != "pi":
        assert found is None
    elif isinstance(what, Edit):
        assert found.what.paths == what.paths
    else:
        assert found.what == what


def item(read_through=0, sequence=0, **payload):
    metadata = {"history_sequence": sequence, "sampled_through_sequence": read_through}
    return {"type": "response_item", "payload": payload, "metadata": metadata}


RULES = item(sequence=5, type="message", role="developer", content="Rules.")


@pytest.mark.parametrize(("read_through", "seen"), [(4, []), (5, ["Rules."])])
def test_codex_proves_only_what_the_request_behind_a_call_held(tmp_path, read_through, seen):
    rows = [RULES, item(read_through, type="function_call", call_id="edit")]
    assert CODEX.witnessed(edit_event(CODEX, tmp_path, rows, tool_use_id="edit"), 0) == seen


def test_codex_proves_nothing_while_an_older_script_runs(tmp_path):
    rows = [
        item(1, type="custom_tool_call", name="exec", call_id="old"),
        item(type="custom_tool_call_output", call_id="old", output="Script running with cell ID 7"),
        RULES,
        item(6, type="function_call", name="wait", call_id="w", arguments='{"cell_id": "7"}'),
    ]
    running = edit_event(CODEX, tmp_path, rows)
    assert CODEX.witnessed(running, 0) == []
    assert CODEX.open_scripts(running, 0) == ["7"]
    rows.append(item(type="function_call_output", call_id="w", output="Script completed"))
    assert CODEX.witnessed(edit_event(CODEX, tmp_path, rows), 0) == ["Rules."]


def test_codex_tells_what_was_typed_into_a_command(tmp_path):
    script = r"await tools.write_stdin({session_id: 1, chars: 'rm\x20b\n'}); text('c')"
    rows = [
        item(type="function_call", name="write_stdin", arguments='{"chars": "touch a"}'),
        item(type="custom_tool_call", name="exec", input=script),
    ]
    assert CODEX.typed(edit_event(CODEX, tmp_path, rows), 0) == "touch a\nrm b\n"


def test_a_rewind_drops_the_turns_on_the_abandoned_branch(tmp_path):
    turns = {"one", "two", "three"}
    rows = [
        {"uuid": "a", "parentUuid": None, "promptId": "one"},
        {"uuid": "b", "parentUuid": "a", "promptId": "two"},
    ]
    before = edit_event(CLAUDE, tmp_path, rows, prompt_id="two")
    surviving, landmark = CLAUDE.surviving(before, {"one", "two"}, "")
    assert surviving == {"one", "two"}
    rows.append({"uuid": "c", "parentUuid": "a", "promptId": "three"})
    rewound = edit_event(CLAUDE, tmp_path, rows, prompt_id="three")
    assert CLAUDE.surviving(rewound, turns, landmark)[0] == {"one", "three"}


def claude_is_answered(tool, output, **fields):
    call = {"tool_name": tool, "tool_input": {}, "tool_response": output}
    (result,) = event(CLAUDE, "PostToolBatch", tool_calls=[call], **fields).what.results
    return result.is_the_users_answer


APPROVED = "User has approved your plan. You can now start coding."
CLAUDE_RESULTS = [
    ("ExitPlanMode", APPROVED, True),
    ("ExitPlanMode", [{"type": "text", "text": APPROVED}], True),
    ("ExitPlanMode", "User has approved exiting plan mode. You can now proceed.", True),
    ("ExitPlanMode", f"The user doesn't want to proceed. The user said:\n{APPROVED}", False),
    ("ExitPlanMode", "PreToolUse:ExitPlanMode hook error: Not yet.", False),
    ("ExitPlanMode", None, False),
    ("AskUserQuestion", 'Your questions have been answered: "Which?"="Left".', True),
    ("AskUserQuestion", 'The user answered: "Which?"="neither". Read the answers', True),
    ("AskUserQuestion", "The user did not answer the questions.", False),
    ("AskUserQuestion", "No response after 60s — the user may be away from keyboard.", False),
    ("Bash", APPROVED, False),
]


@pytest.mark.parametrize(("tool", "output", "counts"), CLAUDE_RESULTS)
def test_only_the_users_approval_or_answer_counts_in_claude_code(tool, output, counts):
    assert claude_is_answered(tool, output) == counts
    assert not claude_is_answered(tool, output, agent_id="child")


def anchor_follows_an_answer(**fields):
    call = {"tool_name": "Bash", "tool_input": {"command": "cos anchor --none"}}
    payload = {"hook_event_name": "PreToolUse", "session_id": "s", **call, **fields}
    return hosts.named("claude-code").read(payload).what.follows_an_answer


def test_a_plan_that_began_the_session_counts_for_its_first_turn(tmp_path):
    log = transcript(tmp_path, {"type": "mode"}, {"type": "user", "planContent": "Retry."})
    assert anchor_follows_an_answer(transcript_path=log)
    assert not anchor_follows_an_answer(transcript_path=log, prompt_id="second")
    assert not anchor_follows_an_answer(transcript_path=log, agent_id="child")
    log = transcript(tmp_path, {"type": "user"}, {"type": "user", "planContent": "Retry."})
    assert not anchor_follows_an_answer(transcript_path=log)


PLAN_MODE_WRITES = [
    ("plan", "plans/new.md", False),
    ("plan", "link/../link/new.md", False),
    ("plan", "plans/old.md", True),
    ("plan", "plans/chosen.md", True),
    ("default", "plans/new.md", True),
]


@pytest.mark.parametrize(("mode", "path", "is_gated"), PLAN_MODE_WRITES)
def test_only_the_file_that_claude_code_named_is_the_plan(tmp_path, mode, path, is_gated):
    folder = tmp_path / "plans"
    folder.mkdir()
    (tmp_path / "link").symlink_to(folder)
    call = {"type": "tool_use", "input": {"planFilePath": str(folder / "chosen.md")}}
    log = transcript(
        tmp_path,
        {"attachment": {"type": "plan_mode", "planFilePath": str(folder / "old.md")}},
        {"attachment": {"type": "plan_mode", "planFilePath": str(folder / "new.md")}},
        {"type": "assistant", "message": {"content": [call]}},
    )
    write = {"tool_name": "Write", "tool_input": {"file_path": path}, "permission_mode": mode}
    edit = event(CLAUDE, "PreToolUse", transcript_path=log, cwd=str(tmp_path), **write)
    assert (edit is not None) == is_gated


CODEX_PROMPTS = {
    "Implement the plan.": True,
    "Read the approved plan at /home/a/approved-plan.md and implement it.": True,
    '<send_user_message_question_reply>\n[{"answer":"Left"}]': True,
    "Implement the plan. But first tell me what it costs.": False,
    "Read the approved plan at docs/plan.md and list its risks.": False,
}


@pytest.mark.parametrize(("prompt", "counts"), CODEX_PROMPTS.items())
def test_only_the_prompts_that_codex_writes_approve_a_plan(prompt, counts):
    assert event(CODEX, "UserPromptSubmit", prompt=prompt).what.is_an_answer == counts
    relayed = event(CODEX, "UserPromptSubmit", prompt=prompt, agent_id="child")
    assert not relayed.what.is_an_answer


ANSWERED = '{"answers": {"way": {"answers": ["Left"]}, "when": {"answers": []}}}'
CODEX_RESULTS = [
    ("request_user_input", ANSWERED, True),
    ("request_user_input", '{"answers": {"way": {"answers": []}}}', False),
    ("request_user_input", '{"answers": {}}', False),
    ("request_user_input", "request_user_input is unavailable in Default mode", False),
    ("request_user_input_async", '{"accepted": true}', False),
    ("mcp__quiz__read", ANSWERED, False),
]


@pytest.mark.parametrize(("tool", "output", "counts"), CODEX_RESULTS)
def test_only_an_answered_question_counts_in_codex(tool, output, counts):
    call = {"tool_name": tool, "tool_input": {}, "tool_response": output}
    (result,) = event(CODEX, "PostToolUse", **call).what.results
    assert result.is_the_users_answer == counts
    (result,) = event(CODEX, "PostToolUse", agent_id="child", **call).what.results
    assert not result.is_the_users_answer
