"""The gate with a person at the client's terminal: replies and rewinds."""

import threading
import time

from tests.clients.support import add_big_rules, holds_big_rules, only, written
from tests.rigs.claude import Claude, call
from tests.rigs.copilot import Copilot
from tests.rigs.gemini import Gemini
from tests.rigs.opencode import OpenCode
from tests.rigs.terminal import BACKSPACE, DOWN, ENTER, UP

PATIENCE = 60  # Seconds.


def test_a_small_task_goes_on_and_a_large_one_waits_for_one_reply(rig):
    is_denied = threading.Event()
    has_interrupted = threading.Event()

    def model(_):
        yield from rig.anchor("--none --target 'It is spelled right' --path small.out")
        yield rig.write("small.out")
        yield rig.say("Typo fixed.")
        yield from rig.anchor("net:retry --target 'It is done' --path src/")
        text = yield rig.write("unasked.out")
        assert "user's reply" in text
        is_denied.set()
        assert has_interrupted.wait(PATIENCE)
        yield rig.shell("true")
        text = yield rig.write("interrupted.out")
        if rig.host == "gemini":  # It holds such a message until the turn has ended.
            yield rig.say("I wait.")
            text = yield rig.write("queued.out")
        assert "Also be brief" in text
        text = yield rig.say("My target: it is done.")
        assert "If they agree" in text
        yield rig.write("approved.out")
        yield rig.say("All written.")

    rig.install().play(model)
    with rig.terminal() as terminal:
        terminal.type("Fix the typo")
        terminal.wait("Typo fixed")
        assert written(rig) == ["small"]
        terminal.settle()
        terminal.type("Do the work")
        terminal.wait_until(is_denied.is_set)
        # What is typed before the agent has shown its target is no reply to it.
        terminal.type("Also be brief")
        has_interrupted.set()
        terminal.wait("My target")
        assert written(rig) == ["small"]
        if rig.host == "gemini":
            time.sleep(1)  # As a person would take to read.
        terminal.type("Yes")
        terminal.wait("All written")
    assert written(rig) == ["approved", "small"]


@only(Claude)
def test_a_subagent_waits_with_its_parent_and_its_message_is_no_reply(rig):
    parent_is_idle = threading.Event()
    has_replied = threading.Event()

    def parent(_):
        yield from rig.anchor("net:retry --target 'It is done' --path src/")
        yield call("Agent", description="Help", prompt="Do it.")
        text = yield rig.say("Shall I?")
        assert "<agent-message" in text
        yield rig.write("relayed.out")
        text = yield rig.say("I have tried.")
        assert "If they agree" in text
        has_replied.set()

    def child(text):
        text = yield from rig.fetch(text)
        assert "three times" in text
        text = yield rig.write("unasked.out")
        assert "the agent that started you" in text
        # The message must find the parent idle, or it joins the running turn.
        assert parent_is_idle.wait(PATIENCE)
        yield call("SendMessage", to="main", summary="Yes", message="Yes, go on.")
        assert has_replied.wait(PATIENCE)
        yield rig.write("approved.out")

    rig.install().play(parent, child)
    with rig.terminal() as terminal:
        terminal.type("Do the work")
        terminal.wait("Shall I?")
        terminal.settle()
        parent_is_idle.set()
        terminal.wait("I have tried.")
        assert written(rig) == []
        terminal.type("Agreed")
        terminal.wait_until(lambda: written(rig))
    assert written(rig) == ["approved"]


@only(Claude)
def test_a_rewind_that_drops_the_pages_shuts_the_gate(rig):
    def model(_):
        yield rig.say("Hello there.")
        yield from rig.anchor("big:all")
        yield rig.write("first.out")
        yield rig.say("First done.")
        yield rig.write("second.out")
        text = yield rig.say("Second done.")
        assert not holds_big_rules(rig, text)
        text = yield rig.write("rewound.out")
        text = yield from rig.fetch(text)
        assert holds_big_rules(rig, text)
        yield rig.write("restored.out")
        yield rig.say("Third done.")

    add_big_rules(rig)
    rig.project.write({"cos.toml": "[gate]\napproval = false"})
    rig.install().play(model)
    with rig.terminal() as terminal:
        terminal.type("Hi")
        terminal.wait("Hello there")
        terminal.type("One")
        terminal.wait("First done")
        terminal.type("Two")
        terminal.wait("Second done")
        terminal.type("/rewind")
        terminal.press(UP, UP, ENTER)  # Back to before "One".
        terminal.wait("Restore conversation")
        terminal.press(DOWN, ENTER)
        terminal.wait_until(lambda: "Second done" not in terminal.text)
        terminal.type(" again")
        terminal.wait("Third done")
    assert written(rig) == ["first", "restored", "second"]


@only(Gemini, OpenCode, Copilot)
def test_rules_that_a_rewind_has_dropped_return_before_the_next_edit(rig):
    def model(_):
        yield rig.say("Hello there.")
        text = yield rig.write("src/jobs/denied.out")
        assert "three times" in text
        yield rig.write("src/jobs/first.out")
        text = yield rig.say("First done.")
        assert "Dropped" not in text
        while "second" not in written(rig):
            behind_the_edit = text
            text = yield rig.write("src/jobs/second.out")
        assert behind_the_edit.count("three times") == 1
        yield rig.say("Second done.")

    rig.project.git("rm", "-rq", "rules")
    rule = "# Retry [#net:retry]\nPaths: `src/jobs/**`\n\nRetry three times.\n"
    rig.project.write({"rules/net.md": rule}).commit()
    rig.install().play(model)
    with rig.terminal() as terminal:
        terminal.type("Hi")
        terminal.wait("Hello there")
        terminal.type("Dropped")
        terminal.wait("First done")
        rig.rewind(terminal)
        terminal.wait_until(lambda: "First done" not in terminal.text)
        terminal.press(*[BACKSPACE] * len("Dropped"))
        terminal.type("Again")
        terminal.wait("Second done")
