"""Each running client keeps its status in `sessions/PID.json`, in the user's folder."""

from __future__ import annotations

from pathlib import Path

from cos.hosts import log
from cos.hosts.dialogs import Dialog, is_running

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cos.model import Json


def open_in(session: str, transcript: str) -> Dialog | None:
    status = _status(session, transcript)
    if status.get("status") != "waiting":
        return None
    match status.get("waitingFor"):
        case "dialog open":
            return None  # The person has opened it, as with /model.
        case "permission prompt":
            tool = _next_tool(transcript)
            return Dialog("plan") if tool == "ExitPlanMode" else Dialog("permission", tool)
    return Dialog("question")


def is_idle(session: str, transcript: str) -> bool:
    return _status(session, transcript).get("status") == "idle"


def _status(session: str, transcript: str) -> Json:
    # The client may have another CLAUDE_CONFIG_DIR than this process, so the transcript shows it.
    folder, is_found, _ = transcript.rpartition("/projects/")
    if not is_found:
        return {}
    for file in Path(folder, "sessions").glob("*.json"):
        try:
            status = log.row_of(file.read_bytes())
        except FileNotFoundError:
            continue  # That client has just ended.
        if status.get("sessionId") != session:
            continue
        if is_running(log.number(status, "pid"), log.number(status, "startedAt") / 1000):
            return status
    return {}


def _next_tool(transcript: str) -> str:
    """That of the first call without a result. Empty if it runs, for then a subagent asks."""
    tool = ""
    started = set()
    ended = set()
    for _, line in log.backward(transcript, most=log.TAIL):
        match log.row_of(line):
            case {"type": "call-started", "toolUseId": call}:
                started.add(call)
            case {"type": "user", "message": {"content": [{"tool_use_id": call}, *_]}}:
                ended.add(call)
            case {"message": {"content": [{"type": "tool_use", "id": call, "name": name}]}}:
                if call not in ended:
                    tool = "" if call in started else name
            case {"type": "user", "message": {"content": str()}}:
                break  # The prompt of this turn.
    return tool
