"""OpenCode. A thin plugin, hooks/opencode/cos.js, forwards its events and adds to each request.

The proof is the plugin's Request event, which shows what stands in a request as it goes out.
"""

from __future__ import annotations

import json
import os

from cos.events import (
    Asking,
    Edit,
    End,
    Event,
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
from cos.hosts.base import Host, event_of, patch_edit, text_of
from cos.model import Audience

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from cos.events import Read, What
    from cos.hosts.dialogs import Answered, Dialog
    from cos.hosts.installing.base import Diagnosis, Installer
    from cos.hosts.transcripts.conversation import Reader
    from cos.model import AgentFile, Json
    from cos.project import Project

PLUGIN = os.path.join("plugins", "cos.js")  # Below the user's or the project's folder.
EDIT_TOOLS = ("write", "edit", "multiedit")


class OpenCode(Host):
    name = "opencode"
    title = "OpenCode"
    program = "opencode"
    resuming = "--session "
    oldest_version = "1.19.5"
    channel = Pushed()
    batches = True
    # The plugin sets these two.
    session_variable = "COS_OPENCODE_SESSION"
    agent_variable = "COS_OPENCODE_AGENT"
    shell_marks = (session_variable, agent_variable, "OPENCODE_PID")
    folder = ("", "~/.config/opencode")
    transcripts = ""
    project_folder = ".opencode"
    hook_settings = ("plugins", "plugin", "opencode.json", "opencode.jsonc")
    loads_with_reads = True
    misses_paths = ", when it writes there without reading first"

    def user_folder(self) -> str:
        base = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
        return os.path.join(base, "opencode")

    def read(self, payload: Json) -> Event | None:
        what = _what(payload)
        if what is None:
            return None
        usage = Usage(**payload.get("usage", {}))
        event = event_of(payload, what, "turn")
        if isinstance(what, Shell):
            event = event.but(cwd=os.path.join(event.cwd, what.arguments.get("workdir") or ""))
        return event.but(
            transcript=os.path.join(database(), event.agent),
            window=usage.window,
            usage=usage,
            attended=bool(payload.get("attended")),
            system_prompt=payload.get("instructions") or "",
            payload=payload,
        )

    def note_a_dialog(self, event: Event) -> None:
        from cos.hosts import dialogs, notes

        if shown := event.payload.get("shown"):
            dialogs.note(self.name, event, dialogs.Dialog(**shown))
        else:
            notes.note_an_answer(self.name, event.agent)

    def answer(self, name: str, event: Event | None, reply: Reply) -> str:
        return json.dumps({key: value for key, value in reply.fields().items() if value})

    def time_limit(self, shell: Shell) -> float:
        return log.number(shell.arguments, "timeout") / 1000

    def attended(self, event: Event) -> bool:
        return event.attended

    def dialog(self, agent: str, transcript: str) -> Dialog | Answered | None:
        from cos.hosts import dialogs

        noted = dialogs.last_noted(self.name, agent)
        return noted.dialog if isinstance(noted, dialogs.Noted) else noted

    def usage(self, event: Event, offset: int) -> Usage:
        return event.usage

    def audience(self) -> Audience:
        return Audience(self.name, ("agents-md", "claude-md"), follows_imports=False)

    def hook_files(self, root: str) -> list[str]:
        path = os.path.join(root, self.project_folder, PLUGIN)
        return [path] if os.path.exists(path) else []

    def files_with_a_read(
        self, root: str, start: str, read: Read, files: list[AgentFile]
    ) -> list[AgentFile]:
        own = [file for file in files if file.kind in self.audience().main_files]
        new = [file for file in own if file.is_new_for(read.path, start) and not read.command]
        return [file.but(origins=file.origins[:1]) for file in new]

    def loaded_texts(
        self, event: Event, offset: int, is_enough: Callable[[list[str]], bool]
    ) -> list[str] | None:
        return [event.system_prompt] if event.system_prompt else None

    def witnessed(self, event: Event, offset: int) -> list[str]:
        return list(event.what.texts) if isinstance(event.what, Request) else []

    def has_a_transcript(self, transcript: str) -> bool:
        return os.path.isfile(os.path.dirname(transcript))

    def find_transcripts(self, start: str) -> list[str]:
        from cos.hosts.opencode import sessions

        return [os.path.join(database(), one) for one in sessions.starting_with(database(), start)]

    def spent(self, transcript: str) -> int:
        from cos.hosts.opencode import sessions

        return sessions.tokens(*os.path.split(transcript))

    def said(self, line: bytes) -> str:
        return ""  # It has no log of lines. The end of a turn brings all that was said in it.

    def headless(self, arguments: Sequence[str], root: str) -> list[str]:
        return [self.program, "run", "--format", "json", *arguments]

    def headless_event(self, row: Json) -> Spoke | ProviderError | None:
        match row.get("type"):
            case "text":
                return Spoke(text_of(log.dig(row, "part", "text")))
            case "tool_use" | "step_finish":
                return Spoke("")
            case "error":
                return ProviderError(text_of(log.dig(row, "error", "data", "message")))
        return None

    def transcript_reader(self) -> Reader:
        from cos.hosts.opencode import transcript

        return transcript

    def keeps(self, transcript: str) -> bool:
        return os.path.dirname(transcript) == database()

    def installer(self, project: Project) -> Installer:
        from cos.hosts.opencode.installer import OpenCodeInstaller

        return OpenCodeInstaller(self, project)

    def diagnosis(self, project: Project) -> Diagnosis:
        from cos.hosts.opencode.diagnosis import OpenCodeDiagnosis

        return OpenCodeDiagnosis(self, project)


def database() -> str:
    """It holds all sessions. cos calls one's transcript DATABASE/SESSION."""
    base = os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share")
    return os.path.join(base, "opencode", os.environ.get("OPENCODE_DB") or "opencode.db")


def _what(payload: Json) -> What | None:
    match payload["hook_event_name"]:
        case "PreToolUse":
            return _tool_call(payload["tool_name"], payload["tool_input"])
        case "Results":
            return Results(tuple(Result(**result) for result in payload["results"]))
        case "Request":
            return Request(tuple(payload["texts"]))
        case "Dialog":
            return Asking()
        case "SessionStart":
            return Start(payload["source"])
        case "UserPromptSubmit":
            return Prompt(payload["prompt"], human=payload["is_human"])
        case "Stop":
            return Stop(payload["message"], is_interrupted=payload["is_interrupted"])
        case "SessionEnd":
            return End()
    return None


def _tool_call(tool: str, arguments: Json) -> What | None:
    if tool == "bash":
        return Shell(arguments["command"], arguments)
    if tool in EDIT_TOOLS:
        return Edit((arguments["filePath"],), tool, arguments)
    if tool == "apply_patch":
        return patch_edit(arguments["patchText"])
    from cos.hosts import tools

    what = tools.judge(tool, arguments)
    return None if isinstance(what, OtherTool) else what


HOST = OpenCode()
