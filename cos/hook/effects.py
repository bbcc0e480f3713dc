"""What a feature can ask for, beside the gate's own effects."""

from __future__ import annotations

from cos.gate.outcome import Deny, Notify, Tell
from cos.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


class Remember(Record):
    """Keep a feature's own record with the agent. `Context.recall` gives it back."""

    memory: Record


class Update(Record):
    """Change columns of the agent's row."""

    columns: dict[str, Any]


class Store(Record):
    """Call `query(ledger, *arguments)` in the transaction that saves the agent."""

    query: Callable[..., object]
    arguments: tuple[Any, ...]


class Afterwards(Record):
    """Call `action(*arguments)` once the transaction has committed. For changes to files."""

    action: Callable[..., object]
    arguments: tuple[Any, ...]


class Rewrite(Record):
    """Run this shell command in place of the one that was asked for."""

    command: str


class ShowStatus(Record):
    line: str


FeatureEffect = Tell | Notify | Deny | Remember | Update | Store | Afterwards | Rewrite | ShowStatus
