"""Which hook context the model had read when it made a call.

In code mode the model writes scripts and sees only what they print, so a tool result proves
nothing. But the rollout numbers each item of the history (`history_sequence`), and says of each
call how far the history went in the request behind it (`sampled_through_sequence`).

A running script is a cell. One that takes long yields, and runs on while the model does other
things, until a call of `wait` hears of its end.
"""

from __future__ import annotations

from cos.hosts import log
from cos.hosts.base import text_of
from cos.hosts.codex import HEAD, turn_start

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cos.model import Json

_YIELDED = "Script running with cell ID "
_NOTHING = -1  # Below every sequence number.


def history_since(rollout: str, offset: int) -> History:
    """From the start of the turn in which `offset` lies, since an older cell may still run."""
    history = History()
    start, _ = turn_start(rollout, offset)
    for _, line in log.forward(rollout, start):
        if b'"response_item"' in line[:HEAD]:
            history.add(log.row_of(line))
        elif b'"task_started"' in line[:HEAD]:
            history.new_turn()
    return history


def contexts_since_compaction(rollout: str) -> list[str]:
    history = History()
    for _, line in log.forward(rollout):
        if b'"compacted"' in line[:HEAD]:
            history = History()
        elif b'"response_item"' in line[:HEAD]:
            history.add(log.row_of(line))
    return [text for _, text in history.contexts]


class History:
    def __init__(self) -> None:
        self.contexts: list[tuple[int, str]] = []  # Each with its sequence number.
        # How far the model had read: at each call, and at its last response.
        self._calls: dict[str, int] = {}
        self._latest = _NOTHING
        # The same for each running cell, by its call until it yields and then by its own id.
        self._running: dict[str, int] = {}
        self._waits: dict[str, str] = {}  # The cell of each call of `wait`.

    def seen_before(self, call: str) -> list[str]:
        """The contexts that were in the request that led to this call."""
        # A call from inside a script has no row, and any running cell may have made it.
        own = self._calls.get(call, self._latest)
        read_through = min([own, *self._running.values()])
        return [text for sequence, text in self.contexts if sequence <= read_through]

    def yielded_cells(self) -> list[str]:
        return [cell for cell in self._running if cell not in self._calls]

    def new_turn(self) -> None:
        """After a resume, nothing will ever be heard of the cells from before."""
        self._running.clear()

    def add(self, row: Json) -> None:
        item = row.get("payload")
        metadata = row.get("metadata")
        if not (isinstance(item, dict) and isinstance(metadata, dict)):
            return
        kind = item.get("type", "")
        read_through = metadata.get("sampled_through_sequence", _NOTHING)
        if item.get("role") == "developer" and "history_sequence" in metadata:
            self.contexts.append((metadata["history_sequence"], text_of(item.get("content"))))
        elif item.get("role") == "assistant":
            self._latest = read_through
        elif kind.endswith("_call"):
            self._add_call(item, read_through)
        elif kind.endswith("_call_output"):
            self._add_output(item)

    def _add_call(self, item: Json, read_through: int) -> None:
        call = item.get("call_id", "")
        self._calls[call] = read_through
        self._latest = read_through
        if item.get("name") == "exec":
            self._running[call] = read_through
        elif item.get("name") == "wait":
            arguments = log.row_of(item.get("arguments", "").encode())
            self._waits[call] = str(arguments.get("cell_id"))

    def _add_output(self, item: Json) -> None:
        call = item.get("call_id", "")
        cell = self._waits.get(call, call)
        if cell not in self._running:
            return
        output = text_of(item.get("output"))
        if call in self._waits and not output.startswith("Script "):
            return  # The wait failed, and says nothing of the cell.
        read_through = self._running.pop(cell)
        if output.startswith(_YIELDED):
            cell_id = output.removeprefix(_YIELDED).partition("\n")[0].strip()
            self._running[cell_id] = read_through
