"""What a host must tell cos, and the hook protocol that Claude Code and Codex share."""

from __future__ import annotations

import json
import os
from abc import ABC, abstractmethod

from cos.events import Channel, Event, ProviderError, Reply, Shell, Spoke, Usage
from cos.hosts.log import dig

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Sequence

    from cos.events import What
    from cos.model import Json

UNLIMITED = 1 << 40
CONTEXT = 9_900  # Bytes of hook context that every host passes on whole under its default settings.


class Host(ABC):
    name: str
    channel: Channel
    batches: bool  # One Results event follows all the tool calls of a message.
    session_variable: str  # In the agent's shell.
    agent_variable: str = ""
    self_compacts: bool = False
    folder: tuple[str, str]  # The variable that names the user's folder, and where it is otherwise.
    transcripts: str  # A glob below that folder, with {} for the start of a session's id.

    project_folder: str
    hook_settings: tuple[str, ...]  # What decides, in either folder, whether the hooks run.

    def time_limit(self, shell: Shell) -> float:
        """Seconds for which a command may run, where its call says so."""
        return 0

    def user_folder(self) -> str:
        return os.environ.get(self.folder[0]) or os.path.expanduser(self.folder[1])

    @abstractmethod
    def usage(self, event: Event, offset: int) -> Usage:
        """The latest figures, if the transcript has any from `offset` on."""

    @abstractmethod
    def read(self, payload: Json) -> Event | None:
        """None for an event that needs no state."""

    def page_size(self) -> int:
        """Bytes of shell output that reach the model whole."""
        return 28_000

    def home(self) -> str:
        """The folder in which the session started. Hooks run there, wherever the agent has gone."""
        return "."

    def attended(self, event: Event) -> bool:
        """Whether a person can answer."""
        return False

    def joined_turn(self, event: Event, turn: str) -> bool:
        """Whether this prompt was typed while the agent's turn `turn` was still running."""
        return event.turn == turn

    def was_scheduled(self, event: Event, turn: str) -> bool:
        """Whether a timer sent the prompt of `turn`."""
        return False

    def open_scripts(self, event: Event, offset: int) -> list[str]:
        """The scripts that the model left running, and that stand in the way of a proof from `offset` on."""
        return []

    def witnessed(self, event: Event, offset: int) -> list[str]:
        """The pushed texts, from `offset` on, that the model has seen."""
        return []

    def proves(self, event: Event) -> bool:
        """Whether it will ever be known that a pushed text arrived."""
        return True

    def typed(self, event: Event, offset: int) -> str:
        """What the agent has typed into running commands from `offset` on. No hook sees that."""
        return ""

    def inherited(self, event: Event) -> str:
        """The hook context that a new subagent took over from its parent."""
        return ""

    def surviving(
        self, event: Event, turns: Collection[str], landmark: str
    ) -> tuple[set[str], str]:
        """Those of `turns` that no rewind has dropped, and a landmark at which the next search can stop."""
        return set(turns), landmark

    @abstractmethod
    def spent(self, transcript: str) -> int:
        """The tokens of all requests and responses in a transcript."""

    @abstractmethod
    def said(self, line: bytes) -> str:
        """The agent's own words in one line of the transcript."""

    @abstractmethod
    def headless(self, arguments: Sequence[str], root: str) -> list[str]:
        """The command that reads a prompt on standard input, and prints events as JSON Lines.

        It runs in a copy of the project at `root`. No option of cos's loosens a permission.
        """

    @abstractmethod
    def headless_event(self, row: Json) -> Spoke | ProviderError | None:
        """What one of those lines says."""

    def answer(self, name: str, event: Event | None, reply: Reply) -> str:
        # Codex ignores the whole answer over one key that it does not know.
        specific: Json = {}
        if reply.context:
            specific["additionalContext"] = reply.context
        if reply.denial:
            specific |= {"permissionDecision": "deny", "permissionDecisionReason": reply.denial}
        elif reply.command and event and isinstance(event.what, Shell):
            specific["updatedInput"] = event.what.arguments | {"command": reply.command}
        whole: Json = {"systemMessage": reply.notice} if reply.notice else {}
        if specific:
            whole["hookSpecificOutput"] = {"hookEventName": name, **specific}
        return json.dumps(whole) if whole else ""


def event_of(payload: Json, what: What, turn: str) -> Event:
    name, session = payload["hook_event_name"], payload["session_id"]
    if not (isinstance(session, str) and session):
        raise ValueError("the event names no session")
    return Event(
        name=name,
        session=session,
        agent=payload.get("agent_id") or session,
        cwd=payload.get("cwd") or ".",
        transcript=payload.get("transcript_path") or "",
        turn=payload.get(turn) or "",
        call=payload.get("tool_use_id") or "",
        window=(payload.get("context_window") or {}).get("context_window_size") or 0,
        what=what,
        heard=name not in ("PostCompact", "Request", "Stop", "SubagentStop", "SessionEnd"),
    )


def text_of(content: object) -> str:
    """The text in a string or in a list of content blocks."""
    if isinstance(content, list):
        return "\n".join(
            text for block in content if isinstance(text := dig(block, "text"), str) and text
        )
    return content if isinstance(content, str) else ""
