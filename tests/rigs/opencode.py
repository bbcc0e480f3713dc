"""OpenCode against a scripted Chat Completions API."""

import json

from tests.rigs.base import text_of
from tests.rigs.chat import ChatRig, call

WINDOW = 1_000_000  # Tokens.


class OpenCode(ChatRig):
    host = "opencode"
    program = "opencode"
    ready = "Ask anything"
    full = WINDOW - 1_000
    model = "scripted"
    loop_options = ("--auto",)

    def __init__(self, project):
        super().__init__(project)
        for name in ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS"):
            self.env[f"OPENCODE_DISABLE_{name}"] = "1"
        self.env["npm_config_offline"] = "true"  # Or it would download its package for plugins.
        self.settings = {}

    def kind(self, path, body, headers):
        if body.get("tools"):
            return "subagent" if "x-parent-session-id" in headers else "main"
        return "side" if "title generator" in text_of(body["messages"][:1]) else "summary"

    def read(self, name):
        return call("read", filePath=str(self.project / name))

    def write(self, name, text="x\n"):
        return call("write", filePath=str(self.project / name), content=text)

    def replace(self, name, old, new):
        return call("edit", filePath=str(self.project / name), oldString=old, newString=new)

    def delegate(self):
        yield call("task", description="Help", subagent_type="general", prompt="Do it.")

    def ask_for_permission(self):
        self.settings["permission"] = {"bash": "ask"}

    def prepare(self, cwd="."):
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{self.url}/v1", "apiKey": "dummy"},
            "models": {self.model: {"limit": {"context": WINDOW, "output": 8_000}}},
        }
        settings = {
            "provider": {"mock": provider},
            "enabled_providers": ["mock"],
            "model": f"mock/{self.model}",
            "share": "disabled",
        }
        self.env["OPENCODE_CONFIG_CONTENT"] = json.dumps(settings | self.settings)

    def run(self, prompt="Do the work.", cwd=".", arguments=()):
        self.prepare()
        return self.execute(["opencode", "run", "--auto", *arguments], cwd, prompt)

    def resume(self, prompt):
        return self.run(prompt, arguments=["--continue"])

    def interactive(self):
        self.prepare()
        return ["opencode"]

    def rewind(self, terminal):
        """To before the last prompt."""
        terminal.type("/undo")
