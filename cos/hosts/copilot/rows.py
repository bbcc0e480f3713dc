"""The rows of a session's log. Those of its subagents stand among them, each with an `agentId`."""

from __future__ import annotations

import time

from cos.hosts import log

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from cos.events import Event
    from cos.model import Json

REQUEST = "assistant.turn_start"
LOSSES = ("session.compaction_complete", "session.truncation")
_LOOKS = 50
_PAUSE = 0.02  # Seconds.
_ROUNDING = 0.005
_HEAD = 50  # A row names its type within its first bytes.


def is_of(line: bytes, *kinds: str) -> bool:
    head = line[:_HEAD]
    return any(f'"{kind}"'.encode() in head for kind in kinds)


def _own(event: Event, line: bytes, kinds: tuple[str, ...]) -> Json:
    """Empty unless the row is of one of these kinds, and of the event's agent."""
    row = log.row_of(line) if is_of(line, *kinds) else {}
    if row and (row.get("agentId") or event.session) == event.agent:
        return row
    return {}


def since(event: Event, offset: int, *kinds: str) -> Iterator[tuple[int, Json]]:
    for at, line in log.forward(event.transcript, offset):
        if row := _own(event, line, kinds):
            yield at, row


def last(event: Event, *kinds: str, start: int = 0, end: int | None = None) -> Json:
    """Among the recent ones."""
    for at, line in log.backward(event.transcript, end, most=log.TAIL):
        if at < start:
            break
        if row := _own(event, line, kinds):
            return row
    return {}


def has_a_prompt(event: Event) -> bool:
    """A prompt is logged only once its own hook has ended."""
    return any(is_of(line, "user.message") for _, line in log.forward(event.transcript))


def time_of(row: Json) -> float:
    from datetime import datetime

    return datetime.fromisoformat(row["timestamp"]).timestamp()


def catch_up(event: Event) -> None:
    """Wait for the rows from before this event. The client writes them ten times a second."""
    began = event.payload["timestamp"] / 1000 - _ROUNDING
    for _ in range(_LOOKS):
        for _, line in log.backward(event.transcript, most=log.TAIL):
            if row := log.row_of(line):
                if time_of(row) >= began:
                    return
                break
        time.sleep(_PAUSE)


def is_a_loss(row: Json) -> bool:
    return row.get("type") in LOSSES and log.dig(row, "data", "success") is not False
