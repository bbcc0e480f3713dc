"""Each agent's row in the ledger: who it is, where its gate stands, and what the hooks remember."""

from __future__ import annotations

import json

from cos.gate import state as gate_state
from cos.gate.state import State
from cos.model import Task, tuples
from cos.record import Record
from cos.store.ledger import Ledger

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from cos.model import Json

# A stored state names these classes, so renaming one needs a migration.
_KINDS = {name: kind for name, kind in vars(gate_state).items() if isinstance(kind, type)}
_KIND = "$"  # No rule has this id, so it cannot clash with a key of `Arrival.rules`.
_COLUMNS = """consumer, session, agent, root, transcript, started, seen, ended, attended,
    unattended, away, window, version, round, compactions, state, memory"""


class Who(Record):
    consumer: str
    session: str
    agent: str  # The session's id, unless it is a subagent.

    @property
    def key(self) -> str:
        return f"{self.consumer} {self.session} {self.agent}"

    @property
    def is_subagent(self) -> bool:
        return self.agent != self.session


class Agent(Record):
    who: Who
    root: str  # Of the checkout in which it began.
    transcript: str
    started: float
    seen: float
    ended: bool = False
    attended: bool = False  # A person can answer.
    unattended: bool = False  # By COS_MODE.
    away: bool = False  # By `cos away`.
    window: int = 0
    version: int = 0  # Rises with each write, so that a hook can tell that it decided too late.
    round: str = ""  # The mark of the round of `cos loop` that started it.
    compactions: int = 0
    gate: State = State()
    memory: dict[str, Json] = {}  # noqa: RUF012 - One record for each of the hook's features.

    @property
    def is_unattended(self) -> bool:
        """The session's mode."""
        return bool(self.unattended or self.away)

    @property
    def works_alone(self) -> bool:
        """Unattended in any way, also by its own `cos anchor --unattended`."""
        return self.is_unattended or bool(self.task and self.task.unattended)

    @property
    def task(self) -> Task | None:
        return self.gate.task

    @property
    def state(self) -> str:
        return self.gate.name


def _select(ledger: Ledger, where: str, *values: Any) -> list[Agent]:
    rows = ledger.rows(f"SELECT {_COLUMNS} FROM agents WHERE {where} ORDER BY started", *values)
    return [_from_row(row) for row in rows]


def _from_row(row: Any) -> Agent:
    consumer, session, agent, *plain, state, memory = row
    gate = gate_from(state)
    values: list[Any] = [Who(consumer, session, agent), *plain, gate, json.loads(memory)]
    return Agent(*values)


def gate_from(stored: str) -> State:
    gate: State = json.loads(stored, object_hook=_from_json)
    return gate


def _from_json(fields: Json) -> object:
    if _KIND not in fields:
        return fields
    kind = _KINDS[fields.pop(_KIND)]
    return kind(**tuples(fields))


def _to_json(record: Record) -> Json:
    return {_KIND: type(record).__name__} | record.fields()


def save(ledger: Ledger, agent: Agent) -> None:
    who, *plain, gate, memory = agent.but(version=agent.version + 1).fields().values()
    row = [*who.fields().values(), *plain, json.dumps(gate, default=_to_json), json.dumps(memory)]
    places = ", ".join("?" * len(row))
    # The column `gate` is for people who read the table.
    sql = f"INSERT OR REPLACE INTO agents ({_COLUMNS}, gate) VALUES ({places}, ?)"
    ledger.rows(sql, *row, agent.state)


def find(ledger: Ledger, who: Who) -> Agent | None:
    found = _select(ledger, "consumer = ? AND session = ? AND agent = ?", *who.fields().values())
    return found[0] if found else None


def version(ledger: Ledger, who: Who) -> int:
    """0 for an agent that has no row."""
    sql = "SELECT version FROM agents WHERE consumer = ? AND session = ? AND agent = ?"
    return sum(ledger.column(sql, *who.fields().values()))


def live(ledger: Ledger, seen_after: float) -> list[Agent]:
    return _select(ledger, "NOT ended AND seen > ?", seen_after)


def of_session(ledger: Ledger, session: str) -> list[Agent]:
    return _select(ledger, "session = ?", session)


def of_round(ledger: Ledger, mark: str) -> list[Agent]:
    return _select(ledger, "round = ? AND round != ''", mark)


def starting_with(ledger: Ledger, prefix: str) -> list[Agent]:
    return _select(ledger, "instr(agent, ?) = 1", prefix)


def knows(ledger: Ledger, session: str, root: str) -> bool:
    """Whether a session began in this checkout."""
    return bool(ledger.rows("SELECT 1 FROM agents WHERE session = ? AND root = ?", session, root))


def last_seen(ledger: Ledger, consumer: str) -> float | None:
    sql = "SELECT max(seen) FROM agents WHERE consumer = ?"
    seen: float | None = ledger.column(sql, consumer)[0]
    return seen


def end_subagents(ledger: Ledger, session: str) -> None:
    ledger.rows("UPDATE agents SET ended = 1 WHERE session = ? AND agent != session", session)


def set_away(ledger: Ledger, away: bool, prefix: str) -> list[str]:
    """Returns the sessions concerned. `prefix` is the start of their ids."""
    chosen = "instr(session, ?) = 1 AND away"
    if away:
        # A subagent that has ended may be woken again, so it goes with its session.
        chosen = "instr(session, ?) = 1 AND session IN (SELECT session FROM agents WHERE NOT ended)"
    with ledger:
        sessions = ledger.column(f"SELECT DISTINCT session FROM agents WHERE {chosen}", prefix)
        update = f"UPDATE agents SET away = ?, version = version + 1 WHERE {chosen}"
        ledger.rows(update, away, prefix)
    return sorted(sessions)


def sessions_seen_since(ledger: Ledger, since: float) -> list[str]:
    return ledger.column("SELECT DISTINCT session FROM agents WHERE seen >= ?", since)


def unattended_since(ledger: Ledger, since: float) -> list[str]:
    """The sessions that were so by `COS_MODE`, without the rounds of a loop."""
    sql = "SELECT DISTINCT session FROM agents WHERE seen >= ? AND unattended AND round = ''"
    return ledger.column(sql, since)


def any_has_claims(ledger: Ledger) -> bool:
    """Most projects have none, and then a hook need not load the code for claims."""
    return bool(ledger.rows("SELECT 1 FROM claims LIMIT 1"))
