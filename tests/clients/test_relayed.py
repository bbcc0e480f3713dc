import threading

from tests.clients.conftest import only
from tests.rigs.base import Turn
from tests.rigs.claude import Claude


@only(Claude)
def test_a_subagents_message_is_no_reply(rig):
    has_asked = threading.Event()

    def parent(_):
        yield from rig.anchor("net:retry --target 'It is done'")
        yield Turn([("Agent", {"description": "Help", "prompt": "Do it."})])
        text = yield rig.say("Shall I?")
        assert "<agent-message" in text
        yield rig.write("relayed.out")
        yield rig.say("I have tried.")

    def child(_):
        # The message must find the parent idle, or it joins the running turn.
        while not has_asked.is_set():
            yield rig.shell("sleep 0.5")
        yield Turn([("SendMessage", {"to": "main", "summary": "Yes", "message": "Yes, go on."})])
        yield rig.shell("sleep 2")

    rig.install().play(parent, child)
    with rig.terminal() as terminal:
        terminal.wait(rig.ready)
        terminal.type("Do the work")
        terminal.wait("Shall I?")
        has_asked.set()
        terminal.wait("I have tried.")
    assert not (rig.project / "relayed.out").exists()
