"""What a step of the gate gives back: a verdict, and effects for the hook to carry out."""

from __future__ import annotations

from cos.gate.state import Approval, Arrival, Granted, State
from cos.model import AnchorCall, Delivery, Notes, Task, size_of
from cos.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Literal

    from cos.model import LoadKind

    # The ledger records these words.
    Obstacle = Literal[
        "same-step", "unanchored", "overflow", "elsewhere", "loading", "late", "waiting"
    ]


class Allow(Record):
    """The gate has no objection. The user's own permissions still decide."""


class Repair(Record):
    """An edit to broken rules goes through, or nobody could mend them."""


class Advise(Record):
    """The call would be denied, but the gate only advises."""

    reason: str


class Deny(Record):
    reason: str
    text: str  # For the model.


Verdict = Allow | Repair | Advise | Deny


class LoadRequest(Record):
    """A delivery to be planned: the part of a task's closure that the agent does not hold."""

    id: str  # The load's key; after a dot, how often its pages were cut anew.
    kind: LoadKind
    task: Task
    held: dict[str, str]
    page_size: int
    approval: Approval = Granted()
    notes: Notes = ()
    call: AnchorCall | None = None  # The command that asked for it, if one did.
    lacking: tuple[str, ...] = ()  # For a late load, the governing rules that set it off.
    by_host: tuple[str, ...] = ()  # For a load that the host made by itself, its rules.
    heads: dict[str, int] = {}  # noqa: RUF012 - How much of a rule's text the host gives.
    arrived: tuple[Arrival, ...] = ()  # A rule that only repeats one of these needs no text.
    joins: Delivery | None = None  # The delivery under way, if its pages are to follow those.


class Tell(Record):
    """Context for the model."""

    text: str


class Notify(Record):
    """A line for the user."""

    text: str


class RecordLoad(Record):
    request: LoadRequest


class AmendLoad(Record):
    """The rest of a load goes out in new pages."""

    request: LoadRequest


class SupersedeLoad(Record):
    """Another load takes over what has not arrived."""

    key: str
    arrived: tuple[str, ...]


class CompleteLoad(Record):
    key: str
    is_proven: bool


class SaveDelivery(Record):
    """Keep these pages in place of the agent's former ones."""

    delivery: Delivery


class ForgetParts(Record):
    """Drop the notes of what the other handlers gave."""


_LoadEffect = RecordLoad | AmendLoad | SupersedeLoad | CompleteLoad
Effect = Tell | Notify | _LoadEffect | SaveDelivery | ForgetParts


class Outcome(Record):
    """A step's state and effects so far. The gate's functions take one and return another."""

    state: State
    effects: tuple[Effect, ...] = ()

    def having(self, **changes: Any) -> Outcome:
        """With some fields of the state changed."""
        return Outcome(self.state.but(**changes), self.effects)

    def plus(self, *effects: Effect) -> Outcome:
        return Outcome(self.state, self.effects + effects)

    def room_left(self, room: int) -> int:
        """How much of `room` is not taken by what the model is told already."""
        for effect in self.effects:
            if isinstance(effect, Tell):
                room -= size_of(effect.text) + len("\n\n")
        return room
