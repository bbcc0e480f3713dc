"""What happens to an agent, as far as the gate cares."""

from __future__ import annotations

from cos.model import AnchorCall
from cos.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal


class Started(Record):
    """A context begins. Only `resume` still holds what the former one did."""

    how: Literal["new", "resume", "compact", "rewind"]
    has_parts: bool = False  # Other handlers give it the `always` rules.
    may_lack_a_shell: bool = False


class Prompted(Record):
    by_a_person: bool
    is_an_answer: bool = False
    commands: tuple[str, ...] = ()  # The governed commands that it names.


class Call(Record):
    """A tool is about to run."""

    paths: tuple[str, ...] = ()  # What it writes, from the project's root.
    commands: tuple[str, ...] = ()  # The first words of the governed commands in it.
    is_shell: bool = False
    anchors: bool = False  # It runs `cos anchor`.
    publishes: bool = False  # It commits, pushes or the like.
    reads: tuple[str, ...] = ()  # The governed files that it is going to show.
    follows_an_answer: bool = False

    @property
    def needs_a_task(self) -> bool:
        return bool(self.paths) or self.publishes


class Fetch(Record):
    """A `cos anchor` command that was meant to print a page, and what the model got of it."""

    delivery: str  # Empty if the command names none.
    page: int  # 0 if the command names none.
    output: str
    is_unfiltered: bool  # No pipe or redirect can have cut it.


class Returned(Record):
    """Tools have run, and their results are about to go to the model."""

    outputs: tuple[str, ...] = ()
    anchors: tuple[tuple[str, AnchorCall], ...] = ()  # Each with the key for its load.
    fetches: tuple[Fetch, ...] = ()
    printed: str = ""  # What the `cos anchor` commands among them showed.
    did_other_work: bool = False  # Some tool did something else than load rules.
    reads: tuple[str, ...] = ()  # The governed files that they showed, from the project's root.
    has_an_answer: bool = False  # The user has approved a plan, or answered a question.


class Stopped(Record):
    """The agent's turn has ended."""

    is_the_end: bool = False  # Of the session, in which there may have been no request at all.


class Observed(Record):
    """Nothing has happened but that the host's record may show more."""


Event = Started | Prompted | Call | Returned | Stopped | Observed
