"""Copilot CLI's log of a session. A rewind takes its rows out, so all that are there count."""

from __future__ import annotations

from cos.hosts.base import is_a_sending_back, text_of
from cos.hosts.copilot import EDIT_TOOLS, rows
from cos.hosts.log import dig
from cos.hosts.transcripts.conversation import Conversation, Json
from cos.shell import patch


def recognises(row: Json) -> bool:
    return row.get("type") == "session.start" and dig(row, "data", "copilotVersion") is not None


def read(path: str) -> Conversation:
    conversation = Conversation(path)
    calls: dict[str, object] = {}  # Those that wait for their result.
    for row, size in conversation.rows(b'{"type":"hook.'):
        data = row.get("data")
        kind = row.get("type")
        conversation.source_bytes += size
        if recognises(row):
            conversation.session = str(dig(data, "sessionId"))
            conversation.cwd = str(dig(data, "context", "cwd") or "")
        elif kind == "tool.execution_start":
            calls[str(dig(data, "toolCallId"))] = data
        elif kind == "tool.execution_complete":
            _read_result(conversation, calls.pop(str(dig(data, "toolCallId")), None), data)
        elif not row.get("agentId"):  # A subagent's changes count, but not its words.
            _read_words(conversation, row)
    return conversation


def _read_words(conversation: Conversation, row: Json) -> None:
    text = text_of(dig(row, "data", "content"))
    if rows.is_a_loss(row):
        conversation.add("compaction", "", 0)
    elif row.get("type") == "assistant.message":
        conversation.add("agent", text, 0)
    elif row.get("type") == "user.message" and not is_a_sending_back(text):
        conversation.add("user", text, 0)


def _read_result(conversation: Conversation, call: object, result: object) -> None:
    if not dig(result, "success"):
        return
    tool = dig(call, "toolName")
    arguments = dig(call, "arguments")
    if tool in EDIT_TOOLS:
        conversation.change(0, dig(arguments, "path"))
    elif tool == "apply_patch":
        for path in patch.paths(text_of(arguments)):
            conversation.change(0, path)
    elif tool == "bash":
        failed = bool(dig(result, "shellExecution", "exitCode"))
        conversation.shell(0, dig(arguments, "command"), failed=failed)
