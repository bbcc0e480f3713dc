"""The board shows an agent as waiting for as long as its client's own dialog is open."""

import os
import threading
from contextlib import contextmanager

from tests.clients.support import only, written
from tests.clients.test_plans import QUESTION, propose_in_claude
from tests.rigs import chat, claude, gemini
from tests.rigs.claude import Claude
from tests.rigs.codex import CodeMode, Codex
from tests.rigs.copilot import Copilot
from tests.rigs.gemini import Gemini
from tests.rigs.opencode import OpenCode
from tests.rigs.terminal import ENTER, ESCAPE

PATIENCE = 60  # Seconds.
WORKING = ("working", "")
# For each host: its name for the shell, and words that only its dialog shows.
SHELLS = {
    "claude-code": ("Bash", "Do you want to proceed?"),
    "codex": ("Bash", "Yes, proceed"),
    "gemini": ("run_shell_command", "Allow once"),
    "opencode": ("bash", "Allow once"),
    "copilot": ("bash", "Do you want to run this command?"),
}
QUESTIONS = {
    "claude-code": claude.call("AskUserQuestion", questions=[QUESTION | {"multiSelect": False}]),
    "gemini": gemini.call("ask_user", questions=[QUESTION | {"type": "choice"}]),
    "opencode": chat.call("question", questions=[QUESTION]),
    "copilot": chat.call(
        "ask_user",
        message="Which way?",
        requestedSchema={"properties": {"way": {"type": "string", "enum": ["Left", "Right"]}}},
    ),
}
# It runs until the test removes the file that it makes.
LONG_JOB = """\
import os, time
open("running", "w").close()
deadline = time.monotonic() + 60
while os.path.exists("running") and time.monotonic() < deadline:
    time.sleep(0.05)
"""


def state(rig):
    (row,) = [row for row in rig.project.json("site")["agents"] if row["agent"] == row["session"]]
    return row["state"], row["why"]


def is_waiting(rig):
    listed = rig.project.json("site")["agents"]
    return any(row["state"] == "waiting" for row in listed)


@contextmanager
def at_work(rig, *models, side=None):
    rig.project.write({"long.py": LONG_JOB, "short.py": ""}).commit()
    rig.ask_for_permission()
    rig.install().play(*models, side=side)
    with rig.terminal() as terminal:
        terminal.type("Do the work")
        yield terminal


def wait_for_the_dialog(rig, terminal):
    """Returns why the board says that the agent waits."""
    terminal.wait(SHELLS[rig.host][1])
    terminal.wait_until(lambda: is_waiting(rig))
    return state(rig)[1]


def approve_the_long_job(rig, terminal):
    terminal.press(ENTER)
    terminal.wait_until((rig.project / "running").exists)
    terminal.wait_until(lambda: state(rig) == WORKING)


def end_the_long_job(rig):
    (rig.project / "running").unlink()


def let_hours_pass(rig, hours):
    """For the ledger and the transcripts."""
    rig.project.sql(f"UPDATE agents SET seen = seen - {hours * 3600}")
    for (transcript,) in rig.project.sql("SELECT transcript FROM agents"):
        if os.path.isfile(transcript):
            earlier = os.path.getmtime(transcript) - hours * 3600
            os.utime(transcript, (earlier, earlier))


@only(Claude, Codex, CodeMode, Gemini, OpenCode, Copilot)
def test_an_agent_waits_until_the_person_approves_or_refuses_or_the_client_dies(rig):
    def model(_):
        yield rig.shell_with_permission("python3 long.py")
        yield rig.shell_with_permission("python3 short.py refused")
        yield rig.shell_with_permission("python3 short.py killed")

    reason = f"Its client asks for your permission to use {SHELLS[rig.host][0]}."
    with at_work(rig, model) as terminal:
        assert wait_for_the_dialog(rig, terminal) == reason
        let_hours_pass(rig, 2)
        assert state(rig) == ("waiting", reason)
        for note in rig.project.home.glob(".local/state/cos/notes/*/last"):
            assert "long.py" not in note.read_text()
        approve_the_long_job(rig, terminal)
        end_the_long_job(rig)

        terminal.wait("short.py refused")
        assert wait_for_the_dialog(rig, terminal) == reason
        terminal.press(ESCAPE)
        terminal.wait_until(lambda: not is_waiting(rig))
        if rig.host != "gemini":  # It has no record of an interruption.
            terminal.wait_until(lambda: state(rig)[0] == "idle")

        terminal.type("Try again")
        terminal.wait("short.py killed")
        wait_for_the_dialog(rig, terminal)
        let_hours_pass(rig, 48)
        assert state(rig) == ("waiting", reason)
        terminal.kill()
        assert not is_waiting(rig)


@only(Claude, Codex, Gemini, OpenCode, Copilot)
def test_a_session_waits_while_its_subagent_does(rig):
    has_gone_on = threading.Event()
    was_looked_at = threading.Event()

    def child(_):
        yield rig.shell_with_permission("python3 long.py")
        has_gone_on.set()
        assert was_looked_at.wait(PATIENCE)

    with at_work(rig, lambda _: rig.delegate(), child) as terminal:
        assert wait_for_the_dialog(rig, terminal).startswith("Its client asks for your permission")
        assert "Agent" not in state(rig)[1]
        approve_the_long_job(rig, terminal)
        end_the_long_job(rig)
        terminal.wait_until(has_gone_on.is_set)
        assert state(rig) == WORKING
        was_looked_at.set()


