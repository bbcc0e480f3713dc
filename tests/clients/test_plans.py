"""An approved plan, or an answer to the client's question tool, is the reply to a large task."""

import re
import threading

import pytest

from tests.clients.support import only, written
from tests.rigs import codex
from tests.rigs.claude import Claude, call
from tests.rigs.codex import CodeMode, Codex
from tests.rigs.terminal import DOWN, ENTER, SHIFT_LEFT

PATIENCE = 60  # Seconds.
LARGE_TASK = "net:retry --target 'It is done' --path src/"
WAITS = "a task of this size waits"
OPTIONS = [{"label": "Left", "description": "West"}, {"label": "Right", "description": "East"}]
QUESTION = {"question": "Which way?", "header": "Way", "options": OPTIONS}


def write_the_plan(text, plan):
    """Write the file that Claude Code has named in `text`, and return the next request."""
    plan_file = re.findall(r"/\S+/plans/\S+\.md", text)[-1]
    return (yield call("Write", file_path=plan_file, content=plan))


def propose_in_claude(plan):
    text = yield call("EnterPlanMode")
    yield from write_the_plan(text, plan)
    return (yield call("ExitPlanMode"))


def propose_in_codex(rig):
    return rig.say("<proposed_plan>\nRetry twice.\n</proposed_plan>")


@only(Claude)
def test_a_rejected_plan_still_waits_and_an_approved_one_is_the_reply(rig):
    def model(_):
        yield from rig.anchor(LARGE_TASK)
        text = yield from propose_in_claude("Retry for ever.")
        assert "Not so often" in text
        text = yield rig.write("src/rejected.out")
        assert WAITS in text
        yield from write_the_plan(text, "Retry twice.")
        yield call("ExitPlanMode")
        yield rig.write("src/approved.out")
        yield rig.say("All written.")

    rig.install().play(model)
    with rig.terminal() as terminal:
        terminal.type("Do the work")
        terminal.wait("Tell Claude what to change")
        terminal.press(DOWN, DOWN, "Not so often", ENTER)
        terminal.wait_until(lambda: "Retry twice" in terminal.text and "1. Yes" in terminal.text)
        terminal.press(ENTER)
        terminal.wait("All written")
    assert written(rig) == ["approved"]


@only(Claude)
@pytest.mark.parametrize("clears_the_context", [False, True])
def test_an_approved_plan_holds_for_an_anchor_in_the_same_turn_only(rig, clears_the_context):
    def model(_):
        text = yield from propose_in_claude("Retry twice.")
        assert ("Implement the following plan" in text) == clears_the_context
        yield from rig.anchor(LARGE_TASK)
        yield rig.write("src/approved.out")
        yield rig.say("All written.")
        yield from rig.anchor("net:retry --target 'Another thing is done' --path src/")
        text = yield rig.write("src/unasked.out")
        assert WAITS in text
        yield rig.say("May I?")

    # Where the client offers to clear the context, that is its first choice.
    rig.set_user_settings(showClearContextOnPlanAccept=clears_the_context)
    rig.install().play(model)
    with rig.terminal() as terminal:
        terminal.type("Do the work")
        terminal.wait("1. Yes")
        terminal.press(ENTER)
        terminal.wait("All written")
        terminal.type("Now another thing")
        terminal.wait("May I?")
    assert written(rig) == ["approved"]


@only(Claude)
@pytest.mark.parametrize("folder", ["docs/plans", "home/.claude/plans"])
def test_only_the_plan_file_passes_a_shut_gate(rig, folder):
    def model(text):
        yield from write_the_plan(text, "Retry twice.")
        text = yield rig.write(f"{folder}/other.md")
        assert text.count("PreToolUse:Write") == 1  # It names the hook that denied a call.

    if folder == "docs/plans":
        rig.set_user_settings(plansDirectory=folder)
    else:
        rig.env["CLAUDE_CONFIG_DIR"] = str(rig.project / "home/.claude")
    rig.install().play(model)
    rig.run(permissions=["--permission-mode", "plan"])
    assert [file.read_text() for file in (rig.project / folder).iterdir()] == ["Retry twice."]


@only(Codex)
def test_accepting_a_plan_in_codex_is_the_reply(rig):
    def model(_):
        yield from rig.anchor(LARGE_TASK)
        yield propose_in_codex(rig)
        yield rig.write("src/approved.out")
        yield rig.say("All written.")

    rig.install().play(model)
    with rig.terminal() as terminal:
        terminal.type("/plan Do the work")
        terminal.wait("Implement this plan?")
        terminal.press(ENTER)
        terminal.wait("All written")
    assert written(rig) == ["approved"]


@only(Codex)
@pytest.mark.parametrize("keys", [[ENTER], [DOWN, ENTER]], ids=["same context", "clear context"])
def test_a_plan_accepted_in_codex_holds_for_the_anchor_that_follows(rig, keys):
    def model(_):
        yield propose_in_codex(rig)
        yield from rig.anchor(LARGE_TASK)
        yield rig.write("src/approved.out")
        yield rig.say("All written.")

    rig.install().play(model)
    with rig.terminal() as terminal:
        terminal.type("/plan Do the work")
        terminal.wait("Implement this plan?")
        terminal.press(*keys)
        terminal.wait("All written")
    assert written(rig) == ["approved"]


@only(Claude, Codex)
def test_the_answer_to_a_question_is_the_reply(rig):
    prompt = "Do the work"
    question = call("AskUserQuestion", questions=[QUESTION | {"multiSelect": False}])
    if isinstance(rig, Codex):
        prompt = "/plan Do the work"  # It has the tool only in plan mode.
        question = codex.call("request_user_input", {"questions": [QUESTION | {"id": "way"}]})

    def model(_):
        yield from rig.anchor(LARGE_TASK)
        text = yield rig.write("src/unasked.out")
        assert WAITS in text
        yield question
        yield rig.write("src/answered.out")
        yield rig.say("All written.")

    rig.install().play(model)
    with rig.terminal() as terminal:
        terminal.type(prompt)
        terminal.wait("1. Left")
        terminal.press(ENTER)
        terminal.wait("All written")
    assert written(rig) == ["answered"]


@only(CodeMode)
def test_an_answer_that_joins_the_running_turn_is_the_reply(rig):
    has_answered = threading.Event()

    def model(_):
        yield from rig.anchor(LARGE_TASK)
        question = {"title": "Which way?", "options": ["Left", "Right"]}
        yield codex.call("request_user_input_async", {"questions": [question]})
        assert has_answered.wait(PATIENCE)
        text = yield rig.shell("true")
        assert '"answer":"Left"' in text
        yield rig.write("src/answered.out")
        yield rig.say("All written.")

    rig.install().play(model)
    with rig.terminal() as terminal:
        terminal.type("Do the work")
        terminal.wait("1 question")
        terminal.press(SHIFT_LEFT, ENTER)
        terminal.settle()
        has_answered.set()
        terminal.wait("All written")
    assert written(rig) == ["answered"]
