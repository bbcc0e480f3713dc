"""Pi's session file: a tree, of which the branch to the last row counts."""

from __future__ import annotations

from cos.hosts.base import text_of
from cos.hosts.log import dig
from cos.hosts.pi import EDIT_TOOLS
from cos.hosts.transcripts.conversation import Conversation, Json, Tree, blocks


def recognises(row: Json) -> bool:
    return row.get("type") == "session" and "id" in row and "cwd" in row


def read(path: str) -> Conversation:
    conversation = Conversation(path)
    tree = Tree()
    calls: dict[str, Json] = {}  # Those that wait for their result.
    for row, size in conversation.rows():
        if recognises(row):
            conversation.session = str(row["id"])
            conversation.cwd = str(row["cwd"])
        if "parentId" not in row:
            continue
        number = tree.add(row.get("id"), row["parentId"], is_root=row["parentId"] is None)
        conversation.source_bytes += size
        message = row.get("message")
        role = dig(message, "role")
        content = dig(message, "content")
        if row.get("type") == "compaction":
            conversation.add("compaction", "", number)
        elif role == "user":
            conversation.add("user", text_of(content), number)
        elif role == "assistant":
            conversation.add("agent", text_of(content), number)
            for call in blocks(content, "toolCall"):
                calls[str(call.get("id"))] = call
        elif role == "toolResult":
            call = calls.pop(str(dig(message, "toolCallId")), {})
            _read_result(conversation, number, call, message)
    conversation.keep(tree.chain())
    return conversation


def _read_result(conversation: Conversation, number: int, call: Json, result: object) -> None:
    failed = bool(dig(result, "isError"))
    if call.get("name") in EDIT_TOOLS and not failed:
        conversation.change(number, dig(call, "arguments", "path"))
    elif call.get("name") == "bash":
        # Any other error means that the command was blocked, and never ran.
        has_run = not failed or "Command exited with code" in text_of(dig(result, "content"))
        if has_run:
            conversation.shell(number, dig(call, "arguments", "command"), failed=failed)
