"""Codex. The hook delivers, and the rollout's sequence numbers prove it: in code mode a tool result proves nothing."""

from __future__ import annotations

from cos.events import (
    Edit,
    End,
    Event,
    Prompt,
    ProviderError,
    Pushed,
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
from cos.shell import patch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from cos.events import What
    from cos.model import Json

_RUNNING = "Script running with cell ID "
_HEAD = 160  # A row names its types within its first bytes.


class Codex(Host):
    name = "codex"
    channel = Pushed()
    batches = False
    session_variable = "CODEX_SESSION_ID"
    agent_variable = "CODEX_THREAD_ID"
    folder = ("CODEX_HOME", "~/.codex")
    project_folder, hook_settings = ".codex", ("hooks.json", "config.toml")
    transcripts = "sessions/*/*/*/rollout-????-??-??T??-??-??-{}*.jsonl"

    def read(self, payload: Json) -> Event | None:
        what = _what(payload)
        if what is None:
            return None
        event = event_of(payload, what, "turn_id")
        return event.but(transcript=payload.get("agent_transcript_path") or event.transcript)

    def page_size(self) -> int:
        return 9_000  # A model that Codex does not know gets 10,000 bytes of a command's output.

    def attended(self, event: Event) -> bool:
        return (
            log.dig(_turn_start(event.transcript)[1], "payload", "turn_attribution", "turn_trigger")
            == "user"
        )

    def usage(self, event: Event, offset: int) -> Usage:
        for at, line in log.backward(event.transcript, most=log.TAIL):
            if at < offset:
                break
            if b'"token_count"' in line[:_HEAD] and (
                info := log.dig(log.row_of(line), "payload", "info")
            ):
                last = log.dig(info, "last_token_usage")
                window = log.number(info, "model_context_window")
                return Usage(
                    log.number(last, "total_tokens"),
                    log.number(last, "cached_input_tokens"),
                    window,
                )
        return Usage()

    def spent(self, transcript: str) -> int:
        rows = (
            log.row_of(line)
            for _, line in log.backward(transcript)
            if b'"token_count"' in line[:_HEAD]
        )
        totals = (
            log.number(log.dig(row, "payload", "info", "total_token_usage"), "total_tokens")
            for row in rows
        )
        return next(filter(None, totals), 0)

    def said(self, line: bytes) -> str:
        item = log.dig(log.row_of(line), "payload", "item") if b'"AgentMessage"' in line else None
        return text_of(log.dig(item, "content")) if log.dig(item, "type") == "AgentMessage" else ""

    def headless(self, arguments: Sequence[str], root: str) -> list[str]:
        # Codex refuses an option that is given twice.
        return ["codex", "exec", "--json", *(word for word in arguments if word != "--json")]

    def headless_event(self, row: Json) -> Spoke | ProviderError | None:
        match row.get("type"):
            case "error":
                return ProviderError(text_of(row.get("message")))
            case "turn.failed":
                return ProviderError(text_of(log.dig(row, "error", "message")))
            case "item.completed" if log.dig(row, "item", "type") == "agent_message":
                return Spoke(text_of(log.dig(row, "item", "text")))
            case "item.started" | "turn.completed":
                return Spoke("")
        return None

    def proves(self, event: Event) -> bool:
        return log.size(event.transcript) > 0  # With --ephemeral there is no rollout.

    def open_scripts(self, event: Event, offset: int) -> list[str]:
        return _since(event, offset).cells()

    def witnessed(self, event: Event, offset: int) -> list[str]:
        history = _since(event, offset)
        horizon = history.horizon(event.call)
        return [text for sequence, text in history.contexts if sequence <= horizon]

    def inherited(self, event: Event) -> str:
        history = _History()
        for _, line in log.forward(event.transcript):
            if b'"compacted"' in line[:_HEAD]:
                history = _History()
            elif b'"response_item"' in line[:_HEAD]:
                history.add(log.row_of(line))
        return "\n".join(text for _, text in history.contexts)


def _what(payload: Json) -> What | None:
    match payload["hook_event_name"]:
        case "PreToolUse" if payload["tool_name"] == "apply_patch":
            return Edit(patch.paths(payload["tool_input"]["command"]))
        case "PreToolUse" if payload["tool_name"] == "Bash":
            return Shell(payload["tool_input"]["command"], payload["tool_input"])
        case "PostToolUse":
            command = payload["tool_input"]["command"] if payload["tool_name"] == "Bash" else ""
            return Results(
                (
                    Result(
                        payload.get("tool_use_id", ""),
                        command,
                        text_of(payload.get("tool_response")),
                    ),
                )
            )
        case "SessionStart":
            return Start(payload.get("source", "startup"))
        case "SubagentStart":
            return Start("subagent")
        case "PostCompact" if payload.get(
            "agent_id"
        ):  # A child gets no SessionStart after it has compacted.
            return Start("compact")
        case "UserPromptSubmit":
            return Prompt(payload["prompt"], not payload.get("agent_id"))
        case "Stop" | "SubagentStop":
            return Stop(payload.get("last_assistant_message") or "")
        case "SessionEnd":
            return End()
    return None


def _turn_start(transcript: str, before: int | None = None) -> tuple[int, Json]:
    lines = log.backward(transcript, before)
    return next(
        ((at, log.row_of(line)) for at, line in lines if b'"task_started"' in line[:_HEAD]), (0, {})
    )


def _since(event: Event, offset: int) -> _History:
    history = _History()
    for _, line in log.forward(event.transcript, _turn_start(event.transcript, offset)[0]):
        if b'"response_item"' in line[:_HEAD]:
            history.add(log.row_of(line))
        elif b'"task_started"' in line[:_HEAD]:
            history.new_turn()
    return history


class _History:
    """Hook context by its place in the history, and how far the model had read when it made each call."""

    def __init__(self) -> None:
        self.contexts: list[tuple[int, str]] = []
        self._calls: dict[str, int] = {}
        self._running: dict[
            str, int
        ] = {}  # Cells, by their call until they yield and then by their id.
        self._waits: dict[str, str] = {}
        self._latest = -1

    def add(self, row: Json) -> None:
        item, metadata = row.get("payload"), row.get("metadata")
        if not (isinstance(item, dict) and isinstance(metadata, dict)):
            return
        kind, call = item.get("type", ""), item.get("call_id", "")
        sampled = metadata.get("sampled_through_sequence", -1)
        if item.get("role") == "developer" and "history_sequence" in metadata:
            self.contexts.append((metadata["history_sequence"], text_of(item.get("content"))))
        elif item.get("role") == "assistant":
            self._latest = sampled
        elif kind.endswith("_call"):
            self._calls[call] = self._latest = sampled
            if item.get("name") == "exec":
                self._running[call] = sampled
            elif item.get("name") == "wait":
                self._waits[call] = str(
                    log.row_of(item.get("arguments", "").encode()).get("cell_id")
                )
        elif (
            kind.endswith("_call_output") and (cell := self._waits.get(call, call)) in self._running
        ):
            output, started = text_of(item.get("output")), self._running.pop(cell)
            if output.startswith(_RUNNING):
                self._running[output[len(_RUNNING) :].partition("\n")[0].strip()] = started
            elif call in self._waits and not output.startswith("Script "):
                self._running[cell] = started  # The wait failed, and says nothing of the cell.

    def new_turn(self) -> None:
        """After a resume, nothing will ever be heard of the cells from before."""
        self._running.clear()

    def cells(self) -> list[str]:
        return [cell for cell in self._running if cell not in self._calls]

    def horizon(self, call: str) -> int:
        """A call from inside a script names no row, so the oldest cell that still runs stands for it."""
        return min([*self._running.values(), self._calls.get(call, self._latest)])


HOST = Codex()
