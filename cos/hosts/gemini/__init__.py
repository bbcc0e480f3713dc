"""Gemini CLI. It alters or drops most of what a hook adds, so standing.py adds it to each request.

Nothing marks a subagent's events. All the agents of a session share one gate and the same rules.
"""

from __future__ import annotations

import json
import os
from zlib import crc32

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
    Step,
    Stop,
    Usage,
)
from cos.hosts import client_process, log, notes
from cos.hosts.base import Host, event_of, is_a_sending_back, text_of
from cos.hosts.gemini import paths
from cos.hosts.gemini.standing import Standing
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

EDIT_TOOLS = ("write_file", "replace")
SHELL = "run_shell_command"
_DELEGATION = "invoke_agent"
_FOUND_FILES = "--- Newly Discovered Project Context ---"
_ATTACHED_FILES = "--- Content from referenced files ---"
_QUEUED = "queued"  # In place of an id, which no turn has.
_WINDOW = 524_288  # Tokens. The client compacts at half of its models' windows.
# The client ends a command's result with such a line unless it ended with status 0.
_NO_SUCCESS = ("Exit Code: ", "Signal: ", "Error: ")


class Gemini(Host):
    name = "gemini"
    title = "Gemini CLI"
    program = "gemini"
    resuming = "--resume "
    oldest_version = "0.72.0"
    channel = Pushed()
    batches = False
    session_variable = ""
    shell_marks = ("GEMINI_CLI",)
    folder = ("", "~/.gemini")
    transcripts = "tmp/*/chats/session-????-??-??T??-??-{:.8}*.jsonl"
    project_folder = ".gemini"
    hook_settings = ("settings.json", "trustedFolders.json")
    loads_with_reads = True
    misses_paths = ", when it writes there without reading first"

    def user_folder(self) -> str:
        return os.path.join(os.environ.get("GEMINI_CLI_HOME") or os.path.expanduser("~"), ".gemini")

    def session_of_the_shell(self) -> str:
        if not os.environ.get("GEMINI_CLI"):
            return ""
        return client_process.session_above(self.name)

    def runs_in_the_background(self, shell: Shell) -> bool:
        return bool(shell.arguments.get("is_background"))

    def has_borrowed(self, payload: Json) -> bool:
        """`gemini hooks migrate` copies Claude Code's hooks."""
        return os.environ.get("GEMINI_SESSION_ID", "") == payload.get("session_id")

    def read(self, payload: Json) -> Event | None:
        what = _what(payload)
        if what is None:
            return None
        event = event_of(payload, what, "").but(window=_WINDOW, payload=payload)
        if isinstance(what, Shell):
            event = event.but(cwd=os.path.join(event.cwd, what.arguments.get("dir_path") or ""))
        if (
            isinstance(what, Start)
            and what.source == "resume"
            and not Standing(event.session).exists
        ):
            event = event.but(what=Start("rewind"))
        if isinstance(what, Prompt) and Standing(event.session).has_just_stopped():
            event = event.but(turn=_QUEUED)
        return event.but(call=_call(payload), heard=not isinstance(what, Asking | Stop | End))

    def preceding(self, event: Event) -> list[Event]:
        if event.name != "BeforeModel":
            return []
        standing = Standing(event.session)
        loss = standing.notice_a_loss(_messages(event))
        if _has_stubs(event):
            standing.keep_files()
        return [event.but(what=Start(loss))] if loss else []

    def note_a_dialog(self, event: Event) -> None:
        from cos.hosts.gemini import dialogs

        dialogs.note(event)

    def concerns_the_gate(self, event: Event) -> bool:
        return not isinstance(event.what, Request) and event.payload.get("tool_name") != _DELEGATION

    def answer(self, name: str, event: Event | None, reply: Reply) -> str:
        whole: Json = {}
        if reply.notice:
            whole["systemMessage"] = reply.notice
        specific: Json = {"additionalContext": reply.context} if reply.context else {}
        denial = reply.denial
        if event:
            standing = Standing(event.session)
            self._note(event, standing, reply)
            told = standing.take_in(event, reply.context)
            specific = {"additionalContext": told} if told and not denial else {}
            if told and denial:
                denial = f"{denial}\n\n{told}"
            if name == "BeforeModel" and (first := standing.first_message(_messages(event))):
                specific = {"llm_request": {"messages": [first]}}
        if denial:
            whole |= {"decision": "deny", "reason": denial}
        if specific:
            whole["hookSpecificOutput"] = {"hookEventName": name, **specific}
        # This escapes all that is not ASCII, as it must: the client can break raw UTF-8.
        return json.dumps(whole) if whole else ""

    def _note(self, event: Event, standing: Standing, reply: Reply) -> None:
        # The transcript shows neither a subagent's calls, nor one that ends before its step does.
        if event.name in ("AfterTool", "BeforeModel"):
            notes.note_an_answer(self.name, event.session)
        is_new = not standing.exists
        if reply.context and is_new:
            standing.begin()
        if not standing.exists:
            return
        if is_new or event.name == "SessionStart":
            client_process.note_session(self.name, event.session)
        if event.name == "AfterAgent":
            standing.note_a_stop()
        elif event.name == "BeforeToolSelection":
            standing.note_request(_messages(event))
        elif event.payload.get("tool_name") == _DELEGATION:
            standing.note_subagents(1 if event.name == "BeforeTool" else -1)
        elif isinstance(event.what, Results):
            _, is_there, files = event.what.results[0].output.partition(_FOUND_FILES)
            if is_there:
                standing.note_files(files)

    def is_behind(self, event: Event) -> bool:
        return Standing(event.session).is_behind()

    def attended(self, event: Event) -> bool:
        return client_process.is_attended(self.name, event)

    def dialog(self, agent: str, transcript: str) -> Dialog | Answered | None:
        from cos.hosts.gemini import dialogs

        return dialogs.last_of(agent, transcript)

    def was_scheduled(self, event: Event, turn: str) -> bool:
        """The client holds what is typed during a turn, and sends it the moment that one ends."""
        return turn == _QUEUED

    def joined_turn(self, event: Event, turn: str) -> bool:
        return False

    def usage(self, event: Event, offset: int) -> Usage:
        for at, line in log.backward(event.transcript, most=log.TAIL):
            if at < offset:
                break
            tokens = b'"tokens"' in line and log.row_of(line).get("tokens")
            if tokens:
                return Usage(log.number(tokens, "total"), log.number(tokens, "cached"), _WINDOW)
        return Usage()

    def step_at(self, event: Event, offset: int) -> Step:
        for _, line in log.backward(event.transcript, offset, most=log.TAIL):
            row = log.row_of(line) if b'"toolCalls"' in line else {}
            if row.get("type") == "gemini":
                commands = [log.dig(call, "args", "command") or "" for call in row["toolCalls"]]
                return Step(row["id"], tuple(map(str, commands)))
        return Step()

    def audience(self) -> Audience:
        return Audience(self.name, ("gemini-md",))

    def first_texts(self, event: Event, root: str, start: str, files: list[AgentFile]) -> list[str]:
        return self.texts_of(root, [file for file in files if file.kind == "gemini-md"])

    def files_with_a_read(
        self, root: str, start: str, read: Read, files: list[AgentFile]
    ) -> list[AgentFile]:
        if read.command:
            return []
        return [
            one for one in files if one.kind == "gemini-md" and one.is_new_for(read.path, start)
        ]

    def loaded_texts(
        self, event: Event, offset: int, is_enough: Callable[[list[str]], bool]
    ) -> list[str] | None:
        return Standing(event.session).hosts_texts()

    def proves(self, event: Event) -> bool:
        is_early = isinstance(event.what, Start | Prompt)  # No request need have gone out yet.
        standing = Standing(event.session)
        return is_early or not standing.exists or standing.sees_requests()

    def witnessed(self, event: Event, offset: int) -> list[str]:
        return Standing(event.session).witnessed()

    def spent(self, transcript: str) -> int:
        # A message is written again each time that one of its calls moves on.
        by_message = {}
        for _, line in log.forward(transcript):
            if b'"tokens"' in line:
                row = log.row_of(line)
                by_message[row.get("id")] = log.number(row.get("tokens"), "total")
        return sum(by_message.values())

    def said(self, line: bytes) -> str:
        row = log.row_of(line) if b'"gemini"' in line else {}
        return text_of(row.get("content")) if row.get("type") == "gemini" else ""

    def headless(self, arguments: Sequence[str], root: str) -> list[str]:
        from cos.hosts.gemini.diagnosis import is_trusted

        command = [self.program, *arguments, "--output-format", "stream-json"]
        if is_trusted(self, root):
            # It has never seen the copy, and no option says this.
            return ["env", "GEMINI_CLI_TRUST_WORKSPACE=true", *command]
        return command

    def headless_event(self, row: Json) -> Spoke | ProviderError | None:
        match row:
            case {"type": "message", "role": "assistant", "content": str(text)}:
                return Spoke(text, is_a_piece=True)
            case {"type": "tool_use"}:
                return Spoke("")
            case {"type": "result", "status": "error"}:
                return ProviderError(text_of(log.dig(row, "error", "message")))
        return None

    def transcript_reader(self) -> Reader:
        from cos.hosts.gemini import transcript

        return transcript

    def installer(self, project: Project) -> Installer:
        from cos.hosts.gemini.installer import GeminiInstaller

        return GeminiInstaller(self, project)

    def diagnosis(self, project: Project) -> Diagnosis:
        from cos.hosts.gemini.diagnosis import GeminiDiagnosis

        return GeminiDiagnosis(self, project)


