"""The pages that are on their way to an agent."""

from __future__ import annotations

import json

from cos.model import Chunk, Delivery, Page
from cos.record import Record
from cos.store.agents import Who
from cos.store.ledger import Ledger


def find(ledger: Ledger, delivery_id: str) -> Delivery | None:
    stored = ledger.column("SELECT delivery FROM deliveries WHERE pin = ?", delivery_id)
    if not stored:
        return None
    fields = json.loads(stored[0])
    pages = []
    for page in fields["pages"]:
        chunks = tuple(Chunk(**chunk) for chunk in page["chunks"])
        pages.append(Page(page["text"], chunks))
    notes = tuple((name, text) for name, text in fields["notes"])
    return Delivery(delivery_id, fields["page_size"], tuple(pages), notes)


def save(ledger: Ledger, who: Who, delivery: Delivery) -> None:
    text = json.dumps(delivery, default=Record.fields)
    ledger.rows("INSERT OR REPLACE INTO deliveries VALUES (?, ?, ?)", delivery.id, who.key, text)


def drop(ledger: Ledger, who: Who) -> None:
    ledger.rows("DELETE FROM deliveries WHERE agent = ?", who.key)


def replace(ledger: Ledger, who: Who, delivery: Delivery) -> None:
    """An agent has one delivery under way at a time."""
    drop(ledger, who)
    save(ledger, who, delivery)


def _parts_key(who: Who) -> str:
    """Not the agent's own key, under which a new delivery drops the former."""
    return f"parts of {who.key}"


def note_part(ledger: Ledger, who: Who, number: int, text: str) -> None:
    key = _parts_key(who)
    ledger.rows("INSERT OR REPLACE INTO deliveries VALUES (?, ?, ?)", f"{key} {number}", key, text)


def noted_parts(ledger: Ledger, who: Who) -> list[str]:
    return ledger.column("SELECT delivery FROM deliveries WHERE agent = ?", _parts_key(who))


def forget_parts(ledger: Ledger, who: Who) -> None:
    ledger.rows("DELETE FROM deliveries WHERE agent = ?", _parts_key(who))
