"""Adding another ledger's records to this one, inside a transaction.

Each function returns whether its record was new.
"""

from __future__ import annotations

import json
from typing import Any

from cos.store.ledger import Ledger

Row = dict[str, Any]

_EVENT = ("key", "at", "consumer", "session", "agent", "kind")


def add_text(ledger: Ledger, text: Row) -> bool:
    sql = "INSERT OR IGNORE INTO texts VALUES (?, ?)"
    return ledger.change(sql, text["hash"], text["text"]) > 0


def add_fact(ledger: Ledger, fact: Row) -> bool:
    return _insert(ledger, "facts", (*_EVENT, "subject", "detail"), fact) is not None


def add_load(ledger: Ledger, load: Row) -> bool:
    columns = (*_EVENT, "intent", "target", "mode", "roots", "routed", "proof", "bytes")
    size = sum(rule["bytes"] for rule in load["rules"])
    row = load | {"roots": json.dumps(load["roots"]), "bytes": size}
    number = _insert(ledger, "loads", columns, row)
    if number is None:
        _complete(ledger, load)
        return False
    rules = [
        (number, position, rule["rule"], rule["hash"], rule["via"], rule["source"], rule["bytes"])
        for position, rule in enumerate(load["rules"])
    ]
    ledger.many("INSERT INTO load_rules VALUES (?, ?, ?, ?, ?, ?, ?)", rules)
    return True


def _complete(ledger: Ledger, load: Row) -> None:
    """A later export may know more: what was kept back before, or how a delivery ended."""
    for column, unknown in (("intent", ""), ("target", ""), ("proof", "pending")):
        if load[column] not in (unknown, "none"):
            sql = f"UPDATE loads SET {column} = ? WHERE key = ? AND {column} = ?"
            ledger.rows(sql, load[column], load["key"], unknown)


def _insert(ledger: Ledger, table: str, columns: tuple[str, ...], row: Row) -> int | None:
    """The new row's number; None if its key is there already."""
    placeholders = ", ".join("?" * len(columns))
    sql = f"INSERT OR IGNORE INTO {table} ({', '.join(columns)}) VALUES ({placeholders})"
    values = [row[column] for column in columns]
    return ledger.insert(sql, *values)
