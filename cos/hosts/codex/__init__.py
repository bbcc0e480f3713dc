"""Codex. The hook delivers the pages, and proof.py reads in the rollout whether they arrived."""

from __future__ import annotations

from cos.events import (
    Asking,
    End,
    Event,
    OtherTool,
    Prompt,
    ProviderError,
    Pushed,
    Result,
    Results,
    Shell,
    Spoke,
    Start,
    Stop,
    Usage,
)
from cos.hosts import log
from cos.hosts.base import Host, event_of, is_relayed, patch_edit, text_of
from cos.model import Audience

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from cos.events import Step, What
    from cos.hosts.dialogs import Answered, Dialog
    from cos.hosts.installing.base import Diagnosis, Installer
    from cos.hosts.transcripts.conversation import Reader
    from cos.model import AgentFile, Json
    from cos.project import Project

HEAD = 160  # A row of the rollout names its types within its first bytes.
_OF_A_PERSON = ("user", "composer")  # What starts a turn in the terminal, and in the desktop app.


class Codex(Host):
    name = "codex"
    title = "Codex"
    program = "codex"
    resuming = "resume "
    oldest_version = "0.177.4"
    channel = Pushed()
    batches = False
    shares_its_environment = True
    session_variable = "CODEX_SESSION_ID"
    agent_variable = "CODEX_THREAD_ID"
    shell_marks = (session_variable, agent_variable)
    folder = ("CODEX_HOME", "~/.codex")
    transcripts = "sessions/*/*/*/rollout-????-??-??T??-??-??-{}*.jsonl"
    project_folder = ".codex"
    hook_settings = ("hooks.json", "config.toml")

    def read(self, payload: Json) -> Event | None:
        what = _what(payload)
        if what is None:
            return None
        event = event_of(payload, what, "turn_id").but(payload=payload)
        return event.but(transcript=payload.get("agent_transcript_path") or event.transcript)

    def note_a_dialog(self, event: Event) -> None:
        from cos.hosts.codex import dialogs

        dialogs.note(event)

    def has_succeeded(self, transcript: str, call: str, offset: int) -> bool | None:
        for _, line in log.forward(transcript, offset):
            if call.encode() in line and b'"CommandExecution"' in line:
                item = log.dig(log.row_of(line), "payload", "item")
                if log.dig(item, "id") == call:
                    return log.dig(item, "exit_code") == 0
        return None

    def page_size(self) -> int:
        return 9_000  # A model that Codex does not know gets 10,000 bytes of a command's output.

    def variable_of_the_session(self, event: Event, name: str) -> str:
        from cos.hosts.codex import daemon

        value = daemon.variable_of_the_client(name, event.session, event.cwd)
        return super().variable_of_the_session(event, name) if value is None else value

    def attended(self, event: Event) -> bool:
        _, row = turn_start(event.transcript)
        return log.dig(row, "payload", "turn_attribution", "turn_trigger") in _OF_A_PERSON

    def dialog(self, agent: str, transcript: str) -> Dialog | Answered | None:
        from cos.hosts.codex import dialogs

        return dialogs.last_of(agent, transcript)

    def was_interrupted(self, agent: str, transcript: str) -> bool:
        for _, line in log.backward(transcript, most=log.TAIL):
            if b'"task_started"' in line[:HEAD]:
                break
            if b'"turn_aborted"' in line[:HEAD]:
                return True
        return False

    def usage(self, event: Event, offset: int) -> Usage:
        for at, line in log.backward(event.transcript, most=log.TAIL):
            if at < offset:
                break
            counts = _token_counts(line)
            if counts:
                last = log.dig(counts, "last_token_usage")
                return Usage(
                    tokens=log.number(last, "total_tokens"),
                    cached=log.number(last, "cached_input_tokens"),
                    window=log.number(counts, "model_context_window"),
                )
        return Usage()

    def typed(self, event: Event, offset: int) -> str:
        from cos.hosts.codex import stdin

        return stdin.typed(event.transcript, offset)

    def step_at(self, event: Event, offset: int) -> Step:
        from cos.hosts.codex import steps

        return steps.step_at(event.transcript, offset)

    def audience(self) -> Audience:
        return Audience(self.name, ("agents-override", "agents-md"), follows_imports=False)

    def first_texts(self, event: Event, root: str, start: str, files: list[AgentFile]) -> list[str]:
        from cos.hosts.codex import instructions

        # The rollout mostly has them already, and so shows what the user's settings make of them.
        sent = instructions.in_rollout(event.transcript)
        return sent or instructions.cut(super().first_texts(event, root, start, files))

    def loaded_texts(
        self, event: Event, offset: int, is_enough: Callable[[list[str]], bool]
    ) -> list[str] | None:
        from cos.hosts.codex import instructions

        if not log.size(event.transcript):
            return None
        return instructions.in_rollout(event.transcript)

    def proves(self, event: Event) -> bool:
        for _, line in log.forward(event.transcript):
            if b'"response_item"' in line[:HEAD]:
                return b'"history_sequence"' in line  # An old client numbers nothing.
        return log.size(event.transcript) > 0  # With --ephemeral there is no rollout.

    def witnessed(self, event: Event, offset: int) -> list[str]:
        from cos.hosts.codex import proof

        return proof.history_since(event.transcript, offset).seen_before(event.call)

    def open_scripts(self, event: Event, offset: int) -> list[str]:
        from cos.hosts.codex import proof

        return proof.history_since(event.transcript, offset).yielded_cells()

    def inherited(self, event: Event) -> str:
        from cos.hosts.codex import proof

        return "\n".join(proof.contexts_since_compaction(event.transcript))

    def spent(self, transcript: str) -> int:
        for _, line in log.backward(transcript):
            total = log.number(log.dig(_token_counts(line), "total_token_usage"), "total_tokens")
            if total:
                return total
        return 0

    def said(self, line: bytes) -> str:
        if b'"AgentMessage"' not in line:
            return ""
        item = log.dig(log.row_of(line), "payload", "item")
        if log.dig(item, "type") != "AgentMessage":
            return ""
        return text_of(log.dig(item, "content"))

    def headless(self, arguments: Sequence[str], root: str) -> list[str]:
        # Codex refuses an option that is given twice.
        others = [word for word in arguments if word != "--json"]
        return [self.program, "exec", "--json", *others]

    def trusted_in_a_copy(self, arguments: Sequence[str], home: Project, top: str) -> list[str]:
        from cos.hosts.codex.trust import options_for_a_copy

        # Of two settings, the later counts.
        return [*options_for_a_copy(self.user_folder(), home, top), *arguments]

    def headless_event(self, row: Json) -> Spoke | ProviderError | None:
        match row.get("type"):
            case "error":
                return ProviderError(text_of(row.get("message")))
            case "turn.failed":
                return ProviderError(text_of(log.dig(row, "error", "message")))
            case "item.completed" if log.dig(row, "item", "type") == "agent_message":
                return Spoke(text_of(log.dig(row, "item", "text")))
            case "item.started" | "turn.completed":
                return Spoke("")
        return None

    def transcript_reader(self) -> Reader:
        from cos.hosts.codex import transcript

        return transcript

    def installer(self, project: Project) -> Installer:
        from cos.hosts.codex.installer import CodexInstaller

        return CodexInstaller(self, project)

    def diagnosis(self, project: Project) -> Diagnosis:
        from cos.hosts.codex.diagnosis import CodexDiagnosis

        return CodexDiagnosis(self, project)


