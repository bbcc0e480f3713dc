"""The ledger's record of who loaded what."""

from __future__ import annotations

import json
import time

from cos.model import Closure, Rule, Task
from cos.record import Record
from cos.store.ledger import Ledger

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    LoadKind = Literal["anchor", "add", "late", "restore", "inherit", "start"]
    Proof = Literal["none", "pending", "unverified", "verified"]


class Who(Record):
    consumer: str
    session: str
    agent: str  # The session's id, unless it is a subagent.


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


def record(ledger: Ledger, load: Load, proof: Proof) -> None:
    """Inside a transaction. A hook replaces what the command recorded under the same key."""
    ledger.rows("DELETE FROM load_rules WHERE load = (SELECT id FROM loads WHERE key = ?)", load.key)
    ledger.rows("DELETE FROM loads WHERE key = ?", load.key)
    who, task, via = load.who, load.task, load.closure.via
    ledger.rows(
        "INSERT INTO loads VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        *(load.key, time.time(), who.consumer, who.session, who.agent, load.kind, task.intent, task.target),
        *("unattended" if task.unattended else "attended", json.dumps(load.named), load.routed, proof),
        sum(rule.size for rule in load.rules),
    )
    number = ledger.column("SELECT last_insert_rowid()")[0]
    ledger.many(
        "INSERT INTO load_rules VALUES (?, ?, ?, ?, ?, ?, ?)",
        [
            (number, position, rule.id, rule.hash, via[rule.id].kind, via[rule.id].source, rule.size)
            for position, rule in enumerate(load.rules)
        ],
    )
    ledger.many("INSERT OR IGNORE INTO texts VALUES (?, ?)", [(rule.hash, rule.text) for rule in load.rules])
