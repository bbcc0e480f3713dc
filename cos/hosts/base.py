"""What a host must tell cos, and the hook protocol that most hosts share.

Every hook loads its host's `__init__.py`. So a host imports its other modules inside the methods
that need them.
"""

from __future__ import annotations

import json
import os
import re
from abc import ABC, abstractmethod

from cos.events import Channel, Edit, Event, ProviderError, Reply, Shell, Spoke, Step, Stop, Usage
from cos.hosts.log import dig, size
from cos.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Sequence

    from cos.events import Read, What
    from cos.hosts.dialogs import Answered, Dialog
    from cos.hosts.drafts import Draft
    from cos.hosts.installing.base import Diagnosis, Installer
    from cos.hosts.transcripts.conversation import Reader
    from cos.model import AgentFile, Audience, Json
    from cos.project import Project

UNLIMITED = 1 << 40
CONTEXT = 9_900  # Bytes of hook context that every host passes on whole under default settings.
PAGE = 28_000  # Bytes of shell output that most hosts pass on whole.

# No request to the model follows these events, or none that carries the hook's answer.
_UNHEARD = (
    "Dialog",
    "PermissionRequest",
    "PostCompact",
    "Request",
    "Stop",
    "SubagentStop",
    "SessionEnd",
)

# Clients wrap what a program sends in an element, such as <agent-message from="…">,
# <task-notification> or <channel source="…">. One line of introduction may stand above it.
_ENVELOPE = r"""(?x) \s* (?: [^\n<]*:[ ]*\n\s* )?
    < (?: [\w-]+ [-_] (?: message | notification | event | activity | update | trigger | task )
        | channel (?= \s+source= | >(?!\s*<title) )
        | tick | heartbeat | hook_prompt )
    [\s>]"""


class StatusRequest(Record):
    """What a host sends to `cos statusline`."""

    folder: str
    session: str
    usage: Usage


