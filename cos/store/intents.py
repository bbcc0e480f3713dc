"""The intents that the ledger remembers, with the roots that were chosen for them."""

from __future__ import annotations

import json

from cos.store.ledger import Ledger

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

_RECENT_LOADS = 3_000


def holding(ledger: Ledger, pieces: Collection[str], most: int) -> list[tuple[str, list[str]]]:
    """The latest intents that hold any of these pieces of text, unless routing chose the roots."""
    holds_one = " OR ".join(["intent LIKE ?"] * len(pieces))
    # Each prompt and each read may make a load. Those have no roots, and must not crowd out others.
    query = f"""SELECT intent, roots FROM (
            SELECT id, intent, roots, routed FROM loads
            WHERE kind NOT IN ('start', 'prompt', 'ahead', 'host')
            ORDER BY id DESC LIMIT {_RECENT_LOADS}
        ) WHERE NOT routed AND roots != '[]' AND ({holds_one})
        ORDER BY id DESC LIMIT ?"""
    patterns = [f"%{piece}%" for piece in pieces]
    return [(intent, json.loads(roots)) for intent, roots in ledger.rows(query, *patterns, most)]
