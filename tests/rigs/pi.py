"""Pi against a scripted Chat Completions API."""

import json

from tests.rigs.base import Rig, Turn, new_id, text_of

WINDOW = 400_000  # Tokens.


def call(name, **arguments):
    return Turn([{"name": name, "arguments": json.dumps(arguments)}])


class Pi(Rig):
    host = "pi"
    program = "pi"
    ready = "cycle 1"
    full = WINDOW - 1_000
    without_a_shell = ("--tools", "read,edit,write")

    def __init__(self, project):
        super().__init__(project)
        self.env["PI_OFFLINE"] = "1"

    def kind(self, path, body, headers):
        return "main" if body.get("tools") else "summary"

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
                calls.append(identity | {"type": "function", "function": item})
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
        turn = Turn([])
        for command in commands:
            turn += call("bash", command=command)
        return turn

    def read(self, name):
        return call("read", path=name)

    def write(self, name, text="x\n"):
        return call("write", path=str(self.project / name), content=text)

    def replace(self, name, old, new):
        return call("edit", path=name, edits=[{"oldText": old, "newText": new}])

    def compact(self):
        text = yield call("self_compact", note="My note to self.")
        assert "My note to self." in text
        return text

    def install(self, scope="user"):
        """In the user's scope, the extension needs no trust."""
        return super().install("--scope", scope)

    def prepare(self, cwd="."):
        provider = {
            "baseUrl": f"{self.url}/v1",
            "api": "openai-completions",
            "apiKey": "unused",
            "models": [{"id": "scripted", "contextWindow": WINDOW}],
        }
        self.write_at_home(".pi/agent/models.json", json.dumps({"providers": {"mock": provider}}))
        settings = {"defaultProvider": "mock", "defaultModel": "scripted"}
        self.write_at_home(".pi/agent/settings.json", json.dumps(settings))

    def run(self, prompt="Do the work.", cwd=".", arguments=()):
        self.prepare()
        return self.execute(["pi", *arguments, "-p"], cwd, prompt)

    def resume(self, prompt):
        return self.run(prompt, arguments=["--continue"])

    def interactive(self):
        self.prepare()
        return ["pi"]
