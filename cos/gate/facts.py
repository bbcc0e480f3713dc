"""What the gate may ask of the world. Only type checkers import this.

The answers are worked out when they are asked for, so an edit check pays for few of them. Asking
changes nothing.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Protocol

from cos.events import Channel
from cos.gate.outcome import LoadRequest
from cos.gate.state import Course, Expected
from cos.model import Delivery, Notes, Page, Task


class Terms(Protocol):
    """What decides whether a target waits. `cos anchor` has to know that as well as the hook."""

    @property
    def turn(self) -> str:
        """Empty where the host names none."""

    @property
    def all_are_large(self) -> bool:
        """Whether the settings make every task wait."""

    def asks(self) -> bool:
        """Whether a large task has to wait for the user's reply."""

    def size_of_roots(self, task: Task) -> int:
        """The bytes that its roots bring."""


class Facts(Terms, Protocol):
    session: str
    is_subagent: bool
    is_unattended: bool  # By `COS_MODE` or by `cos away`.
    is_away: bool
    enforces: bool  # Otherwise the gate only advises.
    channel: Channel
    batches: bool  # One `Returned` follows all the calls of a message.
    loads_with_reads: bool  # The host gives some agent files with the results of reads.
    room: int  # Bytes of context that the reply can take. 0 if the model will not hear it.
    most_room: int  # Those that an empty reply can take.

    # The rules.

    def has_rules(self) -> bool: ...

    def must_anchor(self) -> bool:
        """Whether there are rules to choose from, or the settings ask for a target."""

    def has_rules_on_request(self) -> bool:
        """Also in agent files, where they are only offered."""

    def closure(self, task: Task) -> list[str]:
        """The ids of the rules that a task needs."""

    def outdated(self, task: Task, held: dict[str, str], is_declared: bool) -> list[str]:
        """The ids of those that are held with another text than they now have, and must come again.

        A declared task keeps its rules as they were, but for those of agent files.
        """

    def governors(self, paths: Sequence[str], commands: Sequence[str]) -> list[str]:
        """The ids of the rules that name these paths or commands."""

    def mends_broken_rules(self, paths: Sequence[str]) -> bool:
        """Whether these are all rule files, and the rules have errors."""

    def withheld_among(self, rules: Collection[str]) -> tuple[list[str], list[str]]:
        """The rules that an unattended run withholds, and those of which it withholds items."""

    def corpus_map(self, room: int) -> str: ...

    def least_map_size(self, room: int) -> int:
        """The size of the shortest map that names every file; 0 if even that has no room."""

    # Deliveries.

    def cos(self) -> str:
        """How the agent's shell calls cos for this project."""

    def new_key(self) -> str: ...

    def page_size(self) -> int:
        """The bytes of a page that the host's channel is expected to pass on whole."""

    def shell_output_size(self) -> int:
        """The bytes of a command's output that the host passes on whole."""

    def plan(self, request: LoadRequest) -> Delivery: ...

    def delivery(self, delivery_id: str) -> Delivery | None:
        """One that an earlier step planned."""

    def parts(self, expected: Collection[str]) -> Delivery | None:
        """The `always` rules but for these, as other handlers give them. None if they give none."""

    def parts_handed_over(self) -> str:
        """What those handlers have noted that they gave."""

    def is_outdated(self, pages: Sequence[Page]) -> bool:
        """Whether a rule on these pages has changed or gone."""

    def state_notes(self, task: Task | None) -> Notes: ...

    def history_notes(self, task: Task | None, is_short: bool) -> Notes: ...

    # The host's record.

    def can_prove(self) -> bool:
        """Whether it will ever be known that a pushed text arrived."""

    def lacks_a_shell(self) -> bool:
        """Whether the record shows that the model is offered none."""

    def transcript_size(self) -> int: ...

    def witnessed(self, offset: int) -> list[str]:
        """The pushed texts, from `offset` on, that the model had read when it made this call."""

    def open_scripts(self, offset: int) -> list[str]:
        """The running scripts that stand in the way of that proof."""

    def surviving(self, turns: set[str], bookmark: str) -> tuple[set[str], str]:
        """Those of `turns` that no rewind has dropped, and the next bookmark."""

    # The rules that the host loads by itself.

    def loaded_first(self) -> Expected:
        """Those that a new context will have."""

    def loaded_with(self, reads: Sequence[str], held: Collection[str]) -> dict[str, str]:
        """Those, beside the `held` ones, that come with the reading of these files."""

    def shown_as_loaded(self, expected: Expected) -> Expected | None:
        """As much of it as was in the model's last request. None if nothing can show that."""

    def loaded_unasked(self, rules: Collection[str]) -> dict[str, str]:
        """Those of these rules that the host's record shows, though nothing foretold them."""

    # People and other agents.

    def prompt_as_intent(self) -> str: ...

    def joined_turn(self, turn: str) -> bool:
        """Whether this prompt was typed while that turn was still running."""

    def was_scheduled(self, turn: str) -> bool:
        """Whether a timer sent the prompt of that turn."""

    def parent_task(self) -> Task | None: ...

    def parent_course(self) -> Course | None: ...

    def parent_waits(self, is_large: bool) -> bool:
        """Whether a subagent's work, large or small, has to wait for a reply to its parent."""

    def inherited(self, task: Task) -> dict[str, str]:
        """The rules that a subagent took over with its parent's context, with their hashes."""
