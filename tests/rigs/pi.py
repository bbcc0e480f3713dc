"""Pi against a scripted Chat Completions API."""

import json

from tests.rigs.base import Turn
from tests.rigs.chat import ChatRig, call

WINDOW = 400_000  # Tokens.


class Pi(ChatRig):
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
