"""Dropping old history, in transactions so short that hooks do not wait."""

from __future__ import annotations

import json

from cos.store.index import EACH
from cos.store.ledger import Ledger

_KEY = "consumer || ' ' || session || ' ' || agent"


def prune(ledger: Ledger, before: float, write: bool) -> dict[str, int]:
    copy = ledger.snapshot()

    def column(sql: str) -> list[object]:
        return [row[0] for row in copy.execute(sql, {"before": before})]

    loads = column("SELECT id FROM loads WHERE at < :before")
    facts = column("SELECT rowid FROM facts WHERE at < :before")
    agents = column(f"SELECT {_KEY} FROM agents WHERE seen < :before")
    kept = "SELECT hash FROM load_rules JOIN loads ON load = id WHERE at >= :before"
    texts = column(f"SELECT hash FROM texts WHERE hash NOT IN ({kept})")
    newest = column("SELECT coalesce(max(id), 0) FROM loads WHERE at >= :before")[0]
    steps = [
        (loads, 100, [f"load_rules WHERE load IN {EACH}", f"loads WHERE id IN {EACH}"]),
        (facts, 2000, [f"facts WHERE rowid IN {EACH}"]),
        (
            agents,
            200,
            [
                f"agents WHERE {_KEY} IN {EACH}",
                *(f"{t} WHERE agent IN {EACH}" for t in ("holdings", "deliveries")),
            ],
        ),
        (
            texts,
            500,
            [
                f"texts WHERE hash IN {EACH} AND hash NOT IN (SELECT hash FROM load_rules WHERE load > {newest})"
            ],
        ),
    ]
    for keys, step, deletions in steps if write else ():
        for at in range(0, len(keys), step):
            with ledger:
                for deletion in deletions:
                    ledger.rows(f"DELETE FROM {deletion}", json.dumps(keys[at : at + step]))
    if write:
        with ledger:
            for deletion in ("slots WHERE closed < ?", "errands WHERE at < ?"):
                ledger.rows(f"DELETE FROM {deletion}", before)
    return {"loads": len(loads), "facts": len(facts), "agents": len(agents), "texts": len(texts)}
