"""GitHub Copilot CLI. The hook delivers, and sent.py reads in the session's log what arrived."""

from __future__ import annotations

import fcntl
import json
import os
from zlib import crc32

from cos.events import (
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
from cos.hosts import client_process, log
from cos.hosts.base import Host, is_a_sending_back, is_relayed, patch_edit, text_of
from cos.hosts.copilot import rows
from cos.hosts.copilot.sent import Sent
from cos.model import Audience

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from cos.events import Read, What
    from cos.hosts.dialogs import Dialog
    from cos.hosts.installing.base import Diagnosis, Installer
    from cos.hosts.transcripts.conversation import Reader
    from cos.model import AgentFile, Json
    from cos.project import Project

EDIT_TOOLS = ("create", "edit")
_HARMLESS_TOOLS = (
    *("view", "grep", "glob", "rg", "web_fetch", "skill", "sql", "session_store_sql", "ask_user"),
    *("task", "read_agent", "write_agent", "list_agents", "read_bash", "list_bash", "stop_bash"),
)
_HEARD = ("sessionStart", "subagentStart", "userPromptSubmitted", "preToolUse", "postToolUse")
_KINDS = ("agents-md", "claude-md", "dot-claude-md", "gemini-md", "claude-rules", "copilot")
# The client has no id for a turn, and its log tells whether one is running.
_TURN = "running"


class Copilot(Host):
    name = "copilot"
    title = "Copilot CLI"
    program = "copilot"
    resuming = "--resume="
    oldest_version = "1.0.102"
    channel = Pushed()
    batches = False
    session_variable = "COPILOT_AGENT_SESSION_ID"
    shell_marks = (session_variable,)
    folder = ("COPILOT_HOME", "~/.copilot")
    transcripts = "session-state/{}*/events.jsonl"
    project_folder = ".github/hooks"
    hook_settings = ("cos.json", "hooks", "config.json", "settings.json", "../copilot")
    loads_with_reads = True
    misses_paths = ", when it writes there without reading first"

    def _log_of(self, session: str) -> str:
        return os.path.join(self.user_folder(), "session-state", session, "events.jsonl")

    def page_size(self) -> int:
        """It replaces a result of over 20,480 bytes by a preview."""
        return 19_000

    def session_of_the_shell(self) -> str:
        session = super().session_of_the_shell()
        if not session or os.path.exists(self._log_of(session)):
            return session
        # In a subagent's shell, the variable holds an id that no event has.
        return client_process.session_above(self.name) or session

    def runs_in_the_background(self, shell: Shell) -> bool:
        return shell.arguments.get("mode") == "async"

    def was_interrupted(self, agent: str, transcript: str) -> bool:
        for _, line in log.backward(transcript, most=log.TAIL):
            if rows.is_of(line, "abort", "user.message"):
                return rows.is_of(line, "abort")
        return False

    def has_borrowed(self, payload: Json) -> bool:
        """It runs the hooks in a project's `.claude/`. Its commands have this variable too."""
        return os.environ.get("COPILOT_CLI") == "1" and "timestamp" in payload

    def read(self, payload: Json) -> Event | None:
        # VS Code's own harness runs these hooks too, with payloads of another shape.
        what = _what(payload) if "sessionId" in payload else None
        if what is None:
            return None
        session = payload.get("parentAgentId") or payload["sessionId"]
        session = Sent(session).top_session()
        name = payload["hook_event_name"]
        if name in ("sessionStart", "userPromptSubmitted"):
            _wait_for_our_turn(os.path.dirname(self._log_of(session)))
        if what == Start("startup") and Sent(session).exists:
            return None  # The first prompt's hook was quicker, and has done the start's work.
        return Event(
            name=name,
            session=session,
            agent=payload.get("agentId") or session,
            cwd=payload["cwd"],
            transcript=self._log_of(session),
            turn=_TURN,
            call=_call(payload),
            window=0,
            what=_as_it_is_held(what, session),
            heard=name in _HEARD,
            payload=payload,
        )

    def preceding(self, event: Event) -> list[Event]:
        if not event.heard or isinstance(event.what, Start):
            return []
        sent = Sent(event.session)
        if isinstance(event.what, Prompt) and not (sent.exists or rows.has_a_prompt(event)):
            # The start's hook is yet to come, or it had nothing to say, and says the same again.
            return [event.but(what=Start("startup"))]
        loss = sent.notice_a_loss(event)
        return [event.but(what=Start(loss))] if loss else []

    def concerns_the_gate(self, event: Event) -> bool:
        return event.name != "preCompact"

    def answer(self, name: str, event: Event | None, reply: Reply) -> str:
        context = reply.context
        if event:
            context = self._noted(event, context)
        whole: Json = {}
        if context and name == "postToolUse" and event and isinstance(event.what, Results):
            # Its `additionalContext` would be cut at 10 KB.
            result = f"{event.what.results[0].output}\n\n{context}"
            whole["modifiedResult"] = {"resultType": "success", "textResultForLlm": result}
        elif context:
            whole["additionalContext"] = context
        if reply.denial and name.endswith("Stop"):
            whole |= {"decision": "block", "reason": reply.denial}
        elif reply.denial:
            whole |= {"permissionDecision": "deny", "permissionDecisionReason": reply.denial}
        elif reply.command and event and isinstance(event.what, Shell):
            whole["modifiedArgs"] = event.what.arguments | {"command": reply.command}
        lines = [{"type": "progress", "message": reply.notice}] if reply.notice else []
        return "\n".join(map(json.dumps, [*lines, whole] if whole else lines))

    def _noted(self, event: Event, context: str) -> str:
        sent = Sent(event.session)
        is_new = not sent.exists
        if event.name == "preCompact":
            sent.note_a_compaction()
        if context and is_new:
            sent.begin()
        if not sent.exists:
            return context
        if is_new or event.name == "sessionStart":
            client_process.note_session(self.name, event.session)
        return sent.take_in(event, context)

    def answer_to_borrowed(self, words: str) -> str:
        return json.dumps({"additionalContext": words})

    def attended(self, event: Event) -> bool:
        return client_process.is_attended(self.name, event)

    def dialog(self, agent: str, transcript: str) -> Dialog | None:
        from cos.hosts.copilot import dialogs

        return dialogs.open_in(transcript)

    def joined_turn(self, event: Event, turn: str) -> bool:
        rows.catch_up(event)
        last = rows.last(event, "assistant.message", "abort", "session.resume")
        return bool(log.dig(last, "data", "toolRequests"))

    def usage(self, event: Event, offset: int) -> Usage:
        figures = log.dig(rows.last(event, "session.usage_record", start=offset), "data", "usage")
        tokens = log.number(figures, "inputTokens") + log.number(figures, "outputTokens")
        window = log.number(figures, "maxPromptTokens")
        return Usage(tokens, log.number(figures, "cacheReadTokens"), window)

    def position(self, event: Event) -> int:
        rows.catch_up(event)
        return super().position(event)

    def step_at(self, event: Event, offset: int) -> Step:
        row = rows.last(event, "assistant.message", end=offset)
        calls = log.dig(row, "data", "toolRequests")
        if not isinstance(calls, list):
            return Step()
        commands = [log.dig(call, "arguments", "command") or "" for call in calls]
        return Step(row["id"], tuple(map(str, commands)))

    def audience(self) -> Audience:
        return Audience(self.name, other_files=_KINDS)

    def first_texts(self, event: Event, root: str, start: str, files: list[AgentFile]) -> list[str]:
        if isinstance(event.what, Start) and not event.what.gets_agent_files:
            return []
        return self.texts_of(root, [file for file in files if not file.regexes])

    def files_with_a_read(
        self, root: str, start: str, read: Read, files: list[AgentFile]
    ) -> list[AgentFile]:
        return [] if read.command else [file for file in files if file.is_new_for(read.path, start)]

    def loaded_texts(
        self, event: Event, offset: int, is_enough: Callable[[list[str]], bool]
    ) -> list[str] | None:
        if not self.proves(event):
            return None
        from cos.hosts.copilot import instructions

        if is_enough(texts := instructions.loaded(event, offset)):
            return texts
        rows.catch_up(event)
        return instructions.loaded(event, offset)

    def home(self) -> str:
        return os.environ.get("COPILOT_PROJECT_DIR") or "."

    def proves(self, event: Event) -> bool:
        # The log is begun with the first prompt.
        if isinstance(event.what, Start | Prompt):
            return True
        if not log.size(event.transcript):
            rows.catch_up(event)
        return log.size(event.transcript) > 0

    def witnessed(self, event: Event, offset: int) -> list[str]:
        return Sent(event.session).witnessed(event, offset)

    def spent(self, transcript: str) -> int:
        tokens = 0
        for _, line in log.forward(transcript):
            if rows.is_of(line, "session.usage_record"):
                figures = log.dig(log.row_of(line), "data", "usage")
                tokens += log.number(figures, "inputTokens") + log.number(figures, "outputTokens")
        return tokens

    def said(self, line: bytes) -> str:
        if not rows.is_of(line, "assistant.message"):
            return ""
        return text_of(log.dig(log.row_of(line), "data", "content"))

    def headless(self, arguments: Sequence[str], root: str) -> list[str]:
        from cos.hosts.copilot.diagnosis import is_trusted

        # It has never seen the copy. This option grants no tool and no path.
        trust = ["--trust-folder"] if is_trusted(self, root) else []
        return [self.program, *trust, "--output-format", "json", *arguments]

    def headless_event(self, row: Json) -> Spoke | ProviderError | None:
        if row.get("agentId"):
            return None
        match row.get("type"):
            case "assistant.message":
                return Spoke(text_of(log.dig(row, "data", "content")))
            case "session.error":
                return ProviderError(text_of(log.dig(row, "data", "message")))
        return None

    def transcript_reader(self) -> Reader:
        from cos.hosts.copilot import transcript

        return transcript

    def installer(self, project: Project) -> Installer:
        from cos.hosts.copilot.installer import CopilotInstaller

        return CopilotInstaller(self, project)

    def diagnosis(self, project: Project) -> Diagnosis:
        from cos.hosts.copilot.diagnosis import CopilotDiagnosis

        return CopilotDiagnosis(self, project)


def _what(payload: Json) -> What | None:
    match payload["hook_event_name"]:
        case "preToolUse":
            return _tool_call(payload["toolName"], payload["toolArgs"])
        case "postToolUse" | "postToolUseFailure":
            return Results((_result(payload),))
        case "sessionStart":
            return Start("resume" if payload.get("source") == "resume" else "startup")
        case "subagentStart":
            is_general = payload.get("agentType") == "general-purpose"
            return Start("subagent", may_lack_a_shell=not is_general, gets_agent_files=is_general)
        case "userPromptSubmitted":
            text = payload["prompt"]
            is_a_programs = payload.get("agentId") or is_relayed(text) or is_a_sending_back(text)
            return Prompt(text, human=not is_a_programs)
        case "agentStop" if not payload.get("agentId"):
            return Stop("")
        case "subagentStop":  # Only here can a subagent be sent back.
            return Stop(payload.get("response") or "")
        case "sessionEnd":
            return End()
        case "preCompact":
            return Request(())
    return None


def _wait_for_our_turn(folder: str) -> None:
    """The client starts the first prompt's hook without waiting for that of the session's start.

    Side by side, both would send the `always` rules. The lock ends with this process.
    """
    if os.path.isdir(folder):
        fcntl.flock(os.open(folder, os.O_RDONLY), fcntl.LOCK_EX)


def _as_it_is_held(what: What, session: str) -> What:
    """A resumed session has lost some texts, which only the notes can give back."""
    if what == Start("resume") and not Sent(session).exists:
        return Start("rewind")
    return what


def _tool_call(tool: str, arguments: Json | str) -> What | None:
    if isinstance(arguments, str):
        return patch_edit(arguments) if tool == "apply_patch" else None
    if tool == "bash":
        return Shell(arguments["command"], arguments)
    if tool in EDIT_TOOLS:
        return Edit((arguments["path"],), tool, arguments)
    if tool in _HARMLESS_TOOLS:
        return None
    from cos.hosts import tools

    # The name of a server's tool starts with the server's.
    what = tools.judge(tool.partition("-")[2] or tool, arguments)
    return None if isinstance(what, OtherTool) else what


def _call(payload: Json) -> str:
    """No payload has a call's id. Its arguments are the same before and after it."""
    if "toolName" not in payload:
        return ""
    return f"{crc32(json.dumps([payload['toolName'], payload['toolArgs']]).encode()):08x}"


def _result(payload: Json) -> Result:
    result = Result(_call(payload), "", text_of(log.dig(payload, "toolResult", "textResultForLlm")))
    match payload["toolName"]:
        case "bash":
            has_succeeded = result.output.rstrip().endswith(" completed with exit code 0>")
            return result.but(command=payload["toolArgs"]["command"], has_succeeded=has_succeeded)
        case "view" if "toolResult" in payload:
            return result.but(file=payload["toolArgs"].get("path", ""))
    return result


HOST = Copilot()
