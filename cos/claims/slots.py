"""Notes for whoever owns a path, now or next."""

from __future__ import annotations

import time

from cos.claims import leases
from cos.model import CosError, UsageError
from cos.record import Record
from cos.store.agents import Who
from cos.store.index import Index
from cos.store.ledger import Ledger

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cos.model import Json

_LONGEST = 4_000  # Bytes. A note must fit in a hook's reply.


class Slot(Record):
    id: int
    at: float
    path: str
    note: str
    author: str
    told: str  # The last session that was given it.


def open_slots(ledger: Ledger) -> list[Slot]:
    return [
        Slot(*row)
        for row in ledger.rows(f"SELECT {', '.join(Slot.names)} FROM slots WHERE closed IS NULL")
    ]


def leave(index: Index, who: Who, path: str, note: str) -> Json:
    from cos.masking import masked

    if not 0 < len(note.strip().encode()) <= _LONGEST:
        raise UsageError(
            f"a note holds from 1 to {_LONGEST:,} bytes", "say what you need changed, and why"
        )
    with Ledger(index.project) as ledger:
        row = (time.time(), path, masked(note), who.session)
        number = ledger.insert("INSERT INTO slots VALUES (NULL, ?, ?, ?, ?, '', NULL)", *row)
        owner = leases.owner(ledger, path)
    reader = (
        f"session {owner.session} gets it with its next tool result"
        if owner
        else "it waits for the path's next owner"
    )
    return {
        "id": number,
        "to": owner and owner.session,
        "message": f"Left slot {number}: {reader}.",
    }


def close(index: Index, who: Who, number: int) -> Json:
    with Ledger(index.project) as ledger:
        sql = "UPDATE slots SET closed = ? WHERE id = ? AND closed IS NULL"
        if not ledger.change(sql, time.time(), number):
            raise CosError(f"there is no open slot {number}", "`cos site` lists them")
    return {"closed": number, "message": f"Closed slot {number}."}


def mark_told(ledger: Ledger, slot: Slot, session: str) -> None:
    ledger.rows("UPDATE slots SET told = ? WHERE id = ?", session, slot.id)
