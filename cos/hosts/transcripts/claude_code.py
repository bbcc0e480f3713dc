"""Claude Code's transcript. Only known rows are read: its bookkeeping repeats the user's text."""

from __future__ import annotations

import os
import re
from pathlib import Path

from cos.hosts import log
from cos.hosts.base import text_of
from cos.hosts.claude_code import EDIT_TOOLS
from cos.hosts.log import dig
from cos.hosts.transcripts.conversation import Conversation, Json, Tree, blocks

_INJECTED = (
    "<task-notification>",
    "<local-command-",
    "<bash-",
    "<ide_",
    "[Request interrupted by user",
)
_REJECTED = "To tell you how to proceed, the user said:\n"


def recognises(row: Json) -> bool:
    return row.get("type") in ("user", "assistant") and isinstance(row.get("message"), dict)


def read(path: str) -> Conversation:
    reader = _Reader(path)
    conversation = reader.run()
    for file in sorted(Path(path.removesuffix(".jsonl"), "subagents").rglob("*.jsonl")):
        meta = file.with_suffix(".meta.json")
        if not (
            meta.is_file() and log.row_of(meta.read_bytes()).get("toolUseId") in reader.abandoned
        ):
            conversation.changes += _Reader(str(file)).run().changes
    return conversation


class _Reader:
    def __init__(self, path: str) -> None:
        self.conversation, self.tree = Conversation(path), Tree()
        self.is_subagent = os.path.basename(path).startswith("agent-")
        self.prompts: set[int] = set()
        self.calls: dict[str, tuple[str, object, str]] = {}  # Those that wait for their result.
        self.delegations: dict[str, int] = {}
        self.abandoned: set[str] = set()

    def run(self) -> Conversation:
        conversation = self.conversation
        for row, size in conversation.rows(b'{"type":"api-request'):
            if not ("uuid" in row or recognises(row)) or row.get("uuid") in self.tree:
                continue
            if not row.get("isSidechain") or self.is_subagent:
                conversation.cwd = conversation.cwd or str(row.get("cwd") or "")
                conversation.session = str(row.get("sessionId") or conversation.session)
                conversation.source_bytes += size * recognises(row)
                self.read_row(row)
        # Parallel tool calls branch too. Only a branch that starts with a prompt was abandoned.
        kept = self.tree.chain()
        for number, parent in enumerate(self.tree.parents):
            if parent in kept and number not in self.prompts:
                kept.add(number)
        conversation.keep(kept)
        self.abandoned = {call for call, number in self.delegations.items() if number not in kept}
        return conversation

    def read_row(self, row: Json) -> None:
        is_boundary = row.get("subtype") == "compact_boundary"
        parent = row.get("parentUuid") or row.get("logicalParentUuid")
        number = self.tree.add(
            row.get("uuid"), parent, "parentUuid" in row and not parent and not is_boundary
        )
        content, attachment = dig(row, "message", "content"), row.get("attachment")
        if is_boundary:
            self.conversation.add("compaction", "", number)
        elif row.get("type") == "assistant" and dig(row, "message", "model") != "<synthetic>":
            self.read_assistant(content, number, str(row.get("cwd") or ""))
        elif row.get("type") == "user" and not (row.get("isMeta") or row.get("isCompactSummary")):
            self.read_user(row, content, number)
        elif dig(attachment, "type") == "queued_command" and dig(attachment, "origin", "kind") in (
            "human",
            None,
        ):
            self.conversation.add("user", _typed(dig(attachment, "prompt")), number)

    def read_assistant(self, content: object, number: int, cwd: str) -> None:
        self.conversation.add("agent", text_of(content), number)
        for call in blocks(content, "tool_use"):
            name, call_id = str(call.get("name")), str(call.get("id"))
            if name in EDIT_TOOLS or name == "Bash":
                self.calls[call_id] = name, dig(call, "input", EDIT_TOOLS.get(name, "command")), cwd
            elif name in ("Agent", "Task"):
                self.delegations[call_id] = number

    def read_user(self, row: Json, content: object, number: int) -> None:
        conversation, results = self.conversation, blocks(content, "tool_result")
        if not results:
            self.prompts.add(number)
        for result in results:
            name, subject, cwd = self.calls.pop(str(result.get("tool_use_id")), ("", None, ""))
            if result.get("is_error"):
                refusal = text_of(result.get("content"))
                if refusal.startswith("The user doesn't want to proceed"):
                    conversation.add("user", refusal.partition(_REJECTED)[2], number)
                elif name == "Bash" and refusal.startswith("Exit code"):
                    conversation.shell(number, subject, cwd, failed=True)
            elif name:
                record = conversation.shell if name == "Bash" else conversation.change
                record(number, subject, cwd)
        answers = dig(row, "toolUseResult", "answers")
        for question, answer in answers.items() if isinstance(answers, dict) else ():
            conversation.add("agent", question, number)
            conversation.add("user", str(answer), number)
        if dig(row, "origin", "kind") in ("human", None):
            conversation.add("user", _typed(content), number)


def _typed(content: object) -> str:
    """What the user wrote, without what the client put around it."""
    texts = (
        [content]
        if isinstance(content, str)
        else [str(block.get("text", "")) for block in blocks(content, "text")]
    )
    kept = []
    for text in texts:
        if text.startswith(("<command-name>", "<command-message>")):
            command = dict(re.findall(r"(?s)<command-(name|args)>(.*?)</command-\1>", text))
            has_words = command.get("args", "").strip() and command.get("name") not in (
                "/compact",
                "/model",
                "/resume",
            )
            kept += [f"{command.get('name', '')} {command['args']}"] if has_words else []
        elif not text.lstrip().startswith(_INJECTED):
            reminders = r"(?s)\A\s*(<system-reminder>.*?</system-reminder>\s*)+|\s*<system-reminder>.*</system-reminder>\s*\Z"
            kept.append(re.sub(reminders, "", text) if "<system-reminder>" in text else text)
    return "\n".join(filter(None, kept))
