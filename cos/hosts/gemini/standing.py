"""The texts that cos adds to every request of a session, and which requests have had them.

A hook's context is escaped, cut with a tool's result, or replaced by a stub later on. Only a
change to the request itself arrives whole, and it lasts for that one request. It goes at the end
of the first message, since to give back a later one would strip the model's own signatures.
"""

from __future__ import annotations

import time
from zlib import crc32

from cos.events import Event, Results, Start
from cos.hosts.notes import Notes
from cos.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    from cos.model import Json

_PAGE = "COS_DELIVERY "
_LEAST_TO_REPLY = 1.0  # Seconds in which nobody reads a target and answers it.
_MAIN = "main"
_POINTER = "Rules were added to this conversation's first message: {}"
_FOR_A_SUBAGENT = (
    "You are a subagent, and share your parent's task. Run `cos anchor` only if a denial says so."
)


class _Marks(Record):
    """What changes with every request. The texts are kept apart, since they can be long."""

    # For each conversation, how many of the texts its last request had. The latest is last.
    had: dict[str, int] = {}  # noqa: RUF012
    proven: int = 0  # How many of them any request has had.
    subagents: int = 0  # Those that are running.
    files: int = 0  # How many of the host's own texts the last request had.
    # Of the last message in the main agent's last request: its position, length and checksum.
    last: list[int] = []  # noqa: RUF012
    summary: int = 0  # The checksum of the last compaction's.
    stopped: float = 0  # When the last turn ended.
    owed: str = ""  # Said before a call, where the client would have dropped it.


class Standing:
    def __init__(self, session: str) -> None:
        self._notes = Notes("gemini", session)

    @property
    def exists(self) -> bool:
        return self._notes.exist

    def begin(self) -> None:
        self._notes.begin()

    def _marks(self) -> _Marks:
        return _Marks(**self._notes.read("marks"))

    def _save(self, marks: _Marks) -> None:
        self._notes.write("marks", marks.fields())

    def _list(self, name: str) -> list[str]:
        texts: list[str] = self._notes.read(name).get("texts", [])
        return texts

    def _append(self, name: str, text: str) -> None:
        self._notes.write(name, {"texts": [*self._list(name), text]})

    def take_in(self, event: Event, context: str) -> str:
        """Keep what has to stand. Returns what is to be said in the answer itself."""
        if not self.exists or not (context or isinstance(event.what, Results)):
            return ""
        with self._notes:
            marks = self._marks()
            is_a_start = isinstance(event.what, Start) or event.name == "BeforeModel"
            if is_a_start or _PAGE in context:
                self._append("texts", context)
                if is_a_start:
                    return ""
                context = _POINTER.format(context[context.index(_PAGE) :].partition("\n")[0])
            elif event.name == "BeforeTool":
                self._save(marks.but(owed=f"{marks.owed}\n\n{context}"))
                return ""
            if marks.owed and isinstance(event.what, Results):
                self._save(marks.but(owed=""))
                return f"{marks.owed}\n\n{context}".strip()
        return context

    def first_message(self, messages: list[Json]) -> Json | None:
        texts = self._list("texts")
        if not (texts and messages):
            return None
        if _conversation(messages) != _MAIN:
            texts = [*texts, _FOR_A_SUBAGENT]
        return messages[0] | {"content": "\n\n".join([messages[0]["content"], *texts])}

    def notice_a_loss(self, messages: list[Json]) -> Literal["compact", "rewind"] | None:
        """No event tells of a compaction or a rewind. After either, the gate begins again."""
        if not (self.exists and messages and _conversation(messages) == _MAIN):
            return None
        with self._notes:
            marks = self._marks()
            summary = _summary(messages)
            last = messages[-1]["content"]
            now = marks.but(last=[len(messages) - 1, len(last), _checksum(last)], summary=summary)
            loss: Literal["compact", "rewind"] | None = None
            if marks.last and summary not in (0, marks.summary):
                loss = "compact"
            elif marks.last and not _goes_on(messages, marks.last):
                loss = "rewind"
            if loss:
                self._notes.write("texts", {})
                self._notes.write("files", {})
                now = now.but(had={_MAIN: 0}, proven=0, files=0)
            if now != marks:
                self._save(now)
        return loss

    def note_request(self, messages: list[Json]) -> None:
        """These are the messages as they go out, after the changes of all hooks."""
        if not messages:
            return
        content = messages[0]["content"]
        with self._notes:
            marks = self._marks()
            texts = self._list("texts")
            number = 0
            while number < len(texts) and texts[number] in content:
                number += 1
            own = content[: content.index(texts[0])] if number else content
            name = _conversation([{"content": own}])
            had = {other: count for other, count in marks.had.items() if other != name}
            now = marks.but(had=had | {name: number}, proven=max(marks.proven, number))
            if name == _MAIN:
                # The main agent goes on only when its subagents have ended, in whatever way.
                now = now.but(had={_MAIN: number}, subagents=0)
                # The user's first prompt follows, and is not to be stored.
                of_the_client = own.partition("</session_context>")[0]
                if [of_the_client] != self._list("first"):
                    self._notes.write("first", {"texts": [of_the_client]})
                now = now.but(files=len(self._list("files")))
            self._save(now)

    def note_a_stop(self) -> None:
        with self._notes:
            self._save(self._marks().but(stopped=time.time()))

    def has_just_stopped(self) -> bool:
        return time.time() - self._marks().stopped < _LEAST_TO_REPLY

    def note_subagents(self, change: int) -> None:
        with self._notes:
            marks = self._marks()
            self._save(marks.but(subagents=max(marks.subagents + change, 0)))

    def note_files(self, text: str) -> None:
        """The client has put a folder's agent files into a result. A subagent's are its own."""
        with self._notes:
            if not self._marks().subagents:
                self._append("files", text)

    def keep_files(self) -> None:
        """The results that held those files may be stubs now, so their text has to stand too."""
        if not self.exists:
            return
        with self._notes:
            texts = self._list("texts")
            for text in self._list("files"):
                if text not in texts:
                    self._append("texts", text)

    def sees_requests(self) -> bool:
        return bool(self._marks().had)

    def witnessed(self) -> list[str]:
        return self._list("texts")[: self._marks().proven]

    def hosts_texts(self) -> list[str] | None:
        marks = self._marks()
        if not marks.had:
            return None
        if marks.subagents:
            return self._list("first")
        return self._list("first") + self._list("files")[: marks.files]

    def is_behind(self) -> bool:
        """Whether an agent that may have made the present call lacks a text that another had."""
        marks = self._marks()
        counts = [count for name, count in marks.had.items() if name != _MAIN]
        if marks.subagents and counts:
            return min(counts[-marks.subagents :]) < marks.proven
        return marks.had.get(_MAIN, marks.proven) < marks.proven


def _checksum(text: str) -> int:
    return crc32(text.encode(errors="replace"))


def _conversation(messages: list[Json]) -> str:
    first = messages[0]["content"]
    if first.startswith("<session_context>"):
        return _MAIN
    return str(_checksum(first.rstrip()))


def _summary(messages: list[Json]) -> int:
    for message in messages[:2]:
        summary = message["content"].partition("<state_snapshot>")[2]
        if summary and message["role"] == "user":
            return _checksum(summary.partition("</state_snapshot>")[0])
    return 0


def _goes_on(messages: list[Json], last: list[int]) -> bool:
    """The client joins the user's messages that follow each other, so one can grow."""
    position, length, checksum = last
    if position >= len(messages):
        return False
    return position == 0 or _checksum(messages[position]["content"][:length]) == checksum
