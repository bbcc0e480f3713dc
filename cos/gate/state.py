"""What the gate knows of one agent."""

from __future__ import annotations

from cos.model import Chunk, Task
from cos.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    # An agent may have no shell, and a host's record does not always say so. A subagent that was
    # told to run a command, and let a step pass without running any, is taken to have none.
    ShellUse = Literal["unknown", "told", "none", "used"]


class Granted(Record):
    """The user has replied to the target, or nobody is there to ask."""


class Unasked(Record):
    """The task is small, so it goes on without a reply."""


class Awaited(Record):
    """The user has not replied to the target."""

    turn: str  # The turn that declared the target, while it runs. A message in it is no reply.


class Unconfirmed(Record):
    """A prompt came, but only the transcript can tell whether a person typed it, and that lags."""

    turn: str


Approval = Granted | Unasked | Awaited | Unconfirmed


class OnTarget(Record):
    """Nothing suggests that the agent works on anything but its target."""


class InDoubt(Record):
    """The user has written since the agent anchored, and may have asked for other work."""


class Asked(Record):
    """The running step has edits elsewhere, and the agent is being asked about them."""

    paths: tuple[str, ...]


class Course(Record):
    """What has become of a task that the agent declared."""

    is_large: bool = False
    edited: tuple[str, ...] = ()  # The first few files.
    folders: tuple[str, ...] = ()  # Those of all the files that it has edited.
    focus: OnTarget | InDoubt | Asked = OnTarget()


class Undeclared(Record):
    """There was nothing to choose, so the task is whatever the user asks."""


class Unanchored(Record):
    """The agent has declared no task."""


class Anchored(Record):
    task: Task
    approval: Approval
    course: Course | Undeclared = Course()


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

    @classmethod
    def of(cls, turns: tuple[str, ...], chunks: list[Chunk]) -> Arrival:
        rules = {chunk.name: chunk.hash for chunk in chunks}
        return cls(turns, rules, tuple(chunk.name for chunk in chunks if chunk.is_abridged))


class Expected(Record):
    """Rules that the host is thought to load by itself. Its record has yet to show that."""

    rules: dict[str, str]
    # Of the rule at which the host cuts a file: its id, and how many characters come before that.
    heads: dict[str, int] = {}  # noqa: RUF012
    offset: int = 0  # The transcript's size before it does.
    turn: str = ""
    paths: tuple[str, ...] = ()  # The files whose reading brings them.
    is_to_come: bool = False  # They come with the results of the step that is running.


class Joined(Record):
    """A later load, whose pages were put at the end of a delivery."""

    key: str
    first_page: int


class Pending(Record):
    """How far a delivery has come."""

    id: str
    missing: tuple[int, ...]  # Page numbers.
    pushed: tuple[int, ...] = ()  # Missing pages that the hook has handed over.
    offset: int = 0  # The transcript's size before the first of those.
    turns: tuple[str, ...] = ()  # The turns in which the other pages arrived.
    is_proven: bool = True  # False once a page had to be taken on trust.
    ahead: tuple[int, ...] = ()  # Pages that no call has needed yet. Nothing waits for them.
    told: tuple[int, ...] = ()  # Of those, the ones given beside the running step's calls.
    joined: tuple[Joined, ...] = ()
    too_early: tuple[str, ...] = ()  # The files and commands of calls that ran ahead of `pushed`.

    @property
    def key(self) -> str:
        """That of the first load, which stays when the pages are cut anew."""
        return self.id.partition(".")[0]

    def open_loads(self) -> list[str]:
        """The keys of those that still miss a page."""
        keys = []
        for number in self.missing:
            later = [load.key for load in self.joined if load.first_page <= number]
            keys.append(later[-1] if later else self.key)
        return list(dict.fromkeys(keys))

    @property
    def unsent(self) -> list[int]:
        return [number for number in self.missing if number not in self.pushed]


class RewindCheck(Record):
    """The latest search for a rewind."""

    turn: str = ""
    bookmark: str = ""  # The host's own note of how far it searched.


class State(Record):
    stage: Stage = Unanchored()
    arrivals: tuple[Arrival, ...] = ()
    expected: tuple[Expected, ...] = ()
    pending: Pending | None = None
    anchor_is_running: bool = False  # A `cos anchor` is in the message whose tools are running.
    shell: ShellUse = "unknown"
    away: bool = False  # Whether the agent was last told that the user is away.
    restores: int = 0  # Compactions in a row that came right after the rules had returned.
    page_size: int = 0  # In bytes, once the host has cut a page. Until then 0.
    rewind_check: RewindCheck = RewindCheck()
    awaits_parts: bool = False  # Other handlers were to give the `always` rules to a new context.
    was_answered: bool = False  # In this turn the user has approved a plan or answered a question.

    @property
    def task(self) -> Task | None:
        if isinstance(self.stage, Unanchored):
            return None
        return self.stage.task

    @property
    def declared_task(self) -> Task | None:
        if isinstance(self.stage, Anchored) and isinstance(self.stage.course, Undeclared):
            return None
        return self.task

    @property
    def is_loading(self) -> bool:
        return bool(self.pending and set(self.pending.missing) - set(self.pending.ahead))

    @property
    def course(self) -> Course | None:
        """None unless the agent works on a task that it has declared."""
        if isinstance(self.stage, Anchored) and isinstance(self.stage.course, Course):
            return self.stage.course
        return None

    @property
    def is_frozen(self) -> bool:
        """From a declared task's first edit on, reading a file brings no rules."""
        return bool(self.course and self.course.edited)

    @property
    def is_in_doubt(self) -> bool:
        return bool(self.course and not isinstance(self.course.focus, OnTarget))

    @property
    def takes_parts(self) -> bool:
        """Whether a context that goes on is given the `always` rules."""
        return self.awaits_parts or not (self.arrivals or self.expected or self.pending)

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
        if self.is_loading:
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

    def expected_rules(self) -> dict[str, str]:
        rules: dict[str, str] = {}
        for expected in self.expected:
            rules.update(expected.rules)
        return rules

    def expected_heads(self) -> dict[str, int]:
        heads: dict[str, int] = {}
        for expected in self.expected:
            heads.update(expected.heads)
        return heads

    def held_or_expected(self) -> dict[str, str]:
        """The rules that need no sending."""
        return self.held() | self.expected_rules()

    def held_whole(self) -> set[str]:
        """The ids of the rules whose latest text came with all its items."""
        whole: set[str] = set()
        for arrival in self.arrivals:
            whole.update(arrival.rules)
            whole.difference_update(arrival.abridged)
        return whole
