"""Pi. A thin extension, hooks/pi/cos.ts, forwards its events and adds the pages to the context.

The proof is the extension's Request event, which shows what stands in each request.
"""

from __future__ import annotations

import json
import os

from cos.events import (
    Edit,
    End,
    Event,
    Inquiry,
    OtherTool,
    Prompt,
    ProviderError,
    Pushed,
    Reply,
    Request,
    Result,
    Results,
    Shell,
    Spoke,
    Start,
    Stop,
    Usage,
)
from cos.hosts import log
from cos.hosts.base import Host, event_of, text_of
from cos.model import Audience

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from cos.events import What
    from cos.hosts.installing.base import Diagnosis, Installer
    from cos.hosts.transcripts.conversation import Reader
    from cos.model import AgentFile, Json
    from cos.project import Project

EXTENSION = os.path.join("extensions", "cos.ts")  # Below the user's or the project's folder.
EDIT_TOOLS = ("edit", "write")
# `codemode` runs a script, each of whose calls comes as an event of its own.
_HARMLESS_TOOLS = ("read", "grep", "find", "ls", "codemode")


class Pi(Host):
    name = "pi"
    title = "Pi"
    program = "pi"
    resuming = "--session "
    oldest_version = "0.87.0"
    channel = Pushed()
    batches = True
    self_compacts = True
    session_variable = "PI_SESSION_ID"
    shell_marks = ("PI_CODING_AGENT", session_variable)
    folder = ("PI_CODING_AGENT_DIR", "~/.pi/agent")
    transcripts = "sessions/*/*_{}*.jsonl"
    project_folder = ".pi"
    hook_settings = ("extensions", "settings.json", "trust.json")

    def read(self, payload: Json) -> Event | None:
        what = _what(payload)
        if what is None:
            return None
        figures = payload.get("usage", {})
        usage = Usage(
            tokens=int(figures.get("tokens") or 0),
            cached=int(figures.get("cached") or 0),
            window=int(figures.get("window") or 0),
        )
        attended = payload.get("mode") in ("tui", "rpc")
        return event_of(payload, what, "run").but(
            window=usage.window,
            usage=usage,
            attended=attended,
            lacks_a_shell=payload.get("has_shell") is False,
            can_compact=payload.get("can_compact") is not False,
            system_prompt=payload.get("system_prompt") or "",
        )

    def answer(self, name: str, event: Event | None, reply: Reply) -> str:
        return json.dumps({key: value for key, value in reply.fields().items() if value})

    def time_limit(self, shell: Shell) -> float:
        return log.number(shell.arguments, "timeout")

    def attended(self, event: Event) -> bool:
        return event.attended

    def usage(self, event: Event, offset: int) -> Usage:
        return event.usage

    def audience(self) -> Audience:
        kinds = ("agents-override", "agents-md", "claude-md")
        return Audience(self.name, kinds, follows_imports=False)

    def hook_files(self, root: str) -> list[str]:
        path = os.path.join(root, self.project_folder, EXTENSION)
        return [path] if os.path.exists(path) else []

    def first_texts(self, event: Event, root: str, start: str, files: list[AgentFile]) -> list[str]:
        if event.system_prompt:
            return [event.system_prompt]
        return super().first_texts(event, root, start, files)

    def loaded_texts(
        self, event: Event, offset: int, is_enough: Callable[[list[str]], bool]
    ) -> list[str] | None:
        return [event.system_prompt] if event.system_prompt else None

    def witnessed(self, event: Event, offset: int) -> list[str]:
        if isinstance(event.what, Request):
            return list(event.what.texts)
        return []

    def spent(self, transcript: str) -> int:
        tokens = 0
        for _, line in log.forward(transcript):
            if b'"usage"' in line:
                tokens += log.number(log.dig(log.row_of(line), "message", "usage"), "totalTokens")
        return tokens

    def said(self, line: bytes) -> str:
        if b'"assistant"' not in line:
            return ""
        message = log.row_of(line).get("message")
        if log.dig(message, "role") != "assistant":
            return ""
        return text_of(log.dig(message, "content"))

    def headless(self, arguments: Sequence[str], root: str) -> list[str]:
        command = [self.program, "-p"]
        # Pi trusts folders, and has never seen the copy. So it is given cos's extension by name.
        extension = os.path.join(root, self.project_folder, EXTENSION)
        if os.path.exists(extension):
            command += ["--extension", extension]
        return [*command, *arguments, "--mode", "json"]

    def headless_event(self, row: Json) -> Spoke | ProviderError | None:
        message = row.get("message")
        if row.get("type") != "message_end" or log.dig(message, "role") != "assistant":
            return None
        if log.dig(message, "stopReason") == "error":  # Pi exits with 0 all the same.
            return ProviderError(text_of(log.dig(message, "errorMessage")))
        return Spoke(text_of(log.dig(message, "content")))

    def transcript_reader(self) -> Reader:
        from cos.hosts.pi import transcript

        return transcript

    def installer(self, project: Project) -> Installer:
        from cos.hosts.pi.installer import PiInstaller

        return PiInstaller(self, project)

    def diagnosis(self, project: Project) -> Diagnosis:
        from cos.hosts.pi.diagnosis import PiDiagnosis

        return PiDiagnosis(self, project)


def _what(payload: Json) -> What | None:
    match payload["hook_event_name"]:
        case "PreToolUse":
            return _tool_call(payload["tool_name"], payload["tool_input"], payload.get("cwd", "."))
        case "Results":
            return Results(tuple(map(_result, payload["results"])))
        case "Request":
            return Request(tuple(payload["texts"]))
        case "SessionStart":
            return Start(payload["source"])
        case "UserPromptSubmit":
            return Prompt(payload["prompt"], human=payload["source"] != "extension")
        case "Inquiry":
            return Inquiry(payload["compact"])
        case "Stop":
            return Stop("", is_interrupted=payload.get("is_interrupted", False))
        case "SessionEnd":
            return End()
    return None


def _tool_call(tool: str, arguments: Json, cwd: str) -> What | None:
    """Even a tool that only reads is reported, since a full context stops all but one."""
    if tool == "self_compact":
        return None
    if tool == "bash":
        return Shell(arguments["command"], arguments)
    if tool in EDIT_TOOLS:
        return Edit(_meanings(arguments["path"], cwd), tool, arguments)
    if tool in _HARMLESS_TOOLS:
        return OtherTool()
    from cos.hosts import tools

    return tools.judge(tool, arguments)


def _meanings(path: str, cwd: str) -> tuple[str, ...]:
    """Older clients drop an @ at the start, and newer ones take it as a part of the name."""
    if path.startswith("@") and not os.path.lexists(os.path.join(cwd, path.partition("/")[0])):
        return path, path.removeprefix("@")
    return (_without_a_scheme(path),)


def _without_a_scheme(path: str) -> str:
    if not path.startswith("file://"):
        return path
    from urllib.parse import unquote, urlsplit

    return unquote(urlsplit(path).path)


def _result(call: Json) -> Result:
    file = _without_a_scheme(call.get("file", ""))
    result = Result(call["id"], call["command"], call["output"], file)
    return result.but(has_succeeded=call.get("has_succeeded"))


HOST = Pi()
