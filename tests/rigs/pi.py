"""Pi against a scripted Chat Completions API."""

import json
from uuid import uuid4

from tests.rigs.base import Rig, Turn, text_of


def call(name, **arguments):
    return Turn([{"name": name, "arguments": json.dumps(arguments)}])


class Pi(Rig):
    host, program, ready = "pi", "pi", "cycle 1"
    window, full = 400_000, 399_000

    def __init__(self, project):
        super().__init__(project)
        self.env |= {"PI_OFFLINE": "1"}

    def kind(self, path, body, headers):
        return "main" if body.get("tools") else "summary"

    def text(self, body):
        return "\n".join(
            text_of(m.get("content")) for m in body["messages"] if m["role"] in ("user", "tool")
        )

    def frames(self, body, turn):
        calls = [item for item in turn.items if not isinstance(item, str)]
        delta = {"content": "".join(item for item in turn.items if isinstance(item, str))}
        delta["tool_calls"] = [
            {"index": n, "id": f"call_{uuid4().hex[:12]}", "type": "function", "function": one}
            for n, one in enumerate(calls)
        ]
        choice = {"index": 0, "delta": delta, "finish_reason": "tool_calls" if calls else "stop"}
        usage = {
            "prompt_tokens": turn.tokens,
            "completion_tokens": 0,
            "prompt_tokens_details": {"cached_tokens": turn.tokens // 2},
        }
        yield f"data: {json.dumps({'id': uuid4().hex, 'choices': [choice], 'usage': usage})}\n\ndata: [DONE]\n\n"

    def say(self, text):
        return Turn([text])

    def shell(self, *commands):
        return sum((call("bash", command=command) for command in commands), Turn([]))

    def write(self, name):
        return call("write", path=str(self.project / name), content="x\n")

    def load_and_write(self, command, name):
        return self.shell(command) + self.write(name)

    def compact(self):
        text = yield call("self_compact", note="My note to self.")
        assert "My note to self." in text
        return text

    def install(self, *options):
        return super().install(*options or ("--scope", "user"))

    def sandbox(self):
        """Pi has none."""

    def prepare(self, cwd="."):
        provider = {"baseUrl": f"{self.url}/v1", "api": "openai-completions", "apiKey": "unused"}
        provider["models"] = [{"id": "scripted", "contextWindow": self.window}]
        settings = {"defaultProvider": "mock", "defaultModel": "scripted"}
        files = {"models.json": {"providers": {"mock": provider}}, "settings.json": settings}
        self.project.write(
            {f"../home/.pi/agent/{name}": json.dumps(value) for name, value in files.items()}
        )

    def run(self, prompt="Do the work.", cwd=".", arguments=()):
        self.prepare()
        return self.execute(["pi", *arguments, "-p"], cwd, prompt)

    def resume(self, prompt):
        return self.run(prompt, arguments=["--continue"])

    def interactive(self):
        self.prepare()
        return ["pi"]
