"""The ledger's record of who loaded what."""

from __future__ import annotations

import json
import os
import time

from cos.model import Closure, Rule, Task
from cos.record import Record
from cos.store import facts
from cos.store.agents import Who
from cos.store.ledger import Ledger

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    LoadKind = Literal["anchor", "add", "late", "restore", "inherit", "start"]
    Proof = Literal["none", "pending", "unverified", "verified", "superseded"]


class Load(Record):
    """One delivery: the part of a task's closure that its agent did not hold yet."""

    key: str
    who: Who
    kind: LoadKind
    task: Task
    closure: Closure
    rules: tuple[Rule, ...]
    named: tuple[str, ...] = ()  # The roots that this load brought to the task.
    routed: bool = False
    asked: tuple[str, ...] = ()


def record(ledger: Ledger, load: Load, proof: Proof) -> None:
    """Inside a transaction. A hook replaces what the command recorded under the same key."""
    ledger.rows(
        "DELETE FROM load_rules WHERE load = (SELECT id FROM loads WHERE key = ?)", load.key
    )
    ledger.rows("DELETE FROM loads WHERE key = ?", load.key)
    who, task, via = load.who, load.task, load.closure.via
    number = ledger.insert(
        "INSERT INTO loads VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        *(
            load.key,
            time.time(),
            who.consumer,
            who.session,
            who.agent,
            load.kind,
            task.intent,
            task.target,
        ),
        *(
            "unattended" if task.unattended else "attended",
            json.dumps(load.named),
            load.routed,
            proof,
        ),
        sum(rule.size for rule in load.rules),
    )
    ledger.many(
        "INSERT INTO load_rules VALUES (?, ?, ?, ?, ?, ?, ?)",
        [
            (
                number,
                position,
                rule.id,
                rule.hash,
                via[rule.id].kind,
                via[rule.id].source,
                rule.size,
            )
            for position, rule in enumerate(load.rules)
        ],
    )
    _keep_texts(ledger, load.rules)
    facts.add_use(ledger, who, "asked", load.asked, task.target)


def _keep_texts(ledger: Ledger, rules: tuple[Rule, ...]) -> None:
    ledger.many(
        "INSERT OR IGNORE INTO texts VALUES (?, ?)", [(rule.hash, rule.text) for rule in rules]
    )


def amend(ledger: Ledger, load: Load) -> None:
    """The rest of a load goes out in new pages, and its rules may have changed meanwhile."""
    for number in ledger.column("SELECT id FROM loads WHERE key = ?", load.key):
        ledger.many(
            """INSERT OR REPLACE INTO load_rules VALUES (?1, coalesce(
                (SELECT position FROM load_rules WHERE load = ?1 AND rule = ?2),
                (SELECT max(position) + 1 FROM load_rules WHERE load = ?1), 0), ?2, ?3, ?4, ?5, ?6)""",
            [
                (
                    number,
                    rule.id,
                    rule.hash,
                    *load.closure.via[rule.id].fields().values(),
                    rule.size,
                )
                for rule in load.rules
            ],
        )
    _keep_texts(ledger, load.rules)


def prove(ledger: Ledger, key: str, proof: Proof) -> None:
    ledger.rows("UPDATE loads SET proof = ? WHERE key = ?", proof, key)


def supersede(ledger: Ledger, key: str, arrived: list[str]) -> None:
    """Another load takes over. What never arrived is that one's to count."""
    for number in ledger.column("SELECT id FROM loads WHERE key = ?", key):
        unsent = (
            "DELETE FROM load_rules WHERE load = ? AND rule NOT IN (SELECT value FROM json_each(?))"
        )
        ledger.rows(unsent, number, json.dumps(arrived))
        size = "(SELECT total(bytes) FROM load_rules WHERE load = id)"
        ledger.rows(f"UPDATE loads SET proof = 'superseded', bytes = {size} WHERE id = ?", number)


def is_taken(ledger: Ledger, key: str) -> bool:
    """Whether a hook has already acted on this load."""
    return bool(ledger.rows("SELECT 1 FROM loads WHERE key = ? AND proof != 'none'", key))


def unclaimed(ledger: Ledger, session: str, roots: tuple[str, ...]) -> str:
    """The key under which the command recorded a load whose output the hook never saw."""
    sql = "SELECT key FROM loads WHERE session = ? AND proof = 'none' AND roots = ? ORDER BY id DESC LIMIT 1"
    return "".join(ledger.column(sql, session, json.dumps(roots)))


def new_key() -> str:
    return os.urandom(6).hex()
