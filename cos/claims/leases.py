"""Claims as the hooks see them: who owns a path, and for how much longer."""

from __future__ import annotations

import os
import time

from cos.record import Record
from cos.store import agents
from cos.store.ledger import Ledger

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Claim(Record):
    """One brace-free glob of a claimed pattern."""

    session: str
    pattern: str
    glob: str
    folder: str
    suffix: str
    regex: str
    lease: float
    expires: float
    named: str  # What the agent typed: the pattern, or a rule's id.

    def covers(self, path: str) -> bool:
        """A folder, which ends in a slash, is covered if the claim lies in it or takes in its files."""
        import re

        if path.endswith("/"):
            path = path.removeprefix("./")
            if self.folder.startswith(path):
                return True
            path += "\x01"
        return (
            path.startswith(self.folder)
            and path.endswith(self.suffix)
            and bool(re.match(self.regex, path))
        )


def live(ledger: Ledger, where: str = "1", *values: Any) -> list[Claim]:
    now = time.time()
    claims = [
        Claim(*row)
        for row in ledger.rows(f"SELECT * FROM claims WHERE {where} ORDER BY rowid", *values)
    ]
    return [
        claim
        for claim in claims
        if claim.expires > now or _written(ledger, claim.session) + claim.lease > now
    ]


def of_session(ledger: Ledger, session: str) -> list[Claim]:
    return live(ledger, "session = ?", session)


def of_others(ledger: Ledger, session: str) -> list[Claim]:
    return live(ledger, "session != ?", session)


def _written(ledger: Ledger, session: str) -> float:
    """Polling a long command fires no hook, but the session's transcript grows."""
    paths = ledger.column("SELECT transcript FROM agents WHERE session = ? AND NOT ended", session)
    return max((os.path.getmtime(path) for path in paths if os.path.isfile(path)), default=0)


def owner(ledger: Ledger, path: str, other_than: str = "") -> Claim | None:
    near = "session != ?1 AND (instr(?2, folder) = 1 OR substr(?2, -1) = '/')"
    return next(
        (claim for claim in live(ledger, near, other_than, path) if claim.covers(path)), None
    )


def target_of(ledger: Ledger, session: str) -> str:
    for agent in agents.of_session(ledger, session):
        if agent.task and not agent.who.is_subagent:
            return agent.task.target
    return "".join(
        ledger.column(
            "SELECT target FROM loads WHERE session = ? ORDER BY id DESC LIMIT 1", session
        )
    )


def whose(ledger: Ledger, claim: Claim) -> str:
    target = target_of(ledger, claim.session)[:500]
    return (
        f"session {claim.session} has claimed {claim.pattern}"
        + f" (its target: {target})" * bool(target)
    )


def renew(ledger: Ledger, claims: list[Claim], extra: float) -> None:
    """A claim that has passed to another is gone from the table, and so is not brought back."""
    rows = [(time.time() + extra, claim.session, claim.pattern, claim.glob) for claim in claims]
    ledger.many(
        "UPDATE claims SET expires = ? + lease WHERE session = ? AND pattern = ? AND glob = ?", rows
    )


def free(ledger: Ledger, session: str) -> None:
    ledger.rows("DELETE FROM claims WHERE session = ?", session)