def _what(payload: Json) -> What | None:
    match payload["hook_event_name"]:
        case "BeforeModel" | "BeforeToolSelection":
            return Request(())
        case "BeforeTool":
            return _tool_call(payload["tool_name"], payload["tool_input"], _cwd(payload))
        case "Notification" if payload["notification_type"] == "ToolPermission":
            return Asking()
        case "AfterTool":
            return Results((_result(payload),))
        case "SessionStart":
            return Start(payload.get("source", "startup"))
        case "BeforeAgent":
            typed = without_attachments(payload["prompt"])
            return Prompt(typed, human=not is_a_sending_back(typed))
        case "AfterAgent":
            return Stop(payload.get("prompt_response") or "")
        case "SessionEnd":
            return End()
    return None


def _has_stubs(event: Event) -> bool:
    """Before the client replaces an old result by a stub, it saves the result in this folder."""
    of_the_project = os.path.dirname(os.path.dirname(event.transcript))
    return os.path.isdir(os.path.join(of_the_project, "tool-outputs", f"session-{event.session}"))


def _cwd(payload: Json) -> str:
    return payload.get("cwd") or "."


def without_attachments(prompt: str) -> str:
    """The client appends the files that the user has named with `@`."""
    return prompt.partition(_ATTACHED_FILES)[0].strip()


