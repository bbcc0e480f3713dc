"""Claude Code. The agent's commands print the pages.

The proof is the PostToolBatch event, which holds the tool results as the model gets them.
"""

from __future__ import annotations

import os

from cos.events import (
    Edit,
    End,
    Event,
    OtherTool,
    Printed,
    Prompt,
    ProviderError,
    Result,
    Results,
    Shell,
    Spoke,
    Start,
    Stop,
    Usage,
)
from cos.hosts import log
from cos.hosts.base import PAGE, Host, StatusRequest, event_of, is_relayed, text_of
from cos.model import Audience

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Sequence

    from cos.events import Read, Source, What
    from cos.hosts.dialogs import Dialog
    from cos.hosts.installing.base import Diagnosis, Installer
    from cos.hosts.transcripts.conversation import Reader
    from cos.model import AgentFile, Json
    from cos.project import Project

# Each with the argument that holds the path.
EDIT_TOOLS = {
    "Write": "file_path",
    "Edit": "file_path",
    "MultiEdit": "file_path",
    "NotebookEdit": "notebook_path",
}
_WITH_A_SHELL = ("general-purpose", "Explore", "Plan")  # Of the client's own subagents.
_WITHOUT_AGENT_FILES = ("Explore", "Plan")
# How a command's result begins if it failed, never ran, or runs on.
_NO_SUCCESS = (
    "Exit code ",
    "Command running in background",
    "Command did not complete",
    "Permission ",
    "PreToolUse:",
    "The user doesn't want",
    "This command requires approval",
    "[Request interrupted",
    "<tool_use_error>",
)
# How a tool's result begins once the user has approved or answered. Any other result is no reply:
# a rejection, a dismissed question, one that timed out, or a hook's denial.
_ANSWERS = {
    "ExitPlanMode": ("User has approved your plan", "User has approved exiting plan mode"),
    "AskUserQuestion": (
        'Your questions have been answered: "',
        'The user answered: "',
        "The user responded: ",
    ),
}


