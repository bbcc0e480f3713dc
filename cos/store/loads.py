"""The ledger's record of who loaded what. The functions that write run inside a transaction."""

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
    from collections.abc import Sequence
    from typing import Literal

    from cos.model import LoadKind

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


def new_key() -> str:
    return os.urandom(6).hex()


def _numbers(ledger: Ledger, key: str) -> list[int]:
    """A load's row number, or none if it was pruned or never recorded."""
    return ledger.column("SELECT id FROM loads WHERE key = ?", key)


def _rule_columns(load: Load, rule: Rule) -> tuple[str, str, str, str, int]:
    via = load.closure.via[rule.id]
    return rule.id, rule.hash, via.kind, via.source, rule.size


def record(ledger: Ledger, load: Load, proof: Proof) -> None:
    """A hook replaces what the command recorded under the same key."""
    for former in _numbers(ledger, load.key):
        ledger.rows("DELETE FROM load_rules WHERE load = ?", former)
        ledger.rows("DELETE FROM loads WHERE id = ?", former)
    number = ledger.insert(
        "INSERT INTO loads VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        load.key,
        time.time(),
        *load.who.fields().values(),
        load.kind,
        load.task.intent,
        load.task.target,
        "unattended" if load.task.unattended else "attended",
        json.dumps(load.named),
        load.routed,
        proof,
        sum(rule.size for rule in load.rules),
    )
    rows = []
    for position, rule in enumerate(load.rules):
        rows.append((number, position, *_rule_columns(load, rule)))
    ledger.many("INSERT INTO load_rules VALUES (?, ?, ?, ?, ?, ?, ?)", rows)
    _keep_texts(ledger, load.rules)
    facts.add_use(ledger, load.who, "asked", load.asked, load.task.target)


def _keep_texts(ledger: Ledger, rules: tuple[Rule, ...]) -> None:
    rows = [(rule.hash, rule.text) for rule in rules]
    ledger.many("INSERT OR IGNORE INTO texts VALUES (?, ?)", rows)


def amend(ledger: Ledger, load: Load) -> None:
    """The rest of a load goes out in new pages, and its rules may have changed meanwhile."""
    # A rule keeps its position, and a new one comes last.
    sql = """INSERT OR REPLACE INTO load_rules VALUES (?1, coalesce(
        (SELECT position FROM load_rules WHERE load = ?1 AND rule = ?2),
        (SELECT max(position) + 1 FROM load_rules WHERE load = ?1), 0), ?2, ?3, ?4, ?5, ?6)"""
    for number in _numbers(ledger, load.key):
        ledger.many(sql, [(number, *_rule_columns(load, rule)) for rule in load.rules])
    _keep_texts(ledger, load.rules)


def prove(ledger: Ledger, key: str, proof: Proof) -> None:
    ledger.rows("UPDATE loads SET proof = ? WHERE key = ?", proof, key)


def supersede(ledger: Ledger, key: str, arrived: Sequence[str]) -> None:
    """Another load takes over. What never arrived is that one's to count."""
    drop_unsent = """DELETE FROM load_rules
        WHERE load = ? AND rule NOT IN (SELECT value FROM json_each(?))"""
    mark = """UPDATE loads SET proof = 'superseded',
        bytes = (SELECT total(bytes) FROM load_rules WHERE load = id) WHERE id = ?"""
    for number in _numbers(ledger, key):
        ledger.rows(drop_unsent, number, json.dumps(arrived))
        ledger.rows(mark, number)


def is_taken(ledger: Ledger, key: str) -> bool:
    """Whether a hook has already acted on this load."""
    return bool(ledger.rows("SELECT 1 FROM loads WHERE key = ? AND proof != 'none'", key))


def untaken_key(ledger: Ledger, session: str, roots: tuple[str, ...]) -> str:
    """The key under which the command recorded a load whose output the hook never saw."""
    sql = """SELECT key FROM loads WHERE session = ? AND proof = 'none' AND roots = ?
        ORDER BY id DESC LIMIT 1"""
    return "".join(ledger.column(sql, session, json.dumps(roots)))


def has_verified_anchor(ledger: Ledger, session: str) -> bool:
    """Where there is nothing to choose, the prompt stands for the anchor."""
    sql = """SELECT 1 FROM loads
        WHERE session = ? AND kind IN ('anchor', 'prompt') AND proof = 'verified'"""
    return bool(ledger.rows(sql, session))
