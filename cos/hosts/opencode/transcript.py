"""A session in OpenCode's database, as a conversation."""

from __future__ import annotations

import os

from cos.hosts.base import text_of
from cos.hosts.log import dig
from cos.hosts.opencode import EDIT_TOOLS, sessions
from cos.hosts.transcripts.conversation import Conversation, Json, Kind
from cos.shell import patch


def recognises(row: Json) -> bool:
    return False  # It writes no log of lines.


def read(path: str) -> Conversation:
    database, session = os.path.split(path)
    conversation = Conversation(path)
    conversation.cwd = sessions.folder_of(database, session)
    for is_own, message, part, size in sessions.parts(database, session):
        if part.get("type") == "tool":
            _read_call(conversation, part)
        if not is_own:
            continue  # A subagent's changes count, but not its words.
        conversation.source_bytes += size
        if message.get("summary") is True:
            if part.get("type") == "step-finish":
                conversation.add("compaction", "", 0)
        elif part.get("type") == "text" and not part.get("synthetic"):
            kind: Kind = "user" if message.get("role") == "user" else "agent"
            conversation.add(kind, text_of(part.get("text")), 0)
    return conversation


def _read_call(conversation: Conversation, part: Json) -> None:
    if dig(part, "state", "status") != "completed":
        return
    arguments = dig(part, "state", "input")
    if part.get("tool") in EDIT_TOOLS:
        conversation.change(0, dig(arguments, "filePath"))
    elif part.get("tool") == "apply_patch":
        for path in patch.paths(text_of(dig(arguments, "patchText"))):
            conversation.change(0, path)
    elif part.get("tool") == "bash":
        cwd = os.path.normpath(os.path.join(conversation.cwd, text_of(dig(arguments, "workdir"))))
        failed = dig(part, "state", "metadata", "exit") != 0
        conversation.shell(0, dig(arguments, "command"), cwd, failed)
