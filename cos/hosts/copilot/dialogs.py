"""A session's log has a row where a dialog opens, and one where it closes."""

from __future__ import annotations

from pathlib import Path

from cos.hosts import log
from cos.hosts.copilot import rows
from cos.hosts.dialogs import Dialog, is_running

_OF_TOOLS = {"ask_user": Dialog("question"), "exit_plan_mode": Dialog("plan")}
_OF_CALLS = (
    "permission.requested",
    "permission.completed",
    "tool.execution_start",
    "tool.execution_complete",
)


def open_in(transcript: str) -> Dialog | None:
    if not _is_in_use(Path(transcript).parent):
        return None
    tools = {}  # By the id of the call.
    shown = {}  # By the id of the request, or of the call.
    for line in _recent_lines(transcript):
        row = log.row_of(line)
        match row.get("type"), row.get("data"):
            case "tool.execution_start", {"toolCallId": call, "toolName": tool}:
                tools[call] = tool
                if tool in _OF_TOOLS:
                    shown[call] = _OF_TOOLS[tool]
            case "permission.requested", {"requestId": request, "permissionRequest": asked}:
                shown[request] = Dialog("permission", tools.get(asked.get("toolCallId"), ""))
            case "permission.completed", {"requestId": request}:
                shown.pop(request, None)
            case "tool.execution_complete", {"toolCallId": call}:
                shown.pop(call, None)
    return next(iter(shown.values()), None)


def _is_in_use(folder: Path) -> bool:
    """The client that has a session open keeps the file `inuse.PID.hold` in its folder."""
    for file in folder.glob("inuse.*.hold"):
        try:
            if is_running(int(file.name.split(".")[1]), file.stat().st_mtime):
                return True
        except FileNotFoundError:
            continue  # That client has just ended.
    return False


def _recent_lines(transcript: str) -> list[bytes]:
    """Those about calls, in order. No dialog outlasts an interruption or its client."""
    found = []
    for _, line in log.backward(transcript, most=log.TAIL):
        if rows.is_of(line, "abort", "session.resume"):
            break
        if rows.is_of(line, *_OF_CALLS):
            found.append(line)
    return found[::-1]