@only(Claude, Gemini, OpenCode, Copilot)
def test_an_agent_waits_at_the_question_tool(rig):
    def model(_):
        yield QUESTIONS[rig.host]
        yield rig.say("Left it is.")

    with at_work(rig, model) as terminal:
        terminal.wait("Which way?")
        terminal.wait_until(lambda: state(rig) == ("waiting", "Its client has a question for you."))
        terminal.press(ENTER)
        terminal.wait("Left it is")
        terminal.wait_until(lambda: not is_waiting(rig))


@only(Claude)
def test_a_plan_waits_but_a_menu_that_the_person_has_opened_does_not(rig):
    def shows_a_menu():
        (file,) = rig.project.home.glob(".claude/sessions/*.json")
        return "dialog open" in file.read_text()

    with at_work(rig, lambda _: propose_in_claude("Retry twice.")) as terminal:
        terminal.wait("Tell Claude what to change")
        terminal.wait_until(lambda: is_waiting(rig))
        assert state(rig) == ("waiting", "Its client asks you to approve a plan.")
        terminal.press(ENTER)
        terminal.wait("Done.")
        terminal.type("/model")
        terminal.wait_until(shows_a_menu)
        assert not is_waiting(rig)


@only(Claude, Codex, Gemini, OpenCode, Copilot)
def test_a_headless_run_does_not_wait(rig):
    def model(_):
        yield rig.shell_with_permission("python3 -V")
        assert state(rig) == WORKING

    rig.ask_for_permission()
    rig.install().play(model)
    rig.run()
    assert len(rig.seen()) == 2


@only(Codex, Gemini)
def test_an_approved_edit_starts_no_command_and_ends_the_wait_all_the_same(rig):
    has_gone_on = threading.Event()
    was_looked_at = threading.Event()

    def model(_):
        yield from rig.anchor("--none")
        yield rig.write("approved.out")
        has_gone_on.set()
        assert was_looked_at.wait(PATIENCE)

    rig.sandbox_mode = "read-only"  # Or Codex would not ask.
    with at_work(rig, model) as terminal:
        if rig.host == "gemini":
            wait_for_the_dialog(rig, terminal)  # About `cos anchor`.
            terminal.press(ENTER)
        terminal.wait("approved.out")
        assert wait_for_the_dialog(rig, terminal).startswith("Its client asks for your permission")
        terminal.press(ENTER)
        terminal.wait_until(has_gone_on.is_set)
        terminal.wait_until(lambda: state(rig) == WORKING)
        was_looked_at.set()
    assert written(rig) == ["approved"]


@only(Codex)
def test_another_call_or_another_agent_of_codexs_daemon_is_no_answer(rig):
    def asking(_):
        yield rig.shell("python3 long.py") + rig.shell_with_permission("python3 short.py")

    def other(_):
        yield rig.shell("python3 long.py")

    def has_a_command_ended():
        (rollout,) = rig.project.home.glob(".codex/sessions/*/*/*/*.jsonl")
        return "CommandExecution" in rollout.read_text()

    with rig.daemon(), at_work(rig, asking) as terminal:
        terminal.wait("Yes, proceed")
        terminal.wait_until((rig.project / "running").exists)
        end_the_long_job(rig)
        terminal.wait_until(has_a_command_ended)
        terminal.wait_until(lambda: is_waiting(rig))

        rig.play(other)
        with rig.terminal() as second:
            second.type("Do other work")
            second.wait_until((rig.project / "running").exists)
            states = [row["state"] for row in rig.project.json("site")["agents"]]
            end_the_long_job(rig)
        assert states == ["waiting", "working"]


@only(Codex)
def test_a_request_that_a_model_reviews_does_not_wait(rig):
    is_under_review = threading.Event()
    was_looked_at = threading.Event()

    def model(_):
        yield rig.shell_with_permission("python3 short.py")

    def reviewer(text):
        while "short.py" not in text:
            text = yield rig.say("A title")
        is_under_review.set()
        assert was_looked_at.wait(PATIENCE)
        yield rig.say('{"outcome": "allow"}')

    rig.options += ["-c", 'approvals_reviewer="auto_review"']
    with at_work(rig, model, side=reviewer) as terminal:
        terminal.wait_until(is_under_review.is_set)
        assert state(rig) == WORKING
        was_looked_at.set()


@only(Gemini, Copilot)
def test_an_agent_waits_for_the_approval_of_its_plan(rig):
    def model(_):
        if rig.host == "copilot":
            yield chat.call("exit_plan_mode", summary="Retry twice.")
            return
        (chats,) = rig.project.home.glob(".gemini/tmp/*/chats")
        ((session,),) = rig.project.sql("SELECT session FROM agents")
        rig.project.write({chats.parent / session / "plans/plan.md": "Retry twice.\n"})
        yield gemini.call("exit_plan_mode", plan_filename="plan.md")

    rig.ask_for_permission()
    rig.loop_options += {"gemini": ("--approval-mode", "plan"), "copilot": ("--plan",)}[rig.host]
    rig.install().play(model)
    with rig.terminal() as terminal:
        terminal.type("Do the work")
        terminal.wait("Retry twice")
        terminal.wait_until(lambda: is_waiting(rig))
        assert state(rig) == ("waiting", "Its client asks you to approve a plan.")