def _what(payload: Json) -> What | None:
    match payload["hook_event_name"]:
        case "PreToolUse":
            return _tool_call(payload["tool_name"], payload["tool_input"])
        case "PermissionRequest":
            return Asking()
        case "PostToolUse":
            return Results((_result(payload),))
        case "SessionStart":
            return Start(payload.get("source", "startup"))
        case "SubagentStart":
            return Start("subagent")
        case "PostCompact" if payload.get("agent_id"):
            return Start("compact")  # A subagent gets no SessionStart after it has compacted.
        case "UserPromptSubmit":
            return _prompt(payload)
        case "Stop" | "SubagentStop":
            return Stop(payload.get("last_assistant_message") or "")
        case "SessionEnd":
            return End()
    return None


def _prompt(payload: Json) -> Prompt:
    text = payload["prompt"]
    # A subagent's prompts are its parent's messages.
    if payload.get("agent_id") or is_relayed(text):
        return Prompt(text, human=False)
    # The answer to `request_user_input_async` is a prompt that may join the running turn.
    is_an_answer = text.startswith("<send_user_message_question_reply>")
    return Prompt(text, human=True, is_an_answer=is_an_answer or _accepts_a_plan(text))


def _accepts_a_plan(prompt: str) -> bool:
    """Whether Codex wrote this prompt for a user who accepted a plan."""
    if prompt == "Implement the plan.":
        return True
    # With "clear context", a new session gets the plan as a file.
    return prompt.startswith("Read the approved plan at ") and prompt.endswith(" and implement it.")


def _tool_call(tool: str, arguments: Json) -> What | None:
    if tool == "Bash":
        return Shell(arguments["command"], arguments)
    if tool == "apply_patch":
        return patch_edit(arguments["command"])
    if tool.startswith("mcp__"):
        from cos.hosts import tools

        what = tools.judge(tool, arguments)
        if not isinstance(what, OtherTool):
            return what
    return None


def _result(payload: Json) -> Result:
    result = Result(payload.get("tool_use_id", ""), "", text_of(payload.get("tool_response")))
    match payload["tool_name"]:
        case "Bash":
            return result.but(command=payload["tool_input"]["command"])
        case "request_user_input" if not payload.get("agent_id"):
            return result.but(is_the_users_answer=_holds_an_answer(result.output))
    return result


def _holds_an_answer(output: str) -> bool:
    """A question that was skipped, or that timed out, has an empty list of answers or none."""
    by_question = log.row_of(output.encode(errors="replace")).get("answers")
    if not isinstance(by_question, dict):
        return False
    return any(log.dig(reply, "answers") for reply in by_question.values())


def _token_counts(line: bytes) -> object:
    if b'"token_count"' not in line[:HEAD]:
        return None
    return log.dig(log.row_of(line), "payload", "info")


def turn_start(rollout: str, before: int | None = None) -> tuple[int, Json]:
    """The offset and the row with which the last turn began."""
    for at, line in log.backward(rollout, before):
        if b'"task_started"' in line[:HEAD]:
            return at, log.row_of(line)
    return 0, {}


HOST = Codex()
