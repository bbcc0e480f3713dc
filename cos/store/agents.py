"""Each agent's place in preflight, the rules that it holds, and the pages on their way to it."""

from __future__ import annotations

import json

from cos.model import (
    Chunk,
    Delivery,
    Gate,
    Loading,
    Open,
    Overflow,
    Page,
    Pending,
    Raised,
    Task,
    Waiting,
    tuples,
)
from cos.record import Record
from cos.store.ledger import Ledger

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Holdings = dict[str, list[str]]  # A rule's id to its hash and to the turn in which it arrived.

_GATES = {kind.__name__.lower(): kind for kind in (Raised, Loading, Waiting, Open, Overflow)}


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


class Marks(Record):
    """A hook's bookmarks. Losing one costs some work, never a fact."""

    page_size: int = 0  # Once pages had to shrink.
    announced: bool = False  # A `cos anchor` is in the message whose tools are running.
    anchored_in: str = ""  # The turn in which the target was declared, until that turn stops.
    approved_in: str = (
        ""  # The turn whose prompt approved, until the transcript shows that a person typed it.
    )
    denied: tuple[str, ...] = ()  # Calls with a `cos anchor` in them that never ran.
    others: tuple[str, ...] = ()  # The roots of further projects in which the agent has anchored.
    rounds: int = 0  # Compactions since the agent last worked.
    checked: str = ""  # The turn that was last checked for a rewind.
    landmark: str = ""
    away: bool = False  # As the agent was last told.
    slots_told: int = (
        0  # Changes the version, so that parallel hooks do not tell of one slot twice.
    )
    round: str = ""  # The round of `cos loop` that started this agent.
    cycles: int = 0  # Compactions in all.
    cycle_from: int = 0  # The transcript's size at the last one.
    level: int = 0  # The highest context threshold that has spoken in this cycle.
    state_stamps: tuple[int, ...] = (
        0,
        0,
    )  # Of the shared state and the task's, as the agent last got them.
    state_sums: tuple[int, ...] = (0, 0)
    read_to: int = 0  # The transcript has been searched for citations up to here.
    running: tuple[str, ...] = ()  # Shell calls that could write unseen and have not ended.
    audit_from: float = 0  # The start of the first such call since the last audit.


class Agent(Record):
    who: Who
    root: str
    transcript: str
    started: float
    seen: float
    ended: bool = False
    attended: bool = False  # A person can answer.
    unattended: bool = False  # By COS_MODE.
    away: bool = False  # By `cos away`.
    window: int = 0
    version: int = 0
    gate: Gate = Raised()
    marks: Marks = Marks()

    @property
    def is_alone(self) -> bool:
        return bool(self.unattended or self.away)

    @property
    def works_alone(self) -> bool:
        """Unattended in any way, its own `--unattended` included."""
        return self.is_alone or (not isinstance(self.gate, Raised) and self.gate.task.unattended)

    @property
    def task(self) -> Task | None:
        return None if isinstance(self.gate, Raised) else self.gate.task

    @property
    def compactions(self) -> int:
        return self.marks.cycles

    @property
    def state(self) -> str:
        return type(self.gate).__name__.lower()


def find(ledger: Ledger, who: Who) -> Agent | None:
    return next(
        iter(select(ledger, "consumer = ? AND session = ? AND agent = ?", *who.fields().values())),
        None,
    )


def select(ledger: Ledger, where: str, *values: Any) -> list[Agent]:
    return list(
        map(_agent, ledger.rows(f"SELECT * FROM agents WHERE {where} ORDER BY started", *values))
    )


def _agent(row: Any) -> Agent:
    *plain, gate, state, marks = row[3:]
    fields = json.loads(state)
    for name, kind in (("task", Task), ("pending", Pending)):
        if fields.get(name) is not None:
            fields[name] = kind(**tuples(fields[name]))
    values: list[Any] = [
        Who(*row[:3]),
        *plain,
        _GATES[gate](**fields),
        Marks(**tuples(json.loads(marks))),
    ]
    return Agent(*values)


def save(ledger: Ledger, agent: Agent) -> None:
    who, *plain, gate, marks = agent.but(version=agent.version + 1).fields().values()
    row = [*who.fields().values(), *plain, agent.state, _dump(gate), _dump(marks)]
    ledger.rows(f"INSERT OR REPLACE INTO agents VALUES ({', '.join('?' * len(row))})", *row)


def _dump(record: Record) -> str:
    return json.dumps(record, default=Record.fields)


def holdings(ledger: Ledger, who: Who) -> Holdings:
    found: Holdings = json.loads(
        "".join(ledger.column("SELECT rules FROM holdings WHERE agent = ?", who.key)) or "{}"
    )
    return found


def save_holdings(ledger: Ledger, who: Who, held: Holdings) -> None:
    ledger.rows("INSERT OR REPLACE INTO holdings VALUES (?, ?)", who.key, json.dumps(held))


def delivery(ledger: Ledger, pin: str) -> Delivery | None:
    for text in ledger.column("SELECT delivery FROM deliveries WHERE pin = ?", pin):
        fields = json.loads(text)
        pages = [
            Page(page["text"], tuple(Chunk(**chunk) for chunk in page["chunks"]))
            for page in fields["pages"]
        ]
        return Delivery(pin, fields["size"], tuple(pages), tuple(map(tuple, fields["notes"])))
    return None


def save_delivery(ledger: Ledger, who: Who, new: Delivery) -> None:
    ledger.rows("INSERT OR REPLACE INTO deliveries VALUES (?, ?, ?)", new.pin, who.key, _dump(new))


def drop_deliveries(ledger: Ledger, who: Who) -> None:
    ledger.rows("DELETE FROM deliveries WHERE agent = ?", who.key)


def set_away(ledger: Ledger, away: bool, prefix: str) -> list[str]:
    """Returns the sessions concerned.

    A subagent that has ended may be woken again, so it goes with its session.
    """
    chosen = "session IN (SELECT session FROM agents WHERE NOT ended)" if away else "away"
    where = f"instr(session, ?) = 1 AND {chosen}"
    with ledger:
        sessions = ledger.column(f"SELECT DISTINCT session FROM agents WHERE {where}", prefix)
        ledger.rows(
            f"UPDATE agents SET away = ?, version = version + 1 WHERE {where}", away, prefix
        )
    return sorted(sessions)


def live(ledger: Ledger, seen_after: float) -> list[Agent]:
    return select(ledger, "NOT ended AND seen > ?", seen_after)


def of_session(ledger: Ledger, session: str) -> list[Agent]:
    return select(ledger, "session = ?", session)


def of_round(ledger: Ledger, mark: str) -> list[Agent]:
    return select(ledger, "json_extract(marks, '$.round') = ?", mark)


def starting_with(ledger: Ledger, prefix: str) -> list[Agent]:
    return select(ledger, "instr(agent, ?) = 1", prefix)


def last_seen(ledger: Ledger, consumer: str) -> float | None:
    seen: float | None = ledger.column("SELECT max(seen) FROM agents WHERE consumer = ?", consumer)[
        0
    ]
    return seen


def held(ledger: Ledger, agent: Agent) -> dict[str, str]:
    """The id of each rule that an agent holds, with the hash of its text."""
    return {rule: entry[0] for rule, entry in holdings(ledger, agent.who).items()}
