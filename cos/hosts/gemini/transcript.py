"""Gemini CLI's session file. It is a log of changes, in which a message can stand many times."""

from __future__ import annotations

import glob
import os
import re

from cos.hosts.base import is_a_sending_back, text_of
from cos.hosts.gemini import EDIT_TOOLS, SHELL, paths, without_attachments
from cos.hosts.log import dig
from cos.hosts.transcripts.conversation import Conversation, Json

_OF_THE_CLIENT = r"(?s)<(session_context|hook_context)>.*?</\1>"
_FOLDER = r"\*\*Workspace Directories:\*\*\s+- (.+)"


def recognises(row: Json) -> bool:
    return "projectHash" in row and "sessionId" in row


def read(path: str) -> Conversation:
    conversation = Conversation(path)
    _Log(conversation, path).read()
    folder = os.path.join(os.path.dirname(path), conversation.session)
    for child in sorted(glob.glob(os.path.join(glob.escape(folder), "*.jsonl"))):
        of_the_child = Conversation(child)
        of_the_child.cwd = conversation.cwd
        _Log(of_the_child, child).read()
        conversation.changes += of_the_child.changes
    return conversation


class _Log:
    def __init__(self, conversation: Conversation, path: str) -> None:
        self._conversation = conversation
        self._numbers: dict[str, int] = {}  # Of the messages, by their ids.
        self._spoken: set[int] = set()
        self._ended: set[str] = set()  # Calls.
        self._kept: set[int] = set()
        # A compaction writes the messages that stay once more, all at the same moment.
        self._copied_at: object = None

    def read(self) -> None:
        for row, size in self._conversation.rows(b'{"$set"', b'{"$patch"'):
            if recognises(row):
                self._conversation.session = str(row["sessionId"])
            elif "$rewindTo" in row:
                first = self._numbers.get(row["$rewindTo"], len(self._numbers))
                self._kept = {number for number in self._kept if number < first}
            elif row.get("type") in ("user", "gemini") and "id" in row:
                self._message(row, size)
        self._conversation.keep(self._kept)

    def _message(self, row: Json, size: int) -> None:
        conversation = self._conversation
        if row["id"] not in self._numbers:
            self._kept.add(len(self._numbers))
            self._numbers[row["id"]] = len(self._numbers)
            conversation.source_bytes += size
        number = self._numbers[row["id"]]
        text = text_of(row.get("content"))
        if row["type"] == "user" and text.startswith("<state_snapshot>"):
            conversation.add("compaction", "", number)
            self._copied_at = row.get("timestamp")
            self._spoken.add(number)
        if self._is_a_copy(row):
            return
        if row["type"] == "user":
            if not conversation.cwd and (folder := re.search(_FOLDER, text)):
                conversation.cwd = folder[1].strip()
            text = without_attachments(re.sub(_OF_THE_CLIENT, "", text))
        if text and number not in self._spoken and not is_a_sending_back(text):
            self._spoken.add(number)
            conversation.add("user" if row["type"] == "user" else "agent", text, number)
        for call in row.get("toolCalls") or ():
            self._call(number, call)

    def _is_a_copy(self, row: Json) -> bool:
        """The model's own messages are strings, and a typed prompt is never so quick."""
        if row["type"] == "gemini":
            return isinstance(row.get("content"), list)
        return _second(row.get("timestamp")) == _second(self._copied_at)

    def _call(self, number: int, call: Json) -> None:
        if call.get("status") != "success" or call.get("id") in self._ended:
            return
        self._ended.add(str(call.get("id")))
        if call.get("name") in EDIT_TOOLS:
            arguments = call.get("args")
            if isinstance(arguments, dict) and isinstance(arguments.get("file_path"), str):
                self._conversation.change(number, paths.meant(arguments, self._conversation.cwd)[0])
        elif call.get("name") == SHELL:
            cwd = os.path.join(self._conversation.cwd, str(dig(call, "args", "dir_path") or ""))
            failed = "Exit Code: " in str(call.get("result"))
            command = dig(call, "args", "command")
            self._conversation.shell(number, command, os.path.normpath(cwd), failed)


def _second(timestamp: object) -> str:
    return str(timestamp)[: len("2027-01-31T12:00:00")]
