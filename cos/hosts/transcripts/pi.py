"""Pi's session file: a tree, of which the branch to the last row counts."""

from __future__ import annotations

from cos.hosts.base import text_of
from cos.hosts.log import dig
from cos.hosts.transcripts.conversation import Conversation, Json, Tree, blocks


def recognises(row: Json) -> bool:
    return row.get("type") == "session" and "id" in row and "cwd" in row


def read(path: str) -> Conversation:
    conversation, tree = Conversation(path), Tree()
    calls: dict[str, Json] = {}
    for row, size in conversation.rows():
        if recognises(row):
            conversation.session, conversation.cwd = str(row["id"]), str(row["cwd"])
        if "parentId" not in row:
            continue
        number = tree.add(row.get("id"), row["parentId"], row["parentId"] is None)
        role, content = dig(row, "message", "role"), dig(row, "message", "content")
        conversation.source_bytes += size
        if row.get("type") == "compaction":
            conversation.add("compaction", "", number)
        elif role in ("user", "assistant"):
            conversation.add("user" if role == "user" else "agent", text_of(content), number)
            for call in blocks(content, "toolCall"):
                calls[str(call.get("id"))] = call
        elif role == "toolResult":
            call = calls.pop(str(dig(row, "message", "toolCallId")), {})
            name, failed = call.get("name"), bool(dig(row, "message", "isError"))
            if name in ("write", "edit") and not failed:
                conversation.change(number, dig(call, "arguments", "path"))
            elif name == "bash" and (not failed or "Command exited with code" in text_of(content)):
                conversation.shell(number, dig(call, "arguments", "command"), failed=failed)
    conversation.keep(tree.chain())
    return conversation
