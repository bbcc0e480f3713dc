"""Notes for whoever owns a path, now or next."""

from __future__ import annotations

from cos.claims import leases
from cos.model import CosError, UsageError
from cos.project import Project
from cos.store import claims
from cos.store.agents import Who
from cos.store.claims import Slot, mark_told, open_slots
from cos.store.index import Index
from cos.store.ledger import Ledger

__all__ = ["Slot", "as_json", "close", "leave", "mark_told", "open_slots"]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cos.model import Json

_LONGEST = 4_000  # Bytes. A note must fit in a hook's reply.


def leave(index: Index, who: Who, path: str, note: str) -> Json:
    from cos.masking import masked

    if not 0 < len(note.strip().encode()) <= _LONGEST:
        raise UsageError(
            f"a note holds from 1 to {_LONGEST:,} bytes", "say what you need changed, and why"
        )
    with Ledger(index.project) as ledger:
        number = claims.add_slot(ledger, path, masked(note), who.session)
        owner = leases.owner(index.project, ledger, path)
    if owner is None:
        message = f"Left slot {number}: it waits for the path's next owner."
        return {"id": number, "to": None, "message": message}
    message = f"Left slot {number}: session {owner.session} gets it with its next tool result."
    return {"id": number, "to": owner.session, "message": message}


def close(index: Index, who: Who, number: int) -> Json:
    with Ledger(index.project) as ledger:
        if not claims.close_slot(ledger, number):
            raise CosError(f"there is no open slot {number}", "`cos site` lists them")
    return {"closed": number, "message": f"Closed slot {number}."}


def as_json(project: Project, ledger: Ledger, slot: Slot) -> Json:
    owner = leases.owner(project, ledger, slot.path)
    return {
        "id": slot.id,
        "path": slot.path,
        "note": slot.note,
        "from": slot.author,
        "to": owner and owner.session,
    }
