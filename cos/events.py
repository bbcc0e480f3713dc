"""What a host reports and what cos answers, in terms that no host owns."""

from __future__ import annotations

from cos.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    from cos.model import Json

    Source = Literal["startup", "resume", "clear", "fork", "compact", "rewind", "subagent"]


class Start(Record):
    source: Source
    has_parts: bool = False  # Other handlers of this event give the `always` rules.
    may_lack_a_shell: bool = False  # It is a subagent whose tools its author has chosen.
    gets_agent_files: bool = True  # From the host. Some kinds of subagent do not.


class Prompt(Record):
    text: str
    human: bool
    is_an_answer: bool = False  # The client sends it for an approved plan or an answered question.


class Edit(Record):
    """An edit tool is about to run."""

    paths: tuple[str, ...]
    tool: str = ""
    arguments: Json = {}  # noqa: RUF012


class Shell(Record):
    """A shell command is about to run."""

    command: str
    arguments: Json
    follows_an_answer: bool = False  # The user has approved a plan, and no event has said so.


class OtherTool(Record):
    """A tool that changes no file is about to run."""

    file: str = ""  # The one that it is going to show, where the gate needs to know that early.


class UnknownTool(Record):
    """A tool that may change files is about to run, such as one of an MCP server."""

    arguments: str  # As text. It may name the files.


class Result(Record):
    call: str
    command: str  # Empty unless the tool is the shell.
    output: str
    file: str = ""  # The file that a reading tool was asked for.
    is_the_users_answer: bool = False  # To a plan, which they approved, or to a question.
    has_succeeded: bool | None = None  # For a command, if the event itself shows that.


class Read(Record):
    """A file that a call shows by its name."""

    path: str  # From the project's root.
    command: str  # All of it. Empty for the host's own tool.


class Results(Record):
    """Tools have run, and the model's next request is being put together."""

    results: tuple[Result, ...]


class Request(Record):
    """What cos has said that stands in the request about to be sent."""

    texts: tuple[str, ...]


class Inquiry(Record):
    """The user asks where the session stands, or for a compaction."""

    compact: bool


class Asking(Record):
    """One of the client's own dialogs opens or closes. The host notes that, and never answers."""


class Stop(Record):
    message: str
    is_interrupted: bool = False  # Then the agent cannot be sent back.


class End(Record):
    pass


What = (
    Start
    | Prompt
    | Edit
    | Shell
    | OtherTool
    | UnknownTool
    | Results
    | Request
    | Inquiry
    | Asking
    | Stop
    | End
)


class Usage(Record):
    """The context's size in tokens. 0 means not known."""

    tokens: int = 0
    cached: int = 0
    window: int = 0
    compacts_at: int = 0  # Where the client does that well before the window is full.


class Step(Record):
    """The calls that came from one request to the model. Empty where the host has no record."""

    id: str = ""
    commands: tuple[str, ...] = ()  # One for each call; empty unless the tool is the shell.


class Event(Record):
    name: str  # The host's own.
    session: str
    agent: str  # The session's id, unless it is a subagent.
    cwd: str
    transcript: str
    turn: str
    call: str
    window: int  # In tokens; 0 if the host does not say.
    what: What
    heard: bool  # Whether the answer to this event can reach the model.
    usage: Usage = Usage()  # Few hosts send these along, so ask the host for them.
    attended: bool = False
    lacks_a_shell: bool = False
    can_compact: bool = False  # The model has a tool with which it compacts its own context.
    system_prompt: str = ""
    payload: Json = {}  # noqa: RUF012 - For a host whose answer repeats a part of it.


class Reply(Record):
    """There is no way to allow: the user's own permissions decide that."""

    context: str = ""  # For the model.
    denial: str = ""  # Of a call. At the end of a turn, it sends the agent back.
    notice: str = ""  # For the user.
    command: str = ""  # Runs in place of the shell command that was asked for.
    status: str = ""  # A line that stays on the screen.


class Spoke(Record):
    """In a headless run, the model has answered. The text is empty if it only called tools."""

    text: str
    is_a_piece: bool = False  # It goes on from the last one, if that was a piece too.


class ProviderError(Record):
    """In a headless run, a request to the model has failed."""

    message: str


class Printed(Record):
    """The agent's commands print the pages, and the tool results show what the model got."""

    denial_size: int  # Bytes of a denial that reach the model whole.


class Pushed(Record):
    """The hook hands the pages over, and the host's own record shows what the model got."""


Channel = Printed | Pushed
