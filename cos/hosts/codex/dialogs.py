"""A hook hears that Codex asks for permission. Only what happens next shows the answer."""

from __future__ import annotations

import time
from zlib import crc32

from cos.events import Event
from cos.hosts import dialogs, log
from cos.hosts.codex import HEAD, HOST
from cos.hosts.dialogs import Answered, Dialog, Noted

# Codex counts a step's tokens only once all its calls have returned.
_ENDS_OF_A_STEP = (b'"token_count"', b'"turn_aborted"', b'"task_complete"')
_OTHER_CALLS = ("FileChange", "McpToolCall")


def note(event: Event) -> None:
    tool = event.payload["tool_name"]
    arguments = event.payload["tool_input"]
    if _reviewer(event.transcript) != "user":
        return
    checksum = 0
    if tool == "Bash":
        # Such a command runs already, so nothing would show the answer.
        if (arguments.get("description") or "").startswith("network-access "):
            return
        checksum = _checksum(arguments["command"])
    dialogs.note(HOST.name, event, Dialog("permission", tool), checksum)


def _reviewer(rollout: str) -> object:
    """The hook also runs where a model decides in the person's place."""
    for _, line in log.backward(rollout):
        if b'"turn_context"' in line[:HEAD]:
            return log.dig(log.row_of(line), "payload", "approvals_reviewer")
    return None


def _checksum(command: str) -> int:
    return crc32(command.encode(errors="replace"))


def last_of(agent: str, rollout: str) -> Dialog | Answered | None:
    noted = dialogs.last_noted(HOST.name, agent)
    if not isinstance(noted, Noted):
        return noted
    if any(_ends_the_call(line, noted) for _, line in log.forward(rollout, noted.offset)):
        return None
    if dialogs.has_begun_a_command(noted, HOST.agent_variable, agent):
        return Answered(time.time())
    return noted.dialog


def _ends_the_call(line: bytes, noted: Noted) -> bool:
    if any(end in line[:HEAD] for end in _ENDS_OF_A_STEP):
        return True
    match log.dig(log.row_of(line), "payload", "item"):
        case {"type": "CommandExecution", "command": [*_, command]}:
            return _checksum(command) == noted.checksum
        case {"type": kind} if kind in _OTHER_CALLS:
            return noted.dialog.tool != "Bash"
    return False
