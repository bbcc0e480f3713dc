"""Pi. A thin extension forwards its events; the `context` event shows each request, which is the proof."""

from __future__ import annotations

import json
import os

from cos.events import (
    Edit,
    End,
    Event,
    Inquiry,
    OtherTool,
    Prompt,
    ProviderError,
    Pushed,
    Reply,
    Request,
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
    from collections.abc import Sequence

    from cos.events import What
    from cos.model import Json


class Pi(Host):
    name = "pi"
    channel = Pushed()
    batches = self_compacts = True
    session_variable = "PI_SESSION_ID"
    folder = ("PI_CODING_AGENT_DIR", "~/.pi/agent")
    project_folder, hook_settings = ".pi", ("extensions", "settings.json", "trust.json")
    transcripts = "sessions/*/*_{}*.jsonl"

    def read(self, payload: Json) -> Event | None:
        what = _what(payload)
        if what is None:
            return None
        usage = Usage(*(int(payload.get("usage", {}).get(name) or 0) for name in Usage.names))
        event = event_of(payload, what, "run")
        return event.but(
            window=usage.window, usage=usage, attended=payload.get("mode") in ("tui", "rpc")
        )

    def attended(self, event: Event) -> bool:
        return event.attended

    def usage(self, event: Event, offset: int) -> Usage:
        return event.usage

    def witnessed(self, event: Event, offset: int) -> list[str]:
        return list(event.what.texts) if isinstance(event.what, Request) else []

    def time_limit(self, shell: Shell) -> float:
        return log.number(shell.arguments, "timeout")

    def spent(self, transcript: str) -> int:
        rows = (log.row_of(line) for _, line in log.forward(transcript) if b'"usage"' in line)
        return sum(log.number(log.dig(row, "message", "usage"), "totalTokens") for row in rows)

    def said(self, line: bytes) -> str:
        message = log.row_of(line).get("message") if b'"assistant"' in line else None
        return (
            text_of(log.dig(message, "content")) if log.dig(message, "role") == "assistant" else ""
        )

    def headless(self, arguments: Sequence[str], root: str) -> list[str]:
        # Pi trusts folders, and has never seen the copy. So it is given cos's extension by name.
        extension = os.path.join(root, ".pi", "extensions", "cos.ts")
        own = ["--extension", extension] if os.path.exists(extension) else []
        return ["pi", "-p", *own, *arguments, "--mode", "json"]

    def headless_event(self, row: Json) -> Spoke | ProviderError | None:
        message = row.get("message")
        if row.get("type") != "message_end" or log.dig(message, "role") != "assistant":
            return None
        if log.dig(message, "stopReason") == "error":  # Pi exits with 0 all the same.
            return ProviderError(text_of(log.dig(message, "errorMessage")))
        return Spoke(text_of(log.dig(message, "content")))

    def answer(self, name: str, event: Event | None, reply: Reply) -> str:
        return json.dumps({key: value for key, value in reply.fields().items() if value})


def _what(payload: Json) -> What | None:
    match payload["hook_event_name"]:
        case "PreToolUse":
            tool, arguments = payload["tool_name"], payload["tool_input"]
            if tool == "bash":
                return Shell(arguments["command"], arguments)
            if tool in ("edit", "write"):
                return Edit((arguments["path"].removeprefix("@"),))
            return None if tool == "self_compact" else OtherTool()
        case "Results":
            return Results(
                tuple(
                    Result(one["id"], one["command"], one["output"]) for one in payload["results"]
                )
            )
        case "Request":
            return Request(tuple(payload["texts"]))
        case "SessionStart":
            return Start(payload["source"])
        case "UserPromptSubmit":
            return Prompt(payload["prompt"], payload["source"] != "extension")
        case "Inquiry":
            return Inquiry(payload["compact"])
        case "Stop":
            return Stop("")
        case "SessionEnd":
            return End()
    return None


HOST = Pi()
