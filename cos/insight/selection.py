"""The part of the history that a person asks for with --since, --until, --consumer or --session."""

from __future__ import annotations

import math
import time
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from cos.model import CosError, UsageError, seconds, some
from cos.project import Project
from cos.store import names
from cos.store.ledger import Ledger
from cos.store.snapshot import Scope, Snapshot


@dataclass(frozen=True)
class Selection:
    """As it was typed. For a consumer or a session, a prefix is enough."""

    since: str = ""
    until: str = ""
    consumer: str = ""
    session: str = ""

    def words(self, names_the_session: bool = True) -> str:
        """Which sessions these are. Empty if they are all."""
        session = self.session if names_the_session else "chosen by its id"
        parts = {
            f"since {self.since}": self.since,
            f"until {self.until}": self.until,
            f"consumer {self.consumer}": self.consumer,
            f"session {session}": self.session,
        }
        return ", ".join(part for part, is_given in parts.items() if is_given)

    def resolve(self, project: Project) -> tuple[Snapshot | None, Scope]:
        """A copy of the ledger, if there is one, and the selected part of it."""
        since = moment(self.since) if self.since else 0
        until = moment(self.until) if self.until else math.inf
        snapshot = None
        if ledger := Ledger.existing(project):
            snapshot = Snapshot(ledger)
        consumer = _full_name(snapshot, "consumer", self.consumer)
        session = _full_name(snapshot, "session", names.session_of(project, self.session))
        return snapshot, Scope(since, until, consumer, session)


def moment(text: str) -> float:
    """`7d` for seven days ago, or an ISO date or time."""
    age = seconds(text)
    if age is not None:
        return time.time() - age
    try:
        return datetime.fromisoformat(text.strip()).timestamp()
    except ValueError:
        remedy = "write an age such as 12h, 7d or 4w, or a date such as 2027-01-31"
        raise UsageError(f"{text} is no time", remedy) from None


def _full_name(snapshot: Snapshot | None, kind: Literal["consumer", "session"], typed: str) -> str:
    """The one consumer or session that a prefix stands for."""
    if not typed:
        return ""
    known = snapshot.names_starting_with(kind, typed) if snapshot else []
    if typed in known:
        return typed
    if not known:
        remedy = f"`cos report --view {kind}s` lists them"
        raise CosError(f"the ledger has no {kind} {typed}", remedy)
    if len(known) > 1:
        remedy = f"did you mean one of {some(known)}?"
        raise CosError(f"the ledger has no single {kind} {typed}", remedy)
    return known[0]