class Host(ABC):
    """A stateless translator. A method that is not abstract has a default that suits most."""

    name: str  # As in the registry.
    title: str  # As people write it.
    program: str  # The command that starts it.
    resuming: str  # What stands between that and a session's id, to go on with the session.
    oldest_version: str  # With which cos is known to work.
    channel: Channel
    batches: bool  # One Results event follows all the tool calls of a message.
    self_compacts: bool = False
    shares_its_environment: bool = False  # Its hooks and commands may have another session's.

    session_variable: str  # Holds the session's id in the agent's shell.
    agent_variable: str = ""  # Holds a subagent's own id there.
    shell_marks: tuple[str, ...]  # All the variables that only its agents' shells have.

    folder: tuple[str, str]  # The variable that names the user's folder, and its default.
    transcripts: str  # A glob below that folder, with {} for the start of a session's id.
    project_folder: str
    hook_settings: tuple[str, ...]  # What decides, in either folder, whether the hooks run.

    loads_with_reads: bool = False  # It gives a folder's agent files when a file there is read.
    # For `cos install`: when it lacks a folder's rules, if not always, and what else it lacks.
    misses_paths: str = ""
    misses_otherwise: str = ""

    def user_folder(self) -> str:
        variable, default = self.folder
        return os.environ.get(variable) or os.path.expanduser(default)

    def session_of_the_shell(self) -> str:
        """For a command: the session whose agent runs it. Empty if it is none of this host's."""
        return os.environ.get(self.session_variable, "")

    # The hook's input and output.

    @abstractmethod
    def read(self, payload: Json) -> Event | None:
        """None for an event that needs no state."""

    def preceding(self, event: Event) -> list[Event]:
        """What has happened since the last event without one of its own, such as a compaction."""
        return []

    def note_a_dialog(self, event: Event) -> None:
        """All that is done for an `Asking`. It serves a client that keeps no record of them."""
        raise NotImplementedError

    def concerns_the_gate(self, event: Event) -> bool:
        """If not, `answer` alone deals with it."""
        return True

    def answer_to_a_stranger(self, payload: Json, is_the_main_handler: bool) -> str | None:
        """What the hook prints if another client has called it. None if this one has."""
        return None

    def has_borrowed(self, payload: Json) -> bool:
        """Whether it is this client that has sent a payload to another host's hook."""
        return False

    def answer_to_borrowed(self, words: str) -> str:
        """How a borrowed hook says something to the model at the start of a session."""
        return self.answer("SessionStart", None, Reply(context=words))

    def answer(self, name: str, event: Event | None, reply: Reply) -> str:
        """What the hook prints. `event` is None if the payload made no sense."""
        # A host may ignore the whole answer over one key that it does not know.
        specific: Json = {}
        if reply.context:
            specific["additionalContext"] = reply.context
        is_a_stop = bool(event and isinstance(event.what, Stop))
        if reply.denial and not is_a_stop:
            specific["permissionDecision"] = "deny"
            specific["permissionDecisionReason"] = reply.denial
        elif reply.command and event and isinstance(event.what, Shell):
            specific["updatedInput"] = event.what.arguments | {"command": reply.command}

        whole: Json = {}
        if reply.denial and is_a_stop:
            whole = {"decision": "block", "reason": reply.denial}
        if reply.notice:
            whole["systemMessage"] = reply.notice
        if specific:
            whole["hookSpecificOutput"] = {"hookEventName": name, **specific}
        if not whole:
            return ""
        return json.dumps(whole)

    def drafts(self, edit: Edit) -> list[Draft]:
        """What an edit will write. Empty if its arguments do not show that."""
        from cos.hosts import drafts

        if edit.tool == "apply_patch":
            from cos.hosts import patches

            return patches.drafts(edit.arguments["command"])
        if len(edit.paths) != 1:
            return []
        return drafts.by_arguments(edit.paths[0], edit.tool, edit.arguments)

    def has_succeeded(self, transcript: str, call: str, offset: int) -> bool | None:
        """Whether a command ended with status 0, if the transcript shows it from `offset` on."""
        return None

    def status_request(self, payload: Json) -> StatusRequest | None:
        """None unless this is what the host sends to the command behind its status line."""
        return None

    # The session.

    def page_size(self) -> int:
        """Bytes of shell output that reach the model whole."""
        return PAGE

    def runs_in_the_background(self, shell: Shell) -> bool:
        """Whether the call returns while its command runs on."""
        return False

    def time_limit(self, shell: Shell) -> float:
        """Seconds for which a command may run, where its call says so."""
        return 0

    def home(self) -> str:
        """The folder in which the session started. Hooks run there, wherever the agent has gone."""
        return "."

    def variable_of_the_session(self, event: Event, name: str) -> str:
        """As the person set it who started the client."""
        return os.environ.get(name, "")

    def attended(self, event: Event) -> bool:
        """Whether a person can answer."""
        return False

    def dialog(self, agent: str, transcript: str) -> Dialog | Answered | None:
        """For the board: what the client itself is asking the person about this agent's work."""
        return None

    def was_interrupted(self, agent: str, transcript: str) -> bool:
        """For the board: whether its last turn has ended, though no event has said so."""
        return False

    def lacks_a_shell(self, event: Event) -> bool:
        """Whether it is known that the model is offered none."""
        return event.lacks_a_shell

    def joined_turn(self, event: Event, turn: str) -> bool:
        """Whether this prompt was typed while the agent's turn `turn` was still running."""
        return event.turn == turn

    def was_scheduled(self, event: Event, turn: str) -> bool:
        """Whether the log shows that a timer or another program sent the prompt of `turn`."""
        return False

    @abstractmethod
    def usage(self, event: Event, offset: int) -> Usage:
        """The latest figures, if the transcript has any from `offset` on."""

    def typed(self, event: Event, offset: int) -> str:
        """What the agent has typed into running commands from `offset` on. No hook sees that."""
        return ""

    def position(self, event: Event) -> int:
        """The transcript's size, once it holds the call that this event is about."""
        return size(event.transcript)

    def step_at(self, event: Event, offset: int) -> Step:
        """The step that ran when the transcript had this size. For hosts without `batches`."""
        return Step()

    # The agent files that it loads by itself. What is predicted here is checked at the next edit.

    @abstractmethod
    def audience(self) -> Audience:
        """Which of them it reads."""

    def hook_files(self, root: str) -> list[str]:
        """Those of a project's own settings that call cos."""
        folder = os.path.join(root, self.project_folder)
        if not os.path.isdir(folder) or folder == self.user_folder():
            return []
        found = []
        for name in self.hook_settings:
            if os.path.isfile(path := os.path.join(folder, name)):
                with open(path, "rb") as file:
                    if f" hook {self.name}".encode() in file.read():
                        found.append(path)
        return found

    def first_texts(self, event: Event, root: str, start: str, files: list[AgentFile]) -> list[str]:
        """What a new context will have. `files` are those from the root to the folder `start`."""
        own = [file for file in files if file.kind in self.audience().main_files]
        return self.texts_of(root, [file.but(origins=file.origins[:1]) for file in own])

    def files_with_a_read(
        self, root: str, start: str, read: Read, files: list[AgentFile]
    ) -> list[AgentFile]:
        """Those of the `files`, which lie above the file that is read, that come with it."""
        return []

    def texts_of(self, root: str, files: list[AgentFile]) -> list[str]:
        from cos.files import Unreadable, read_text

        texts = []
        for origin in dict.fromkeys(origin for file in files for origin in file.origins):
            try:
                texts.append(read_text(os.path.join(root, origin)))
            except Unreadable:
                continue  # It has changed this moment. Its rules are sent instead.
        return texts

    def loaded_texts(
        self, event: Event, offset: int, is_enough: Callable[[list[str]], bool]
    ) -> list[str] | None:
        """Those that were in the model's last request. None if no record can show that."""
        return None

    # Proof of what the model has seen.

    def proves(self, event: Event) -> bool:
        """Whether it will ever be known that a pushed text arrived."""
        return True

    def witnessed(self, event: Event, offset: int) -> list[str]:
        """The pushed texts, from `offset` on, that the model has seen."""
        return []

    def is_behind(self, event: Event) -> bool:
        """Where agents share a gate: whether this call may be of one that lacks the last rules."""
        return False

    def open_scripts(self, event: Event, offset: int) -> list[str]:
        """The scripts that the model left running, which hold up a proof from `offset` on."""
        return []

    def inherited(self, event: Event) -> str:
        """The hook context that a new subagent took over from its parent."""
        return ""

    def surviving(
        self, event: Event, turns: Collection[str], landmark: str
    ) -> tuple[set[str], str]:
        """Those of `turns` that no rewind has dropped, and a place where the next search can stop.

        Pass that place as `landmark` next time. Only the host can read it.
        """
        return set(turns), landmark

    # The transcript.

    def has_a_transcript(self, transcript: str) -> bool:
        return size(transcript) > 0

    def find_transcripts(self, start: str) -> list[str]:
        """Those of the sessions whose ids start in this way."""
        import glob

        pattern = self.transcripts.format(glob.escape(start))
        return glob.glob(os.path.join(glob.escape(self.user_folder()), pattern))

    def keeps(self, transcript: str) -> bool:
        """Whether it is one of this host's that is no file, so that no row of it can tell."""
        return False

    @abstractmethod
    def spent(self, transcript: str) -> int:
        """The tokens of all requests and responses in a transcript."""

    @abstractmethod
    def said(self, line: bytes) -> str:
        """The agent's own words in one line of the transcript."""

    @abstractmethod
    def transcript_reader(self) -> Reader:
        """What reads a whole transcript, for `cos transcript` and after a compaction."""

    # Headless runs, for `cos loop`.

    @abstractmethod
    def headless(self, arguments: Sequence[str], root: str) -> list[str]:
        """The command that reads a prompt on standard input, and prints events as JSON Lines.

        It runs in a copy of the project at `root`. No option of cos's loosens a permission.
        """

    def trusted_in_a_copy(self, arguments: Sequence[str], home: Project, top: str) -> list[str]:
        """The person's arguments, with the options that a copy of `home` at `top` needs.

        Hosts trust a repository by its path, and have never seen the copy. These options repeat
        the person's answers for one run. They grant nothing that the person has not.
        """
        return list(arguments)

    @abstractmethod
    def headless_event(self, row: Json) -> Spoke | ProviderError | None:
        """What one of those lines says."""

    # Setting up.

    @abstractmethod
    def installer(self, project: Project) -> Installer:
        """For `cos install` and `cos uninstall`."""

    @abstractmethod
    def diagnosis(self, project: Project) -> Diagnosis:
        """For `cos doctor`."""


