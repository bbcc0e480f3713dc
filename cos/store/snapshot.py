"""Queries that read the whole history. They run on a copy, so that no hook waits for them."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

from cos.model import TaggedItem
from cos.store import agents, names
from cos.store.ledger import Ledger

Row = dict[str, Any]

_IN_SCOPE = "at >= ?1 AND at < ?2 AND ?3 IN ('', consumer) AND ?4 IN ('', session)"


class Scope(NamedTuple):
    """A part of the history. An empty name stands for every consumer, or every session."""

    since: float
    until: float
    consumer: str
    session: str


class Snapshot:
    def __init__(self, ledger: Ledger) -> None:
        self._db = ledger.snapshot()

    def close(self) -> None:
        self._db.close()

    def names_starting_with(self, column: Literal["consumer", "session"], prefix: str) -> list[str]:
        sql = f"""
            SELECT {column} FROM loads WHERE instr({column}, ?1) = 1
            UNION SELECT {column} FROM facts WHERE instr({column}, ?1) = 1
            UNION SELECT {column} FROM agents WHERE instr({column}, ?1) = 1"""
        return [name for (name,) in self._db.execute(sql, [prefix])]

    def loads(self, scope: Scope) -> sqlite3.Cursor:
        """One row for each load. SQLite joins its rules, since a row for each would be slow.

        The last two columns hold the rules' ids, and a line `id via source bytes` for each rule.
        """
        sql = f"""
            SELECT consumer, session, at, agent, kind, intent, target, mode, roots, routed, proof,
                loads.bytes,
                coalesce(group_concat(rule, ' '), ''),
                coalesce(group_concat(
                    rule || ' ' || via || ' ' || source || ' ' || load_rules.bytes, '\n'
                ), '')
            FROM loads LEFT JOIN load_rules ON load = id
            WHERE {_IN_SCOPE} GROUP BY id"""
        return self._db.execute(sql, scope)

    def facts(self, scope: Scope) -> sqlite3.Cursor:
        """Oldest first."""
        sql = f"""
            SELECT consumer, session, at, agent, kind, subject, detail
            FROM facts WHERE {_IN_SCOPE} ORDER BY at"""
        return self._db.execute(sql, scope)

    def sessions_that_got(self, items: Sequence[TaggedItem]) -> list[tuple[str, str, TaggedItem]]:
        """The consumer and session of each load that held an item, as it reads today."""
        by_rule: dict[str, list[TaggedItem]] = {}
        for item in items:
            by_rule.setdefault(item.rule, []).append(item)
        sql = """
            SELECT DISTINCT consumer, session, rule, hash FROM load_rules JOIN loads ON load = id
            WHERE rule IN (SELECT value FROM json_each(?))"""
        held: dict[tuple[str, str], list[TaggedItem]] = {}
        found = []
        for consumer, session, rule, text_hash in self._db.execute(sql, [json.dumps([*by_rule])]):
            if (rule, text_hash) not in held:
                text = self._text(text_hash)
                held[rule, text_hash] = [one for one in by_rule[rule] if one.opening in text]
            found += [(consumer, session, item) for item in held[rule, text_hash]]
        return found

    def _text(self, text_hash: str) -> str:
        """Empty if it came from an export without texts."""
        rows = self._db.execute("SELECT text FROM texts WHERE hash = ?", [text_hash])
        return "".join(text for (text,) in rows)

    def main_agents(self, scope: Scope) -> sqlite3.Cursor:
        """The consumer, session, start and window of each, and whether it began in the scope."""
        sql = f"""
            SELECT consumer, session, at, window, {_IN_SCOPE} FROM (
                SELECT consumer, session, started AS at, window FROM agents WHERE agent = session
            )"""
        return self._db.execute(sql, scope)

    def short_names(self) -> dict[str, str]:
        rows = self._db.execute("SELECT session, word, number FROM names")
        return {session: names.spelled(word, number) for session, word, number in rows}

    def held(self, consumer: str, session: str, agent: str) -> set[str]:
        """The rules that an agent's gate has seen arrive."""
        sql = "SELECT state FROM agents WHERE consumer = ? AND session = ? AND agent = ?"
        for (state,) in self._db.execute(sql, (consumer, session, agent)):
            return set(agents.gate_from(state).held())
        return set()

    def load_records(self, scope: Scope) -> Iterator[Row]:
        """Each load with its rules, as an export holds it."""
        loads = f"""
            SELECT id, key, at, consumer, session, agent, kind, intent, target, mode, roots,
                routed, proof
            FROM loads WHERE {_IN_SCOPE} ORDER BY id"""
        rules = "SELECT rule, hash, via, source, bytes FROM load_rules WHERE load = ?"
        for load in self._records(loads, scope):
            number = load.pop("id")  # It means nothing in another ledger.
            load["roots"] = json.loads(load["roots"])
            load["routed"] = bool(load["routed"])
            load["rules"] = list(self._records(rules, (number,)))
            yield load

    def fact_records(self, scope: Scope) -> Iterator[Row]:
        sql = f"""
            SELECT key, at, consumer, session, agent, kind, subject, detail
            FROM facts WHERE {_IN_SCOPE} ORDER BY at"""
        return self._records(sql, scope)

    def text_records(self, scope: Scope) -> Iterator[Row]:
        """The texts of the rules that were loaded."""
        sql = f"""
            SELECT hash, text FROM texts WHERE hash IN (
                SELECT hash FROM load_rules JOIN loads ON load = id WHERE {_IN_SCOPE}
            )"""
        return self._records(sql, scope)

    def _records(self, sql: str, values: tuple[Any, ...]) -> Iterator[Row]:
        cursor = self._db.execute(sql, values)
        columns = [column[0] for column in cursor.description]
        for row in cursor:
            yield dict(zip(columns, row, strict=True))
