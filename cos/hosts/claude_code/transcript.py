"""Claude Code's transcript. Only known rows are read: its bookkeeping repeats the user's text."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import NamedTuple

from cos.hosts import log
from cos.hosts.base import is_relayed, text_of
from cos.hosts.claude_code import EDIT_TOOLS
from cos.hosts.log import dig
from cos.hosts.transcripts.conversation import Conversation, Json, Tree, blocks

# How the rows start that the client writes in the user's name.
_INJECTED = ("<local-command-", "<bash-", "<ide_", "[Request interrupted by user")
_REMINDERS = (
    r"(?s)\A\s*(<system-reminder>.*?</system-reminder>\s*)+"
    r"|\s*<system-reminder>.*</system-reminder>\s*\Z"
)
_CLIENT_COMMANDS = ("/compact", "/model", "/resume")  # Their words are not for the agent.
_REJECTED = "To tell you how to proceed, the user said:\n"


def recognises(row: Json) -> bool:
    return row.get("type") in ("user", "assistant") and isinstance(row.get("message"), dict)


def read(path: str) -> Conversation:
    reader = _Reader(path)
    conversation = reader.run()
    subagents = Path(path.removesuffix(".jsonl"), "subagents")
    for file in sorted(subagents.rglob("*.jsonl")):
        if _delegating_call(file) not in reader.abandoned:
            conversation.changes += _Reader(str(file)).run().changes
    return conversation


def _delegating_call(transcript: Path) -> str:
    meta = transcript.with_suffix(".meta.json")
    if not meta.is_file():
        return ""
    return str(log.row_of(meta.read_bytes()).get("toolUseId"))


class _Call(NamedTuple):
    tool: str
    subject: object  # The path or the command.
    cwd: str


class _Reader:
    def __init__(self, path: str) -> None:
        self.conversation = Conversation(path)
        self.tree = Tree()
        self.is_subagent = os.path.basename(path).startswith("agent-")
        self.prompts: set[int] = set()
        self.calls: dict[str, _Call] = {}  # Those that wait for their result.
        self.delegations: dict[str, int] = {}  # The row of each call that started a subagent.
        self.abandoned: set[str] = set()  # Those of them that a rewind took back.

    def run(self) -> Conversation:
        conversation = self.conversation
        for row, size in conversation.rows(b'{"type":"api-request'):
            is_message = recognises(row)
            if not ("uuid" in row or is_message) or row.get("uuid") in self.tree:
                continue
            if row.get("isSidechain") and not self.is_subagent:
                continue
            conversation.cwd = conversation.cwd or str(row.get("cwd") or "")
            conversation.session = str(row.get("sessionId") or conversation.session)
            if is_message:
                conversation.source_bytes += size
            self.read_row(row)
        self.drop_rewound()
        return conversation

    def drop_rewound(self) -> None:
        # Parallel tool calls branch too. Only a branch that starts with a prompt was abandoned.
        kept = self.tree.chain()
        for number, parent in enumerate(self.tree.parents):
            if parent in kept and number not in self.prompts:
                kept.add(number)
        self.conversation.keep(kept)
        self.abandoned = {call for call, number in self.delegations.items() if number not in kept}

    def read_row(self, row: Json) -> None:
        is_compaction = row.get("subtype") == "compact_boundary"
        parent = row.get("parentUuid") or row.get("logicalParentUuid")
        is_root = "parentUuid" in row and not parent and not is_compaction
        number = self.tree.add(row.get("uuid"), parent, is_root)
        content = dig(row, "message", "content")
        attachment = row.get("attachment")
        if is_compaction:
            self.conversation.add("compaction", "", number)
        elif row.get("type") == "assistant" and dig(row, "message", "model") != "<synthetic>":
            self.read_assistant(content, number, str(row.get("cwd") or ""))
        elif row.get("type") == "user" and not (row.get("isMeta") or row.get("isCompactSummary")):
            self.read_user(row, content, number)
        elif dig(attachment, "type") == "queued_command" and _is_human(attachment):
            # It was typed while the agent worked.
            self.conversation.add("user", _typed(dig(attachment, "prompt")), number)

    def read_assistant(self, content: object, number: int, cwd: str) -> None:
        self.conversation.add("agent", text_of(content), number)
        for call in blocks(content, "tool_use"):
            tool = str(call.get("name"))
            call_id = str(call.get("id"))
            if tool in EDIT_TOOLS:
                self.calls[call_id] = _Call(tool, dig(call, "input", EDIT_TOOLS[tool]), cwd)
            elif tool == "Bash":
                self.calls[call_id] = _Call(tool, dig(call, "input", "command"), cwd)
            elif tool in ("Agent", "Task"):
                self.delegations[call_id] = number

    def read_user(self, row: Json, content: object, number: int) -> None:
        results = blocks(content, "tool_result")
        if not results:
            self.prompts.add(number)
        for result in results:
            self.read_result(result, number)
        answers = dig(row, "toolUseResult", "answers")  # To the tool that asks the user.
        if isinstance(answers, dict):
            for question, answer in answers.items():
                self.conversation.add("agent", question, number)
                self.conversation.add("user", str(answer), number)
        if _is_human(row):
            self.conversation.add("user", _typed(content), number)

    def read_result(self, result: Json, number: int) -> None:
        call = self.calls.pop(str(result.get("tool_use_id")), None)
        if result.get("is_error"):
            error = text_of(result.get("content"))
            if error.startswith("The user doesn't want to proceed"):
                self.conversation.add("user", error.partition(_REJECTED)[2], number)
            elif call and call.tool == "Bash" and error.startswith("Exit code"):
                self.conversation.shell(number, call.subject, call.cwd, failed=True)
        elif call and call.tool == "Bash":
            self.conversation.shell(number, call.subject, call.cwd)
        elif call:
            self.conversation.change(number, call.subject, call.cwd)


def _is_human(row: object) -> bool:
    return dig(row, "origin", "kind") in ("human", None)  # Older clients name no origin.


def _typed(content: object) -> str:
    """What the user wrote, without what the client put around it."""
    if isinstance(content, str):
        return _unwrapped(content)
    texts = [_unwrapped(str(block.get("text", ""))) for block in blocks(content, "text")]
    return "\n".join(filter(None, texts))


def _unwrapped(text: str) -> str:
    if text.startswith(("<command-name>", "<command-message>")):
        return _slash_command(text)
    if text.lstrip().startswith(_INJECTED) or is_relayed(text):
        return ""
    if "<system-reminder>" in text:
        return re.sub(_REMINDERS, "", text)
    return text


def _slash_command(text: str) -> str:
    """Empty unless it came with words for the agent."""
    parts = dict(re.findall(r"(?s)<command-(name|args)>(.*?)</command-\1>", text))
    name = parts.get("name", "")
    words = parts.get("args", "")
    if not words.strip() or name in _CLIENT_COMMANDS:
        return ""
    return f"{name} {words}"
