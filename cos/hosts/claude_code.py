"""Claude Code. The agent's commands print pages, and PostToolBatch shows what the model really got."""

from __future__ import annotations

import os
import time

from cos.events import (
    Edit,
    End,
    Event,
    Printed,
    Prompt,
    ProviderError,
    Result,
    Results,
    Shell,
    Spoke,
    Start,
    Stop,
    Usage,
)
from cos.hosts import log
from cos.hosts.base import Host, event_of, text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Sequence
    from typing import TypeVar

    from cos.events import What
    from cos.model import Json

    _Found = TypeVar("_Found")

EDIT_TOOLS = {
    "Write": "file_path",
    "Edit": "file_path",
    "MultiEdit": "file_path",
    "NotebookEdit": "notebook_path",
}
_LAG = 0.4  # Seconds to wait for the transcript, whose rows appear 50 to 80 ms late.


class ClaudeCode(Host):
    name = "claude-code"
    channel = Printed(denial_size=50_000)
    batches = True
    session_variable = "CLAUDE_CODE_SESSION_ID"
    folder = ("CLAUDE_CONFIG_DIR", "~/.claude")
    project_folder, hook_settings = ".claude", ("settings.json", "settings.local.json")
    transcripts = "projects/*/{}*.jsonl"

    def read(self, payload: Json) -> Event | None:
        what = _what(payload)
        if what is None:
            return None
        event = event_of(payload, what, "prompt_id")
        if event.agent != event.session and event.transcript:
            own = os.path.join(
                event.transcript.removesuffix(".jsonl"), "subagents", f"agent-{event.agent}.jsonl"
            )
            return event.but(transcript=own)
        return event

    def page_size(self) -> int:
        limit = os.environ.get("BASH_MAX_OUTPUT_LENGTH", "")
        return min(28_000, int(limit) * 14 // 15) if limit.isdecimal() and int(limit) else 28_000

    def home(self) -> str:
        return os.environ.get("CLAUDE_PROJECT_DIR") or "."

    def attended(self, event: Event) -> bool:
        return os.environ.get("CLAUDE_CODE_SESSION_ATTENDED") == "1"

    def usage(self, event: Event, offset: int) -> Usage:
        for at, line in log.backward(event.transcript, most=log.TAIL):
            row = log.row_of(line) if b'"usage"' in line or b'"compact_boundary"' in line else {}
            if at < offset or row.get("subtype") == "compact_boundary":
                break
            if (
                row.get("type") == "assistant"
                and (usage := usage_of(log.dig(row, "message", "usage"))).tokens
            ):
                return usage
        return Usage()

    def time_limit(self, shell: Shell) -> float:
        return log.number(shell.arguments, "timeout") / 1000

    def spent(self, transcript: str) -> int:
        # One message is a row for each of its blocks, all with the same figures.
        messages = (
            log.row_of(line).get("message")
            for _, line in log.forward(transcript)
            if b'"usage"' in line
        )
        return sum(
            {
                str(log.dig(one, "id")): usage_of(log.dig(one, "usage")).tokens for one in messages
            }.values()
        )

    def said(self, line: bytes) -> str:
        row = log.row_of(line) if b'"assistant"' in line and b'"text"' in line else {}
        return text_of(log.dig(row, "message", "content")) if row.get("type") == "assistant" else ""

    def headless(self, arguments: Sequence[str], root: str) -> list[str]:
        return ["claude", "-p", *arguments, "--output-format", "stream-json", "--verbose"]

    def headless_event(self, row: Json) -> Spoke | ProviderError | None:
        if row.get("parent_tool_use_id"):
            return None  # It is a subagent's.
        if row.get("subtype") == "api_retry":
            return ProviderError(f"{row.get('error')} ({row.get('error_status')})")
        if row.get("type") != "assistant":
            return None
        text = text_of(log.dig(row, "message", "content"))
        # The client reports a failed request as a message of its own, with the kind of error.
        if row.get("error"):
            return ProviderError(text)
        return Spoke(text)

    def joined_turn(self, event: Event, turn: str) -> bool:
        if event.turn != turn:
            return False
        rows = (
            log.row_of(line)
            for _, line in log.backward(event.transcript, most=log.TAIL)
            if b'"promptId"' in line
        )
        return next(rows, {}).get("promptId") == turn

    def was_scheduled(self, event: Event, turn: str) -> bool:
        rows = _awaited(event, lambda: _prompt_rows(event.transcript, turn)) or ()
        return any(row.get("turnOrigin") == "scheduled" for row in rows)

    def surviving(
        self, event: Event, turns: Collection[str], landmark: str
    ) -> tuple[set[str], str]:
        return _awaited(event, lambda: _ancestors(event, set(turns), landmark)) or (
            set(turns),
            landmark,
        )


def _awaited(event: Event, look: Callable[[], _Found]) -> _Found | None:
    deadline = time.monotonic() + _LAG
    while (
        event.agent == event.session and log.size(event.transcript) and time.monotonic() < deadline
    ):
        if found := look():
            return found
        time.sleep(0.03)
    return None


def _prompt_rows(transcript: str, turn: str) -> list[Json]:
    """The rows that carry one prompt's id, last first."""
    found: list[Json] = []
    for _, line in log.backward(transcript):
        if b'"promptId"' not in line:
            continue
        if turn.encode() in line:
            found.append(log.row_of(line))
        elif found:
            break
    return found


def usage_of(figures: object) -> Usage:
    names = (
        "cache_read_input_tokens",
        "cache_creation_input_tokens",
        "input_tokens",
        "output_tokens",
    )
    numbers = [log.number(figures, name) for name in names]
    return Usage(sum(numbers), numbers[0])


def _what(payload: Json) -> What | None:
    match payload["hook_event_name"]:
        case "PreToolUse":
            tool, arguments = payload["tool_name"], payload["tool_input"]
            if tool == "Bash":
                return Shell(arguments["command"], arguments)
            return Edit((arguments[EDIT_TOOLS[tool]],)) if tool in EDIT_TOOLS else None
        case "PostToolBatch":
            return Results(tuple(map(_result, payload["tool_calls"])))
        case "SessionStart":
            return Start(payload.get("source", "startup"))
        case "SubagentStart":
            return Start("subagent")
        case "UserPromptSubmit":
            return Prompt(
                payload["prompt"], not payload["prompt"].lstrip().startswith("<task-notification>")
            )
        case "Stop":
            return Stop(payload.get("last_assistant_message") or "")
        case "SubagentStop" if (
            payload.get("agent_type") != ""
        ):  # The one without a type wrote a summary.
            return Stop(payload.get("last_assistant_message") or "")
        case "SessionEnd":
            return End()
    return None


def _result(call: Json) -> Result:
    command = call["tool_input"].get("command", "") if call["tool_name"] == "Bash" else ""
    return Result(call.get("tool_use_id", ""), command, text_of(call.get("tool_response")))


def _ancestors(event: Event, turns: set[str], landmark: str) -> tuple[set[str], str] | None:
    """Walk up from the current prompt. None if its row is not written yet.

    Reaching the landmark vouches for every turn from there back: they were on its chain when it was set.
    """
    found, parent, newest = {event.turn}, None, ""
    for _, line in log.backward(event.transcript):
        if (parent or event.turn).encode() not in line:
            continue
        row = log.row_of(line)
        if "uuid" not in row or (
            row["uuid"] != parent if newest else row.get("promptId") != event.turn
        ):
            continue
        newest = newest or row["uuid"]
        vouched, _, older = landmark.partition(" ")
        if row["uuid"] == vouched:
            found.update(older.split())
            break
        found.add(row.get("promptId", ""))
        parent = row.get("parentUuid") or row.get("logicalParentUuid")
        if not parent or turns <= found:
            break
    return (turns & found, " ".join([newest, *turns & found])) if newest else None


HOST = ClaudeCode()
