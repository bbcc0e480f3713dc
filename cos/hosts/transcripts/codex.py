"""Codex's rollout. It may hold each message as an item, as an older event, as model history, or as two of those."""

from __future__ import annotations

from pathlib import Path

from cos.hosts import log
from cos.hosts.base import text_of
from cos.hosts.log import dig
from cos.hosts.transcripts.conversation import Conversation, Json, Kind
from cos.shell import patch

_INJECTED = (
    "# AGENTS.md instructions",
    "<environment_context>",
    "<user_instructions>",
    "<turn_aborted>",
    "<subagent_",
)
_ITEM, _EVENT, _HISTORY, _ANY = range(
    4
)  # Sources of messages, best first. Each turn is read from its best.
_MESSAGES: dict[object, Kind] = {
    **dict.fromkeys(("UserMessage", "user_message", "user"), "user"),
    **dict.fromkeys(("AgentMessage", "agent_message", "assistant"), "agent"),
}


def recognises(row: Json) -> bool:
    return row.get("type") in ("session_meta", "response_item", "event_msg") and isinstance(
        row.get("payload"), dict
    )


def read(path: str) -> Conversation:
    conversation = _Reader(path).run()
    for child in _children(Path(path), conversation.session):
        conversation.changes += _Reader(str(child)).run().changes
    return conversation


def _children(path: Path, session: str) -> list[Path]:
    """Subagents start later, so their names sort after their parent's; their first row names the session."""
    folder = (
        path.parents[3] if len(path.parents) > 3 and path.parents[3].name == "sessions" else None
    )
    later = (
        one
        for one in (
            folder.glob("*/*/*/rollout-*.jsonl") if folder else path.parent.glob("rollout-*.jsonl")
        )
    )
    found = []
    for file in sorted(one for one in later if one != path and one.name[:18] >= path.name[:18]):
        meta = dig(log.row_of(next(log.forward(str(file)), (0, b""))[1]), "payload")
        if (
            session in (dig(meta, "session_id"), dig(meta, "parent_thread_id"))
            and dig(meta, "id") != session
        ):
            found.append(file)
    return found


class _Reader:
    def __init__(self, path: str) -> None:
        self.conversation = Conversation(path)
        self.turn, self.turns = 0, [0]  # Those that no rollback has taken back.
        self.sources: list[int] = []
        self.last_words = ""
        self.calls: dict[str, Json] = {}

    def run(self) -> Conversation:
        conversation = self.conversation
        for row, size in conversation.rows():
            payload = row.get("payload")
            if not isinstance(payload, dict):
                continue
            if row.get("type") == "session_meta" and not conversation.cwd:
                conversation.session = str(payload.get("id") or conversation.session)
                conversation.cwd = str(payload.get("cwd") or "")
            elif row.get("type") == "compacted":
                if self.last_words and self.last_words in text_of(
                    payload.get("message")
                ):  # They were the summary.
                    del self.sources[-1], conversation.entries[-1]
                self.add(_ANY, "compaction", "")
            elif row.get("type") == "event_msg":
                self.read_event(payload)
            elif row.get("type") == "response_item":
                conversation.source_bytes += size
                self.read_history(payload)
        best: dict[tuple[int, str], int] = {}
        pairs = list(zip(conversation.entries, self.sources, strict=True))
        for entry, source in pairs:
            best[entry.row, entry.kind] = min(source, best.get((entry.row, entry.kind), _ANY))
        conversation.entries = [
            entry for entry, source in pairs if source in (_ANY, best[entry.row, entry.kind])
        ]
        conversation.keep(set(self.turns))
        return conversation

    def add(self, source: int, kind: Kind, text: str) -> None:
        self.conversation.add(kind, text, self.turns[-1])
        self.last_words = text.strip() if (source, kind) == (_HISTORY, "agent") else ""
        self.sources += [source] * (len(self.conversation.entries) - len(self.sources))

    def read_event(self, event: Json) -> None:
        kind, item, row = str(event.get("type")), event.get("item"), self.turns[-1]
        if kind == "task_started":
            self.turn += 1
            self.turns.append(self.turn)
        elif kind == "thread_rolled_back" and isinstance(event.get("num_turns"), int):
            self.turns = self.turns[: max(1, len(self.turns) - event["num_turns"])]
        elif kind in ("user_message", "agent_message"):
            self.add(_EVENT, _MESSAGES[kind], text_of(event.get("message")))
        elif kind == "item_completed" and isinstance(item, dict):
            if (what := str(item.get("type"))) in _MESSAGES:
                self.add(_ITEM, _MESSAGES[what], text_of(item.get("content")))
            elif what == "FileChange" and item.get("status", "completed") == "completed":
                for path, change in (
                    item["changes"].items() if isinstance(item.get("changes"), dict) else ()
                ):
                    self.conversation.change(row, path)
                    self.conversation.change(row, dig(change, "move_path"))
            elif (
                what == "CommandExecution"
                and item.get("exit_code") is not None
                and isinstance(item.get("command"), list)
            ):
                cwd = str(item.get("cwd") or "").removeprefix("file://")
                self.conversation.shell(
                    row, "".join(map(str, item["command"][-1:])), cwd, item["exit_code"] != 0
                )

    def read_history(self, item: Json) -> None:
        role, call = str(item.get("role")), str(item.get("call_id"))
        if item.get("type") == "message" and role in ("user", "assistant"):
            kinds = dig(item, "internal_chat_message_metadata_passthrough", "content_item_kinds")
            text = text_of(item.get("content"))
            typed = (
                "user.text" in kinds if isinstance(kinds, list) else not text.startswith(_INJECTED)
            )
            if typed or role == "assistant":
                self.add(_HISTORY, _MESSAGES[role], text)
        elif item.get("name") in ("request_user_input", "apply_patch"):
            self.calls[call] = item
        elif asked := self.calls.pop(call, None):
            self.read_output(asked, text_of(item.get("output")))

    def read_output(self, call: Json, output: str) -> None:
        if call["name"] == "apply_patch":
            for path in patch.paths(str(call.get("input"))) if "Success. Updated" in output else ():
                self.conversation.change(self.turns[-1], path)
            return
        answers = log.row_of(output.encode(errors="replace")).get("answers")
        questions = log.row_of(str(call.get("arguments")).encode(errors="replace")).get("questions")
        for question in questions if isinstance(questions, list) else ():
            if isinstance(given := dig(answers, str(dig(question, "id")), "answers"), list):
                self.add(_ANY, "agent", text_of(dig(question, "question")))
                self.add(_ANY, "user", "\n".join(map(str, given)))