class ClaudeCode(Host):
    name = "claude-code"
    title = "Claude Code"
    program = "claude"
    resuming = "--resume "
    oldest_version = "2.1.358"
    channel = Printed(denial_size=50_000)
    batches = True
    session_variable = "CLAUDE_CODE_SESSION_ID"
    shell_marks = ("CLAUDECODE", session_variable)
    folder = ("CLAUDE_CONFIG_DIR", "~/.claude")
    transcripts = "projects/*/{}*.jsonl"
    project_folder = ".claude"
    hook_settings = ("settings.json", "settings.local.json")
    loads_with_reads = True
    misses_paths = ", when it writes there without reading first"
    misses_otherwise = "the rules for every task in its Explore and Plan subagents"

    def read(self, payload: Json) -> Event | None:
        what = _what(payload)
        if what is None:
            return None
        event = _with_own_transcript(event_of(payload, what, "prompt_id"))
        if payload.get("permission_mode") == "plan" and _writes_the_plan(event):
            return None
        if isinstance(what, Shell) and "anchor" in what.command and _carries_out_a_plan(event):
            return event.but(what=what.but(follows_an_answer=True))
        return event

    def answer_to_a_stranger(self, payload: Json, is_the_main_handler: bool) -> str | None:
        if "timestamp" not in payload and "cursor_version" not in payload:
            return None  # Each of the others sends one of these.
        from cos.hosts.claude_code import borrowers

        return borrowers.answer(self, payload, is_the_main_handler)

    def status_request(self, payload: Json) -> StatusRequest | None:
        if not payload.keys() & {"session_id", "workspace", "context_window"}:
            return None
        folder = log.dig(payload, "workspace", "project_dir") or payload.get("cwd") or "."
        context = payload.get("context_window")
        usage = _usage_of(log.dig(context, "current_usage"))
        usage = usage.but(window=log.number(context, "context_window_size"))
        usage = self._with_the_compaction(usage, str(folder), log.dig(payload, "model", "id"))
        return StatusRequest(str(folder), str(payload.get("session_id")), usage)

    def has_succeeded(self, transcript: str, call: str, offset: int) -> bool | None:
        for _, line in log.forward(transcript, offset) if call else ():
            if call.encode() not in line or b'"tool_result"' not in line:
                continue
            row = log.row_of(line)
            match row.get("message"):
                case {"content": [{"tool_use_id": its_call} as result]} if its_call == call:
                    # The client takes some statuses for no error, such as that of a `grep` in vain.
                    doubts = ("backgroundTaskId", "interrupted", "returnCodeInterpretation")
                    is_in_doubt = any(log.dig(row, "toolUseResult", key) for key in doubts)
                    return not (result.get("is_error") or is_in_doubt)
        return None

    def page_size(self) -> int:
        limit = os.environ.get("BASH_MAX_OUTPUT_LENGTH", "")
        if limit.isdecimal() and int(limit):
            return min(PAGE, int(limit) * PAGE // 30_000)  # The same margin as under its default.
        return PAGE

    def runs_in_the_background(self, shell: Shell) -> bool:
        return bool(shell.arguments.get("run_in_background"))

    def time_limit(self, shell: Shell) -> float:
        return log.number(shell.arguments, "timeout") / 1000

    def home(self) -> str:
        return os.environ.get("CLAUDE_PROJECT_DIR") or "."

    def attended(self, event: Event) -> bool:
        return os.environ.get("CLAUDE_CODE_SESSION_ATTENDED") == "1"

    def dialog(self, agent: str, transcript: str) -> Dialog | None:
        from cos.hosts.claude_code import dialogs

        return dialogs.open_in(agent, transcript)

    def was_interrupted(self, agent: str, transcript: str) -> bool:
        from cos.hosts.claude_code import dialogs

        return dialogs.is_idle(agent, transcript)

    def lacks_a_shell(self, event: Event) -> bool:
        # The client notes a request's tools only when they differ from the last, so mostly once.
        for at, line in log.forward(event.transcript):
            if at > log.TAIL:
                break
            if b'"api-request-shape"' not in line:
                continue
            tools = log.dig(log.row_of(line), "shape", "tools")
            if tools and isinstance(tools, list):
                return all(log.dig(tool, "name") != "Bash" for tool in tools)
        return False

    def joined_turn(self, event: Event, turn: str) -> bool:
        if event.turn != turn:
            return False
        for _, line in log.backward(event.transcript, most=log.TAIL):
            if b'"promptId"' in line:
                return log.row_of(line).get("promptId") == turn
        return False

    def was_scheduled(self, event: Event, turn: str) -> bool:
        from cos.hosts.claude_code import turns

        return turns.is_from_a_program(event, turn)

    def surviving(
        self, event: Event, turns: Collection[str], landmark: str
    ) -> tuple[set[str], str]:
        from cos.hosts.claude_code.turns import surviving_rewinds

        return surviving_rewinds(event, set(turns), landmark)

    def audience(self) -> Audience:
        users_settings = os.path.join(self.user_folder(), "settings.json")
        return Audience(
            self.name,
            main_files=("claude-md", "agents-md"),
            other_files=("dot-claude-md", "claude-rules"),
            drops_asides=True,
            excluding_settings=(
                ".claude/settings.json",
                ".claude/settings.local.json",
                users_settings,
            ),
        )

    def first_texts(self, event: Event, root: str, start: str, files: list[AgentFile]) -> list[str]:
        from cos.hosts.claude_code import memory

        if isinstance(event.what, Start) and not event.what.gets_agent_files:
            return []
        return self.texts_of(root, memory.first_files(root, start, files))

    def files_with_a_read(
        self, root: str, start: str, read: Read, files: list[AgentFile]
    ) -> list[AgentFile]:
        from cos.hosts.claude_code import memory

        return memory.files_with_a_read(root, start, read, files)

    def loaded_texts(
        self, event: Event, offset: int, is_enough: Callable[[list[str]], bool]
    ) -> list[str] | None:
        from cos.hosts.claude_code import memory

        return memory.loaded(event, offset, is_enough)

    def usage(self, event: Event, offset: int) -> Usage:
        for at, line in log.backward(event.transcript, most=log.TAIL):
            if at < offset:
                break
            if b'"usage"' not in line and b'"compact_boundary"' not in line:
                continue
            row = log.row_of(line)
            if row.get("subtype") == "compact_boundary":
                break  # Older figures are of a context that is gone.
            usage = _usage_of(log.dig(row, "message", "usage"))
            if row.get("type") == "assistant" and usage.tokens:
                model = log.dig(row, "message", "model")
                return self._with_the_compaction(usage.but(window=event.window), self.home(), model)
        return Usage()

    def _with_the_compaction(self, usage: Usage, folder: str, model: object) -> Usage:
        from cos.hosts.claude_code import compaction

        of_the_project = os.path.join(folder, self.project_folder)
        files = [
            os.path.join(of_the_project, "settings.local.json"),
            os.path.join(of_the_project, "settings.json"),
            os.path.join(self.user_folder(), "settings.json"),
        ]
        name = str(model).removesuffix("[1m]")
        return usage.but(compacts_at=compaction.point(files, name, usage.window, usage.tokens))

    def spent(self, transcript: str) -> int:
        # One message is a row for each of its blocks, all with the same figures.
        by_message = {}
        for _, line in log.forward(transcript):
            if b'"usage"' in line:
                message = log.row_of(line).get("message")
                usage = _usage_of(log.dig(message, "usage"))
                by_message[str(log.dig(message, "id"))] = usage.tokens
        return sum(by_message.values())

    def said(self, line: bytes) -> str:
        if b'"assistant"' not in line or b'"text"' not in line:
            return ""
        row = log.row_of(line)
        if row.get("type") != "assistant":
            return ""
        return text_of(log.dig(row, "message", "content"))

    def headless(self, arguments: Sequence[str], root: str) -> list[str]:
        return [self.program, "-p", *arguments, "--output-format", "stream-json", "--verbose"]

    def trusted_in_a_copy(self, arguments: Sequence[str], home: Project, top: str) -> list[str]:
        from cos.hosts.claude_code.trust import options_for_a_copy

        return [*arguments, *options_for_a_copy(home, arguments)]

    def headless_event(self, row: Json) -> Spoke | ProviderError | None:
        if row.get("parent_tool_use_id"):
            return None  # It is a subagent's.
        if row.get("subtype") == "api_retry":
            return ProviderError(f"{row.get('error')} ({row.get('error_status')})")
        if row.get("type") != "assistant":
            return None
        text = text_of(log.dig(row, "message", "content"))
        # The client reports a failed request as a message of its own, with the kind of error.
        if row.get("error"):
            return ProviderError(text)
        return Spoke(text)

    def transcript_reader(self) -> Reader:
        from cos.hosts.claude_code import transcript

        return transcript

    def installer(self, project: Project) -> Installer:
        from cos.hosts.claude_code.installer import ClaudeCodeInstaller

        return ClaudeCodeInstaller(self, project)

    def diagnosis(self, project: Project) -> Diagnosis:
        from cos.hosts.claude_code.diagnosis import ClaudeCodeDiagnosis

        return ClaudeCodeDiagnosis(self, project)


def _with_own_transcript(event: Event) -> Event:
    """A subagent's payload names its parent's transcript."""
    if event.agent == event.session or not event.transcript:
        return event
    folder = os.path.join(event.transcript.removesuffix(".jsonl"), "subagents")
    name = f"agent-{event.agent}.jsonl"
    path = os.path.join(folder, name)
    workflows = os.path.join(folder, "workflows")
    if not os.path.exists(path) and os.path.isdir(workflows):
        in_each = [os.path.join(workflows, run, name) for run in os.listdir(workflows)]
        path = next(filter(os.path.exists, in_each), path)
    return event.but(transcript=path)


def _writes_the_plan(event: Event) -> bool:
    if not (isinstance(event.what, Edit) and event.transcript):
        return False
    from cos.hosts.claude_code import plans

    return all(plans.is_the_plan_file(event, path) for path in event.what.paths)


def _carries_out_a_plan(event: Event) -> bool:
    """A plan approved with "clear context" begins a new session, and no event says so.

    That first turn fires no UserPromptSubmit, and its events have no prompt's id.
    """
    if event.turn or event.agent != event.session or not event.transcript:
        return False
    from cos.hosts.claude_code import plans

    return plans.began_the_session(event.transcript)


def _what(payload: Json) -> What | None:
    match payload["hook_event_name"]:
        case "PreToolUse":
            return _tool_call(payload["tool_name"], payload["tool_input"])
        case "PostToolBatch":
            is_subagent = bool(payload.get("agent_id"))
            return Results(tuple(_result(call, is_subagent) for call in payload["tool_calls"]))
        case "SessionStart":
            return _start(payload.get("source", "startup"), payload.get("agent_type"))
        case "SubagentStart":
            return _start("subagent", payload.get("agent_type"))
        case "UserPromptSubmit":
            text = payload["prompt"].strip()
            is_human = not (payload.get("agent_id") or is_relayed(text))
            return Prompt(payload["prompt"], is_human)
        case "SubagentStop" if payload.get("agent_type") == "":
            return None  # The subagent without a type only wrote the summary for a compaction.
        case "Stop" | "SubagentStop":
            return Stop(payload.get("last_assistant_message") or "")
        case "SessionEnd":
            return End()
    return None


def _start(source: Source, kind: str | None) -> Start:
    return Start(
        source,
        may_lack_a_shell=source == "subagent" and kind not in _WITH_A_SHELL,
        gets_agent_files=kind not in _WITHOUT_AGENT_FILES,
    )


def _tool_call(tool: str, arguments: Json) -> What | None:
    if tool == "Bash":
        return Shell(arguments["command"], arguments)
    if tool in EDIT_TOOLS:
        return Edit((arguments[EDIT_TOOLS[tool]],), tool, arguments)
    if tool == "Read":
        return OtherTool(arguments["file_path"])
    if tool.startswith("mcp__"):
        from cos.hosts import tools

        what = tools.judge(tool, arguments)
        if not isinstance(what, OtherTool):
            return what
    return None


def _result(call: Json, is_subagent: bool) -> Result:
    result = Result(call.get("tool_use_id", ""), "", text_of(call.get("tool_response")))
    match call["tool_name"]:
        case "Bash":
            has_succeeded = not result.output.startswith(_NO_SUCCESS)
            command = call["tool_input"].get("command", "")
            return result.but(command=command, has_succeeded=has_succeeded)
        case "Read":
            return result.but(file=call["tool_input"].get("file_path", ""))
        case tool if tool in _ANSWERS and not is_subagent:
            return result.but(is_the_users_answer=result.output.startswith(_ANSWERS[tool]))
    return result


def _usage_of(figures: object) -> Usage:
    cached = log.number(figures, "cache_read_input_tokens")
    tokens = cached
    for name in ("cache_creation_input_tokens", "input_tokens", "output_tokens"):
        tokens += log.number(figures, name)
    return Usage(tokens, cached)


HOST = ClaudeCode()
