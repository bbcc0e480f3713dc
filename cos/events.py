"""What a host reports and what cos answers, in terms that no host owns."""

from __future__ import annotations

from cos.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    from cos.model import Json

    Source = Literal["startup", "resume", "clear", "fork", "compact", "subagent"]


class Start(Record):
    source: Source


class Prompt(Record):
    text: str
    human: bool


class Edit(Record):
    """An edit tool is about to run."""

    paths: tuple[str, ...]


class Shell(Record):
    """A shell command is about to run."""

    command: str
    arguments: Json


class Result(Record):
    call: str
    command: str  # Empty unless the tool is the shell.
    output: str


class Results(Record):
    """Tools have run, and the model's next request is being put together."""

    results: tuple[Result, ...]


class Stop(Record):
    message: str


class End(Record):
    pass


class Event(Record):
    name: str  # The host's own.
    session: str
    agent: str  # The session's id, unless it is a subagent.
    cwd: str
    transcript: str
    turn: str
    call: str
    window: int  # In tokens; 0 if the host does not say.
    what: Start | Prompt | Edit | Shell | Results | Stop | End
    heard: bool  # Whether the answer to this event can reach the model.


class Reply(Record):
    """There is no way to allow: the user's own permissions decide that."""

    context: str = ""  # For the model.
    denial: str = ""
    notice: str = ""  # For the user.
    command: str = ""  # Runs in place of the shell command that was asked for.
