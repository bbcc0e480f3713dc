"""Copilot CLI, in its offline mode, against a scripted Chat Completions API."""

import json

from tests.rigs.base import text_of
from tests.rigs.chat import ChatRig, call
from tests.rigs.terminal import ENTER


class Copilot(ChatRig):
    host = "copilot"
    program = "copilot"
    ready = "commands"
    full = 990_000
    loop_options = ("--allow-all-tools", "--allow-all-paths")

    def __init__(self, project):
        super().__init__(project)
        self.env |= {
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_MODEL": "scripted",
            "COPILOT_PROVIDER_BASE_URL": f"{self.url}/v1",
            "COPILOT_PROVIDER_API_KEY": "dummy",
            "COPILOT_PROVIDER_MAX_PROMPT_TOKENS": "1000000",
        }

    def kind(self, path, body, headers):
        if path != "/v1/chat/completions":
            return None
        if "detailed summary" in text_of(body["messages"][-1:]):
            return "summary"
        if not body.get("tools"):
            return "side"
        is_a_subagents = headers.get("x-interaction-type") == "conversation-subagent"
        return "subagent" if is_a_subagents else "main"

    def response(self, path, body, turn):
        if body.get("stream"):
            return super().response(path, body, turn)
        whole = json.loads(next(self.frames(body, turn)).removeprefix("data: "))
        (choice,) = whole["choices"]
        choice["message"] = choice.pop("delta") | {"role": "assistant"}
        return "application/json", json.dumps(whole)

    def read(self, name):
        return call("view", path=str(self.project / name))

    def write(self, name, text="x\n"):
        """The client's `create` makes no folder, and replaces no file."""
        path = self.project / name
        if path.exists():
            return self.replace(name, path.read_text(), text)
        path.parent.mkdir(parents=True, exist_ok=True)
        return call("create", path=str(path), file_text=text)

    def replace(self, name, old, new):
        return call("edit", path=str(self.project / name), old_str=old, new_str=new)

    def delegate(self, kind="general-purpose"):
        yield call("task", name="a", description="Help", agent_type=kind, prompt="Do.", mode="sync")

    def fill_the_context(self):
        """It compacts in the background, and the rules return with the next result after that."""
        summaries = len(self.seen("summary"))
        yield self.shell("true").at(self.full)
        for _ in range(20):
            if len(self.seen("summary")) > summaries:
                break
            yield self.shell("sleep 0.1")
        yield self.shell("sleep 0.5")
        return (yield self.shell("true"))

    def ask_for_permission(self):
        self.loop_options = ()

    def prepare(self, cwd="."):
        trusted = {"trustedFolders": [str(self.project.root)]}
        self.write_at_home(".copilot/config.json", json.dumps(trusted))

    def run(self, prompt="Do the work.", cwd=".", arguments=()):
        self.prepare()
        return self.execute(["copilot", *self.loop_options, *arguments], cwd, prompt)

    def resume(self, prompt):
        return self.run(prompt, arguments=["--continue"])

    def interactive(self):
        self.prepare()
        return ["copilot", *self.loop_options]

    def rewind(self, terminal):
        """To before the last prompt."""
        terminal.type("/rewind")
        terminal.press(ENTER)
        terminal.wait("Conversation only")
        terminal.press(ENTER)