def event_of(payload: Json, what: What, turn_key: str) -> Event:
    """The fields that hosts name alike. They differ in the key that holds the turn's id."""
    name = payload["hook_event_name"]
    session = payload["session_id"]
    if not (isinstance(session, str) and session):
        raise ValueError("the event names no session")
    window = payload.get("context_window") or {}
    return Event(
        name=name,
        session=session,
        agent=payload.get("agent_id") or session,
        cwd=payload.get("cwd") or ".",
        transcript=payload.get("transcript_path") or "",
        turn=payload.get(turn_key) or "",
        call=payload.get("tool_use_id") or "",
        window=window.get("context_window_size") or 0,
        what=what,
        heard=name not in _UNHEARD,
    )


def patch_edit(patch: str) -> Edit:
    """Several clients give OpenAI's models the tool that Codex has."""
    from cos.shell.patch import paths

    return Edit(paths(patch), "apply_patch", {"command": patch})


def is_a_sending_back(prompt: str) -> bool:
    """Some clients submit the reason as a prompt, when a hook does not let a turn end."""
    return prompt.lstrip().startswith("cos: your changes ")


def is_relayed(prompt: str) -> bool:
    """Whether a prompt is a message from a program or another agent, and not a person's."""
    # The first test spares most prompts the time to compile the pattern.
    return "<" in prompt and re.match(_ENVELOPE, prompt) is not None


def text_of(content: object) -> str:
    """The text in a string or in a list of content blocks."""
    if isinstance(content, str):
        return content
    if not isinstance(content, list):
        return ""
    texts = []
    for block in content:
        text = dig(block, "text")
        if text and isinstance(text, str):
            texts.append(text)
    return "\n".join(texts)
