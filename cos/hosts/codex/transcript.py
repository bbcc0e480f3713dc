"""Codex's rollout, read into what was said and what was changed.

It may hold each message as an item, as an older kind of event, as model history, or as two of
those. Rewinds take back whole turns, so the number of its turn stands for an entry's row.
"""

from __future__ import annotations

from pathlib import Path

from cos.hosts import log
from cos.hosts.base import text_of
from cos.hosts.log import dig
from cos.hosts.transcripts.conversation import Conversation, Json, Kind
from cos.shell import patch

# How the messages start that older clients write in the user's name.
_INJECTED = (
    "# AGENTS.md instructions",
    "<environment_context>",
    "<user_instructions>",
    "<turn_aborted>",
    "<subagent_",
)
# Sources of messages, best first. Each turn is read from its best. _SOLE has no rival.
_ITEM, _EVENT, _HISTORY, _SOLE = range(4)
_SPEAKERS: dict[str, Kind] = {
    "UserMessage": "user",
    "user_message": "user",
    "user": "user",
    "AgentMessage": "agent",
    "agent_message": "agent",
    "assistant": "agent",
}
_DAY = len("rollout-YYYY-MM-DD")


def recognises(row: Json) -> bool:
    is_known = row.get("type") in ("session_meta", "response_item", "event_msg")
    return is_known and isinstance(row.get("payload"), dict)


def read(path: str) -> Conversation:
    conversation = _Reader(path).run()
    for file in _later_rollouts(Path(path)):
        if _is_subagent(file, conversation.session):
            conversation.changes += _Reader(str(file)).run().changes
    return conversation


def _later_rollouts(path: Path) -> list[Path]:
    """Subagents start on their parent's day or later."""
    if len(path.parents) > 3 and path.parents[3].name == "sessions":
        files = path.parents[3].glob("*/*/*/rollout-*.jsonl")
    else:
        files = path.parent.glob("rollout-*.jsonl")
    return sorted(file for file in files if file != path and file.name[:_DAY] >= path.name[:_DAY])


def _is_subagent(rollout: Path, session: str) -> bool:
    _, first_line = next(log.forward(str(rollout)), (0, b""))
    meta = log.row_of(first_line).get("payload")
    parents = (dig(meta, "session_id"), dig(meta, "parent_thread_id"))
    return session in parents and dig(meta, "id") != session


class _Reader:
    def __init__(self, path: str) -> None:
        self.conversation = Conversation(path)
        self.turns_started = 0
        self.turns = [0]  # Those that no rollback has taken back.
        self.sources: list[int] = []  # Of each entry.
        self.last_words = ""  # The last entry, if it may turn out to be a compaction's summary.
        self.calls: dict[str, Json] = {}  # Those that wait for their output.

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
                self.read_compaction(text_of(payload.get("message")))
            elif row.get("type") == "event_msg":
                self.read_event(payload)
            elif row.get("type") == "response_item":
                conversation.source_bytes += size
                self.read_history(payload)
        self.drop_repeats()
        conversation.keep(set(self.turns))
        return conversation

    def drop_repeats(self) -> None:
        pairs = list(zip(self.conversation.entries, self.sources, strict=True))
        best: dict[tuple[int, str], int] = {}
        for entry, source in pairs:
            best[entry.row, entry.kind] = min(source, best.get((entry.row, entry.kind), _SOLE))
        self.conversation.entries = [
            entry for entry, source in pairs if source in (_SOLE, best[entry.row, entry.kind])
        ]

    def add(self, source: int, kind: Kind, text: str) -> None:
        self.conversation.add(kind, text, self.turns[-1])
        if len(self.conversation.entries) > len(self.sources):  # A blank text makes no entry.
            self.sources.append(source)
        self.last_words = ""
        if source == _HISTORY and kind == "agent":
            self.last_words = text.strip()

    def read_compaction(self, summary: str) -> None:
        if self.last_words and self.last_words in summary:
            self.sources.pop()
            self.conversation.entries.pop()
        self.add(_SOLE, "compaction", "")

    def read_event(self, event: Json) -> None:
        kind = str(event.get("type"))
        if kind == "task_started":
            self.turns_started += 1
            self.turns.append(self.turns_started)
        elif kind == "thread_rolled_back" and isinstance(event.get("num_turns"), int):
            self.turns = self.turns[: max(1, len(self.turns) - event["num_turns"])]
        elif kind in ("user_message", "agent_message"):
            self.add(_EVENT, _SPEAKERS[kind], text_of(event.get("message")))
        elif kind == "item_completed" and isinstance(event.get("item"), dict):
            self.read_item(event["item"])

    def read_item(self, item: Json) -> None:
        kind = str(item.get("type"))
        if kind in _SPEAKERS:
            self.add(_ITEM, _SPEAKERS[kind], text_of(item.get("content")))
        elif kind == "FileChange" and item.get("status", "completed") == "completed":
            self.read_changes(item.get("changes"))
        elif kind == "CommandExecution" and item.get("exit_code") is not None:
            self.read_command(item)

    def read_changes(self, changes: object) -> None:
        if not isinstance(changes, dict):
            return
        for path, change in changes.items():
            self.conversation.change(self.turns[-1], path)
            self.conversation.change(self.turns[-1], dig(change, "move_path"))

    def read_command(self, item: Json) -> None:
        words = item.get("command")  # A shell, its options, and last the script.
        if not (isinstance(words, list) and words):
            return
        cwd = str(item.get("cwd") or "").removeprefix("file://")
        self.conversation.shell(self.turns[-1], words[-1], cwd, failed=item["exit_code"] != 0)

    def read_history(self, item: Json) -> None:
        role = str(item.get("role"))
        call_id = str(item.get("call_id"))
        if item.get("type") == "message" and role in ("user", "assistant"):
            text = text_of(item.get("content"))
            if role == "assistant" or _is_typed(item, text):
                self.add(_HISTORY, _SPEAKERS[role], text)
        elif item.get("name") in ("request_user_input", "apply_patch"):
            self.calls[call_id] = item
        elif call_id in self.calls:
            call = self.calls.pop(call_id)
            output = text_of(item.get("output"))
            if call["name"] == "request_user_input":
                self.read_answers(call, output)
            elif "Success. Updated" in output:
                for path in patch.paths(str(call.get("input"))):
                    self.conversation.change(self.turns[-1], path)

    def read_answers(self, call: Json, output: str) -> None:
        answers = _parsed(output).get("answers")
        questions = _parsed(str(call.get("arguments"))).get("questions")
        if not isinstance(questions, list):
            return
        for question in questions:
            given = dig(answers, str(dig(question, "id")), "answers")
            if isinstance(given, list):
                self.add(_SOLE, "agent", text_of(dig(question, "question")))
                self.add(_SOLE, "user", "\n".join(map(str, given)))


def _is_typed(message: Json, text: str) -> bool:
    kinds = dig(message, "internal_chat_message_metadata_passthrough", "content_item_kinds")
    if isinstance(kinds, list):
        return "user.text" in kinds
    return not text.startswith(_INJECTED)


def _parsed(text: str) -> Json:
    return log.row_of(text.encode(errors="replace"))
