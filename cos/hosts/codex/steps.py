"""Which calls came from one request to the model.

In the rollout they share a `sampled_through_sequence`. The calls within a script have no such
rows, but each leaves a completed item.
"""

from __future__ import annotations

from cos.events import Step
from cos.hosts import log
from cos.hosts.codex import HEAD

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cos.model import Json

_NO_CALLS = ("AgentMessage", "UserMessage", "Reasoning", "HookPrompt", "ContextCompaction")


def step_at(rollout: str, offset: int) -> Step:
    first_call = _first_call(rollout, offset)
    if first_call is None:
        return Step()
    start, row = first_call
    return Step(row["payload"]["call_id"], _commands(rollout, start, _request_of(row)))


def _call_in(line: bytes) -> Json:
    """Empty unless the line is a call by the model."""
    if b'"response_item"' not in line[:HEAD] or b'_call"' not in line[:HEAD]:
        return {}
    row = log.row_of(line)
    if not log.dig(row, "payload", "call_id"):
        return {}
    return row


def _request_of(call: Json) -> object:
    return log.dig(call, "metadata", "sampled_through_sequence")


def _first_call(rollout: str, offset: int) -> tuple[int, Json] | None:
    """That of the last step before `offset`, with its own offset."""
    found = None
    for at, line in log.backward(rollout, offset):
        if b'"task_started"' in line[:HEAD]:
            break
        if call := _call_in(line):
            if found and _request_of(call) != _request_of(found[1]):
                break
            found = (at, call)
    return found


def _commands(rollout: str, start: int, request: object) -> tuple[str, ...]:
    direct = []
    in_scripts = []
    has_a_script = False
    for _, line in log.forward(rollout, start):
        if b'"task_started"' in line[:HEAD]:
            break
        if call := _call_in(line):
            if _request_of(call) != request:
                break
            if call["payload"].get("name") == "exec":
                has_a_script = True
            else:
                direct.append(_asked_command(call["payload"]))
        elif has_a_script and b'"item_completed"' in line[:HEAD]:
            item = log.dig(log.row_of(line), "payload", "item")
            if log.dig(item, "type") not in _NO_CALLS:
                in_scripts.append(_completed_command(item))
    return (*direct, *in_scripts)


def _asked_command(call: Json) -> str:
    if call.get("name") != "exec_command":
        return ""
    return str(log.row_of(call.get("arguments", "").encode()).get("cmd", ""))


def _completed_command(item: object) -> str:
    words = log.dig(item, "command")  # Such as ["/bin/bash", "-lc", "ls"].
    if isinstance(words, list) and words:
        return str(words[-1])
    return ""
