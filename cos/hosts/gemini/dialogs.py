"""A hook hears that Gemini CLI asks the person. Only what happens next shows the answer."""

from __future__ import annotations

import time

from cos.events import Event
from cos.hosts import dialogs, log
from cos.hosts.dialogs import Answered, Dialog, Noted
from cos.hosts.gemini import HOST, SHELL


def note(event: Event) -> None:
    match event.payload["details"]:
        case {"type": "ask_user"}:
            dialog = Dialog("question")
        case {"type": "exit_plan_mode"}:
            dialog = Dialog("plan")
        case {"type": "exec"}:
            dialog = Dialog("permission", SHELL)
        case details:
            dialog = Dialog("permission", details.get("toolName", ""))  # Only a server's is named.
    dialogs.note(HOST.name, event, dialog)


def last_of(session: str, transcript: str) -> Dialog | Answered | None:
    noted = dialogs.last_noted(HOST.name, session)
    if not isinstance(noted, Noted):
        return noted
    # A refusal fires no hook, but the client writes it down.
    if log.size(transcript) != noted.offset:
        return None
    if dialogs.has_begun_a_command(noted, "GEMINI_CLI", "1"):
        return Answered(time.time())
    return noted.dialog
