"""What the gate knows of one agent."""

from __future__ import annotations

from cos.model import Task
from cos.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    # A subagent may have no shell, and no host says so. One that was told to run a command, and
    # let a step pass without running any, is taken to have none.
    ShellUse = Literal["unknown", "told", "none", "used"]


class Granted(Record):
    """The user has replied to the target, or nobody is there to ask."""


class Awaited(Record):
    """The user has not replied to the target."""

    turn: str  # The turn that declared the target, while it runs. A message in it is no reply.


class Unconfirmed(Record):
    """A prompt came, but only the transcript can tell whether a person typed it, and that lags."""

    turn: str


Approval = Granted | Awaited | Unconfirmed


class Unanchored(Record):
    """The agent has declared no task."""


class Anchored(Record):
    task: Task
    approval: Approval


class Overflow(Record):
    """Each restore sets off the next compaction: the task's rules do not fit the window."""

    task: Task
    approval: Approval


Stage = Unanchored | Anchored | Overflow


class Arrival(Record):
    """Rules that were seen to reach the model."""

    turns: tuple[str, ...]  # The turns that brought them. A rewind of any takes them away.
    rules: dict[str, str]  # Each id with the hash of the text that arrived.
    abridged: tuple[str, ...] = ()  # Those that came without their [try] and [useful] items.


class Pending(Record):
    """How far a delivery has come."""

    id: str
    missing: tuple[int, ...]  # Page numbers.
    pushed: tuple[int, ...] = ()  # Missing pages that the hook has handed over.
    offset: int = 0  # The transcript's size before the first of those.
    turns: tuple[str, ...] = ()  # The turns in which the other pages arrived.
    is_proven: bool = True  # False once a page had to be taken on trust.


class RewindCheck(Record):
    """The latest search for a rewind."""

    turn: str = ""
    bookmark: str = ""  # The host's own note of how far it searched.


class State(Record):
    stage: Stage = Unanchored()
    arrivals: tuple[Arrival, ...] = ()
    pending: Pending | None = None
    anchor_is_running: bool = False  # A `cos anchor` is in the message whose tools are running.
    shell: ShellUse = "unknown"
    away: bool = False  # Whether the agent was last told that the user is away.
    restores: int = 0  # Compactions in a row that came right after the rules had returned.
    page_size: int = 0  # In bytes, once the host has cut a page. Until then 0.
    rewind_check: RewindCheck = RewindCheck()

    @property
    def task(self) -> Task | None:
        if isinstance(self.stage, Unanchored):
            return None
        return self.stage.task

    @property
    def awaits_reply(self) -> bool:
        return not isinstance(self.stage, Unanchored) and isinstance(self.stage.approval, Awaited)

    @property
    def name(self) -> str:
        """The word for this state in `cos status`."""
        if isinstance(self.stage, Unanchored):
            return "raised"
        if isinstance(self.stage, Overflow):
            return "overflow"
        if self.pending:
            return "loading"
        if self.awaits_reply:
            return "waiting"
        return "open"

    def held(self) -> dict[str, str]:
        """The id of each rule in the agent's context, with the hash of its latest text."""
        held: dict[str, str] = {}
        for arrival in self.arrivals:
            held.update(arrival.rules)
        return held

    def held_whole(self) -> set[str]:
        """The ids of the rules whose latest text came with all its items."""
        whole: set[str] = set()
        for arrival in self.arrivals:
            whole.update(arrival.rules)
            whole.difference_update(arrival.abridged)
        return whole
