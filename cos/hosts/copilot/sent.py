"""The texts that the hook has given to a session's agents, and whether they arrived.

The client masks what looks like a password in a tool's result, and its log shows that. The context
before a call is never altered, so such a text is given again there. But that context is not
logged, and a resumed session has lost it, as it has the context of its start.
"""

from __future__ import annotations

import time
from zlib import crc32

from cos.events import Event, Start
from cos.hosts import log
from cos.hosts.copilot import rows
from cos.hosts.notes import Notes
from cos.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    from cos.model import Json

_PAGE = "COS_DELIVERY "
_LANDMARK = 200  # Bytes by which the end of the log is known again.
_HOLDERS = ("tool.execution_complete", "user.message")
_DECIDING = (
    "preToolUse",
    "agentStop",
    "subagentStop",
)  # The events that are worth a wait for the log.
_COMPACTING = "compacting"
_AGAIN = "cos: the client has altered these rules on their way, so here they are again."


class _Text(Record):
    agent: str
    at: float  # When it was given.
    offset: int  # The log's size then. Rows from before may still be to come.
    text: str
    # "lasting" was found whole in the log. "passing" is in no row, and lasts until the client ends.
    state: Literal["unseen", "lasting", "passing"]


class Sent:
    def __init__(self, session: str) -> None:
        self._session = session
        self._notes = Notes("copilot", session)

    @property
    def exists(self) -> bool:
        return self._notes.exist

    def begin(self) -> None:
        self._notes.begin()

    def top_session(self) -> str:
        """A subagent's own subagent names only its parent."""
        return str(self._notes.read("subagent").get("of", self._session))

    def _texts(self) -> list[_Text]:
        return [_Text(**fields) for fields in self._notes.read("texts").get("all", ())]

    def _save(self, texts: list[_Text]) -> None:
        self._notes.write("texts", {"all": [one.fields() for one in texts]})

    def take_in(self, event: Event, context: str) -> str:
        """Note what the answer to an event says. Returns that, with what has to be said again."""
        if event.name == "subagentStart":
            own = Notes("copilot", event.agent)
            own.begin()
            with own:
                own.write("subagent", {"of": event.session})
        is_unaltered = event.name in ("sessionStart", "preToolUse")
        if not (context or is_unaltered):
            return ""
        with self._notes:
            before = self._texts()
            texts = list(before)
            again: list[str] = []
            if event.name == "preToolUse":
                texts, again = _checked(event, texts)
            elif event.what == Start("resume"):
                again = [one.text for one in texts if _is_lost_on_resume(one, event)]
            elif event.name == "sessionStart":
                texts = []
            if context and (_PAGE in context or event.name == "sessionStart"):
                new = _given(event, context)
                is_kept = _PAGE in context or not again  # A resume says the same every time.
                texts += [new.but(state="passing") if is_unaltered else new] if is_kept else []
            if texts != before:
                self._save(texts)
            marks = self._notes.read("marks")
            if event.agent not in marks:
                self._mark(event, marks)
        return "\n\n".join(filter(None, [*again, context]))

    def _mark(self, event: Event, marks: Json) -> int:
        end = _end_of_the_last_row(event.transcript)
        renewed = marks | {event.agent: [end, _landmark(event, end)]}
        if renewed != self._notes.read("marks"):
            self._notes.write("marks", renewed)
        return end

    def note_a_compaction(self) -> None:
        """It has begun, and goes on in the background."""
        if self.exists:
            with self._notes:
                self._notes.write("marks", self._notes.read("marks") | {_COMPACTING: True})

    def notice_a_loss(self, event: Event) -> Literal["compact", "rewind"] | None:
        """No event tells when a compaction has ended. A rewind cuts the log."""
        if not self.exists:
            return None
        if _COMPACTING in self._notes.read("marks"):
            rows.catch_up(event)
        with self._notes:
            marks = self._notes.read("marks")
            if event.agent not in marks:
                self._mark(event, marks)
                return None
            offset, landmark = marks[event.agent]
            is_cut = landmark != _landmark(event, offset)
            end = self._mark(event, marks)
            endings = [row for at, row in rows.since(event, offset, *rows.LOSSES) if at < end]
            if endings:
                marks = self._notes.read("marks")
                marks.pop(_COMPACTING, None)
                self._notes.write("marks", marks)
            if not (is_cut or any(map(rows.is_a_loss, endings))):
                return None
            self._save([one for one in self._texts() if one.agent != event.agent])
        return "rewind" if is_cut else "compact"

    def witnessed(self, event: Event, offset: int) -> list[str]:
        """Those that were whole in the agent's last request."""
        texts = [one for one in self._texts() if one.agent == event.agent and one.offset >= offset]
        request, logged = _in_the_last_request(event, texts)
        found = []
        for one in texts:
            is_whole = one.state != "unseen" or any(one.text in text for text in logged)
            if is_whole and one.at <= request:
                found.append(one.text)
        return found


def _is_lost_on_resume(one: _Text, event: Event) -> bool:
    return one.state == "passing" and one.agent == event.agent


def _checked(event: Event, texts: list[_Text]) -> tuple[list[_Text], list[str]]:
    """The texts as they now stand, and those that did not arrive as they were given."""
    unseen = [one for one in texts if one.state == "unseen" and one.agent == event.agent]
    request, logged = _in_the_last_request(event, unseen)
    checked = []
    again = []
    for one in texts:
        if one not in unseen or one.at > request:
            checked.append(one)
        elif any(one.text in text for text in logged):
            checked.append(one.but(state="lasting"))
        else:
            again.append(one.text)
            checked.append(_given(event, one.text).but(state="passing"))
    return checked, [_AGAIN, *again] if again else []


def _given(event: Event, text: str) -> _Text:
    return _Text(event.agent, time.time(), log.size(event.transcript), text, "unseen")


def _in_the_last_request(event: Event, texts: list[_Text]) -> tuple[float, list[str]]:
    """When it began, or 0, and those of its messages that came after the first of the texts."""
    if not texts:
        return 0, []
    offset = min(one.offset for one in texts)
    request, sent = _search(event, offset)
    if event.name in _DECIDING and request < max(one.at for one in texts):
        rows.catch_up(event)
        return _search(event, offset)
    return request, sent


def _search(event: Event, offset: int) -> tuple[float, list[str]]:
    request = 0.0
    sent: list[str] = []
    waiting: list[str] = []
    for _, row in rows.since(event, offset, rows.REQUEST, *_HOLDERS):
        if row["type"] == rows.REQUEST:
            request = rows.time_of(row)
            sent += waiting
            waiting = []
        elif _PAGE in (text := _text_in(row)):
            waiting.append(text)
    return request, sent


def _text_in(row: Json) -> str:
    data = row.get("data")
    return str(log.dig(data, "result", "content") or log.dig(data, "transformedContent") or "")


def _end_of_the_last_row(path: str) -> int:
    """The client may be in the middle of the next."""
    for at, _ in log.backward(path):
        return at
    return 0


def _landmark(event: Event, offset: int) -> int:
    if not offset or log.size(event.transcript) < offset:
        return 0
    with open(event.transcript, "rb") as file:
        file.seek(max(offset - _LANDMARK, 0))
        return crc32(file.read(min(offset, _LANDMARK)))
