"""The agent files that Copilot CLI has loaded by itself, which it calls instructions."""

from __future__ import annotations

import os

from cos.events import Event
from cos.files import Unreadable, read_text
from cos.hosts import log
from cos.hosts.copilot import rows

_SYSTEM = "system.message"
_DISCOVERY = "system.notification"


def loaded(event: Event, offset: int) -> list[str]:
    """Its log has the system prompt. Of a file that came with a read, it has only the name."""
    texts: list[str] = []
    waiting: list[str] = []
    for _, row in rows.since(event, offset, rows.REQUEST, _DISCOVERY, *rows.LOSSES):
        kind = log.dig(row, "data", "kind")
        if row["type"] == rows.REQUEST:
            texts += waiting
            waiting = []
        elif rows.is_a_loss(row):
            texts = []
        elif log.dig(kind, "type") == "instruction_discovered":
            waiting.append(_as_it_was(str(log.dig(kind, "sourcePath")), rows.time_of(row)))
    return [_system_prompt(event), *texts]


def _system_prompt(event: Event) -> str:
    for _, line in log.backward(event.transcript):
        if rows.is_of(line, _SYSTEM):
            row = log.row_of(line)
            if (row.get("agentId") or event.session) == event.agent:
                return str(log.dig(row, "data", "content"))
    return ""


def _as_it_was(name: str, at: float) -> str:
    """Empty if the file has changed since."""
    path = os.path.join(os.environ.get("COPILOT_PROJECT_DIR", "."), name)
    if not os.path.isfile(path):
        return ""
    if os.path.getmtime(path) > at:
        return ""
    try:
        return read_text(path)
    except Unreadable:
        return ""
