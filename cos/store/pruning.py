"""Dropping old history, in transactions so short that hooks do not wait."""

from __future__ import annotations

import json

from cos.store.ledger import Ledger

_EACH = "(SELECT value FROM json_each(?))"
_AGENT_KEY = "consumer || ' ' || session || ' ' || agent"


def prune(ledger: Ledger, before: float, write: bool) -> dict[str, int]:
    """Returns how many rows of each kind go."""
    copy = ledger.snapshot()

    def column(sql: str) -> list[object]:
        return [row[0] for row in copy.execute(sql, {"before": before})]

    loads = column("SELECT id FROM loads WHERE at < :before")
    facts = column("SELECT rowid FROM facts WHERE at < :before")
    agents = column(f"SELECT {_AGENT_KEY} FROM agents WHERE seen < :before")
    in_use = "SELECT hash FROM load_rules JOIN loads ON load = id WHERE at >= :before"
    texts = column(f"SELECT hash FROM texts WHERE hash NOT IN ({in_use})")
    (newest,) = column("SELECT coalesce(max(id), 0) FROM loads WHERE at >= :before")
    if write:
        _delete(ledger, loads, 100, "load_rules WHERE load", "loads WHERE id")
        _delete(ledger, facts, 2000, "facts WHERE rowid")
        _delete(ledger, agents, 200, f"agents WHERE {_AGENT_KEY}", "deliveries WHERE agent")
        # A load that came after the copy was made may use one of these texts again.
        used_since = f"SELECT hash FROM load_rules WHERE load > {newest}"
        _delete(ledger, texts, 500, f"texts WHERE hash NOT IN ({used_since}) AND hash")
        with ledger:
            ledger.rows("DELETE FROM slots WHERE closed < ?", before)
            ledger.rows("DELETE FROM names WHERE session NOT IN (SELECT session FROM agents)")
            ledger.rows("DELETE FROM writes WHERE session NOT IN (SELECT session FROM agents)")
            ledger.rows("DELETE FROM marks WHERE at < ?", before)
            ledger.rows("DELETE FROM errands WHERE at < ?", before)
    return {"loads": len(loads), "facts": len(facts), "agents": len(agents), "texts": len(texts)}


def _delete(ledger: Ledger, keys: list[object], at_once: int, *places: str) -> None:
    """Each place is a table and the start of a condition, up to the column that holds the keys."""
    for start in range(0, len(keys), at_once):
        batch = json.dumps(keys[start : start + at_once])
        with ledger:
            for place in places:
                ledger.rows(f"DELETE FROM {place} IN {_EACH}", batch)
