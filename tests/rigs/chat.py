"""What the clients share that speak to a scripted Chat Completions API."""

import json

from tests.rigs.base import Rig, Turn, new_id, text_of


def call(name, /, **arguments):
    return Turn([{"name": name, "arguments": json.dumps(arguments)}])


class ChatRig(Rig):
    def text(self, body):
        return text_of([one for one in body["messages"] if one["role"] != "assistant"])

    def frames(self, body, turn):
        words = ""
        calls = []
        for item in turn.items:
            if isinstance(item, str):
                words += item
            else:
                identity = {"index": len(calls), "id": new_id("call")}
                kind = "custom" if "input" in item else "function"
                calls.append(identity | {"type": kind, kind: item})
        choice = {
            "index": 0,
            "delta": {"content": words, "tool_calls": calls},
            "finish_reason": "tool_calls" if calls else "stop",
        }
        usage = {
            "prompt_tokens": turn.tokens,
            "completion_tokens": 0,
            "prompt_tokens_details": {"cached_tokens": turn.tokens // 2},
        }
        chunk = {"id": new_id("chat"), "choices": [choice], "usage": usage}
        yield f"data: {json.dumps(chunk)}\n\n"
        yield "data: [DONE]\n\n"

    def say(self, text):
        return Turn([text])

    def shell(self, *commands):
        return sum((call("bash", command=one, description="Run it") for one in commands), Turn([]))
