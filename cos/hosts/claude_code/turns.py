"""What only the transcript says of a turn: who started it, and whether the model still has it."""

from __future__ import annotations

import time

from cos.hosts import log
from cos.hosts.claude_code.clearing import Response, has_cleared, response_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from cos.events import Event
    from cos.model import Json

_LAG = 0.4  # Seconds to wait for the transcript, whose rows appear 50 to 80 ms late.


def is_from_a_program(event: Event, turn: str) -> bool:
    """A timer's prompt looks like a person's to the hook. Its row tells them apart."""
    for _ in _attempts(event):
        rows = _rows_of_turn(event.transcript, turn)
        if not rows:
            continue
        if any(row.get("turnOrigin") == "scheduled" for row in rows):
            return True
        # Later rows may be messages that joined the turn, so only the first names its sender.
        return log.dig(rows[-1], "origin", "kind") not in ("human", None)
    return False


def surviving_rewinds(event: Event, turns: set[str], landmark: str) -> tuple[set[str], str]:
    """Those of `turns` that lie on the way up from the current prompt, and the next landmark.

    The way ends where the client has cleared its old tool results.
    A landmark is a row's id, followed by the turns that were on the way up from that row.
    """
    for _ in _attempts(event):
        found = _search(event, turns, landmark)
        if found:
            return found
    return turns, landmark  # Nothing shows a rewind.


def _attempts(event: Event) -> Iterator[None]:
    # A subagent has neither timers nor rewinds.
    if event.agent == event.session and log.size(event.transcript):
        yield from looks()


def looks() -> Iterator[None]:
    """One for each look at the transcript, until a late row must have appeared."""
    deadline = time.monotonic() + _LAG
    yield
    while time.monotonic() < deadline:
        time.sleep(0.03)
        yield


def _rows_of_turn(transcript: str, turn: str) -> list[Json]:
    """The rows that carry one prompt's id, last first."""
    found: list[Json] = []
    for _, line in log.backward(transcript):
        if b'"promptId"' not in line:
            continue
        if turn.encode() in line:
            found.append(log.row_of(line))
        elif found:
            break
    return found


def _search(event: Event, turns: set[str], landmark: str) -> tuple[set[str], str] | None:
    """None if the current prompt's row is not written yet."""
    known_row, _, known_turns = landmark.partition(" ")
    newest = ""
    met = {event.turn}
    later: Response | None = None
    for row in _ancestors(event):
        newest = newest or row["uuid"]
        if response := response_in(row):
            if has_cleared(response, later or _running_response(event, response)):
                break
            later = response
        if row["uuid"] == known_row:
            met.update(known_turns.split())
            break
        met.add(row.get("promptId", ""))
        if turns <= met:
            break
    if not newest:
        return None
    surviving = turns & met
    return surviving, " ".join([newest, *surviving])


def _running_response(event: Event, last: Response) -> Response:
    """The one that holds the present call. Only after a pause is its row worth waiting for."""
    now = last.but(at=time.time())
    if not now.follows_a_pause(last):
        return now
    for _ in looks():
        for _, line in log.backward(event.transcript, most=log.TAIL):
            found = response_in(log.row_of(line))
            if found and found.follows_a_pause(last):
                return found
            if found:
                break
    return now.but(tokens=0)  # Nothing shows that the results are still there.


def _ancestors(event: Event) -> Iterator[Json]:
    """The current turn's last row, its parent, and so on. A rewind leaves other rows between."""
    key = "promptId"
    wanted = event.turn
    for _, line in log.backward(event.transcript):
        if wanted.encode() not in line:
            continue
        row = log.row_of(line)
        if "uuid" not in row or row.get(key) != wanted:
            continue
        yield row
        key = "uuid"
        # The row of a compaction has only a logical parent.
        wanted = row.get("parentUuid") or row.get("logicalParentUuid") or ""
        if not wanted:
            return
