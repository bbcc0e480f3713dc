"""Gemini CLI against a scripted Gemini API."""

import json

from tests.rigs.base import Rig, Turn
from tests.rigs.terminal import DOWN, ENTER, UP

SETTINGS = {
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "security": {"auth": {"selectedType": "gemini-api-key"}},
}
# With the model "auto", the client would ask which one to take.
MODEL = ("--model", "gemini-3-pro-preview")
GO_ON = "cos: your changes are not all made yet."  # No person has typed this.
NEW_TURN = {"hooks": [{"type": "command", "command": "cat ~/go-on 2>&- && rm ~/go-on || true"}]}


def call(name, /, **arguments):
    return Turn([{"functionCall": {"name": name, "args": arguments}}])


def texts_in(content):
    for part in content.get("parts", ()):
        if "functionResponse" in part:
            yield from map(str, part["functionResponse"]["response"].values())
        else:
            yield part.get("text", "")


class Gemini(Rig):
    host = "gemini"
    program = "gemini"
    ready = "Type your message"
    full = 900_000
    loop_options = (*MODEL, "--approval-mode", "yolo")

    def __init__(self, project):
        super().__init__(project)
        self.env |= {
            "GEMINI_API_KEY": "dummy",
            "GOOGLE_GEMINI_BASE_URL": self.url,
            "GEMINI_CLI_NO_RELAUNCH": "true",  # It would start twice, to raise its memory limit.
        }

    def kind(self, path, body, headers):
        if "contents" not in body or ":countTokens" in path:
            return None
        if body.get("tools", [{}])[0].get("functionDeclarations"):
            return "subagent" if '"complete_task"' in json.dumps(body["tools"]) else "main"
        system = "".join(texts_in(body.get("systemInstruction", {})))
        return "summary" if "<state_snapshot>" in system else "side"

    def answer(self, kind, body):
        turn = super().answer(kind, body)
        if kind == "summary":
            number = len(self.seen(kind))
            return self.say(f"<state_snapshot>Work is under way, part {number}.</state_snapshot>")
        if kind == "subagent" and all(isinstance(item, str) for item in turn.items):
            return call("complete_task", result={"response": " ".join(turn.items)})
        return self.say("{}") if kind == "side" else turn

    def text(self, body):
        told = [one for one in body["contents"] if one["role"] != "model"]
        contents = [body.get("systemInstruction", {}), *told]
        return "\n".join(text for content in contents for text in texts_in(content))

    def response(self, path, body, turn):
        parts = [{"text": item} if isinstance(item, str) else item for item in turn.items]
        candidate = {"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}
        usage = {"promptTokenCount": turn.tokens, "totalTokenCount": turn.tokens + 1}
        whole = json.dumps({"candidates": [candidate], "usageMetadata": usage})
        if ":streamGenerateContent" in path:
            return "text/event-stream", f"data: {whole}\n\n"
        return "application/json", whole

    def say(self, text):
        return Turn([text])

    def shell(self, *commands):
        return sum((call("run_shell_command", command=one) for one in commands), Turn([]))

    def read(self, name):
        return call("read_file", file_path=str(self.project / name))

    def write(self, name, text="x\n"):
        return call("write_file", file_path=str(self.project / name), content=text)

    def replace(self, name, old, new):
        path = str(self.project / name)
        return call("replace", file_path=path, old_string=old, new_string=new, instruction="Do.")

    def delegate(self):
        yield call("invoke_agent", agent_name="generalist", prompt="Do it.")

    def fill_the_context(self):
        """It compacts only what came before a prompt, so a hook of the rig's starts a new turn."""
        summaries = len(self.seen("summary"))
        self.write_at_home("go-on", json.dumps({"decision": "deny", "reason": GO_ON}))
        text = yield self.say("So far.").at(self.full)
        assert len(self.seen("summary")) > summaries
        return text

    def install(self, scope="user"):
        """A project's own hooks are read in no subfolder."""
        return super().install("--scope", scope)

    def ask_for_permission(self):
        self.loop_options = MODEL

    def prepare(self, cwd="."):
        path = self.project.home / ".gemini/settings.json"
        settings = json.loads(path.read_text()) if path.exists() else {}
        at_the_end = settings.setdefault("hooks", {}).setdefault("AfterAgent", [])
        if NEW_TURN not in at_the_end:
            at_the_end.append(NEW_TURN)
        self.write_at_home(".gemini/settings.json", json.dumps(settings | SETTINGS))
        trusted = {str(self.project.root): "TRUST_FOLDER"}
        self.write_at_home(".gemini/trustedFolders.json", json.dumps(trusted))

    def run(self, prompt="Do the work.", cwd=".", arguments=()):
        self.prepare()
        return self.execute(["gemini", *self.loop_options, *arguments], cwd, prompt)

    def resume(self, prompt):
        return self.run(prompt, arguments=["--resume", "latest"])

    def interactive(self):
        self.prepare()
        return ["gemini", *self.loop_options]

    def rewind(self, terminal):
        """To before the last prompt."""
        terminal.type("/rewind")
        terminal.press(UP, ENTER)
        terminal.wait("Confirm Rewind")
        terminal.press(DOWN, ENTER)
