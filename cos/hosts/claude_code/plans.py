"""What only the transcript says of a plan: which file holds it, and whether it began a session."""

from __future__ import annotations

import os

from cos.hosts import log
from cos.hosts.claude_code.turns import looks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cos.events import Event


def is_the_plan_file(event: Event, path: str) -> bool:
    """The client names the file to the model. Too many places can set its folder to work it out."""
    for _ in looks():
        plan_file = _plan_file(event.transcript)
        if plan_file:
            written = os.path.join(event.cwd, os.path.expanduser(path))
            return os.path.realpath(written) == os.path.realpath(plan_file)
    return False


def _plan_file(transcript: str) -> str:
    for _, line in log.backward(transcript):
        if b'"planFilePath"' not in line:
            continue
        # A tool call has this key too, but there the model could have chosen its value.
        path = log.dig(log.row_of(line), "attachment", "planFilePath")
        if isinstance(path, str):
            return path
    return ""


def began_the_session(transcript: str) -> bool:
    """Whether the user approved a plan with "clear context", which makes it the first prompt."""
    for _ in looks():
        for _, line in log.forward(transcript):
            row = log.row_of(line)
            if row.get("type") == "user":
                return "planContent" in row
    return False