def _tool_call(tool: str, arguments: Json, cwd: str) -> What | None:
    if tool == SHELL:
        return Shell(arguments["command"], arguments)
    if tool in EDIT_TOOLS:
        return Edit(paths.meant(arguments, cwd), tool, arguments)
    if tool == _DELEGATION:
        return OtherTool()
    if not tool.startswith("mcp_"):
        return None
    from cos.hosts import tools

    # The tool's name also holds the server's.
    what = tools.judge(tool.split("_", 2)[-1], arguments)
    return None if isinstance(what, OtherTool) else what


def _call(payload: Json) -> str:
    """No payload has a call's id. Its arguments are the same before and after it."""
    if "tool_name" not in payload:
        return ""
    return f"{crc32(json.dumps([payload['tool_name'], payload['tool_input']]).encode()):08x}"


def _result(payload: Json) -> Result:
    arguments = payload["tool_input"]
    response = payload["tool_response"]
    result = Result(_call(payload), "", text_of(response.get("llmContent")))
    if payload["tool_name"] == "read_file":
        return result.but(file=paths.meant(arguments, _cwd(payload))[0])
    if payload["tool_name"] != SHELL:
        return result
    lines = result.output.split("\n")
    has_ended = any(line.startswith("Process Group PGID: ") for line in lines[-2:])
    has_failed = response.get("error") or any(line.startswith(_NO_SUCCESS) for line in lines[-4:-2])
    has_succeeded = has_ended and not (has_failed or arguments.get("is_background"))
    output = result.output.removeprefix("<untrusted_context>\n").removeprefix("Output: ")
    return result.but(command=arguments["command"], output=output, has_succeeded=has_succeeded)


def _messages(event: Event) -> list[Json]:
    messages: list[Json] = event.payload["llm_request"]["messages"]
    return messages


HOST = Gemini()
