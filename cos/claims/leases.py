"""Claims as the hooks see them: who owns a path, and for how much longer."""

from __future__ import annotations

import os
import time

from cos.project import NEW_FILE, Project
from cos.store import agents, claims, names
from cos.store.claims import Claim as Claim
from cos.store.ledger import Ledger


def covers(project: Project, claim: Claim, path: str) -> bool:
    """Whether the claim takes in a path, as the project's file system compares names.

    A folder ends in a slash. It is covered if the claim lies in it, or takes in its files.
    """
    path = project.comparable(path)
    folder = project.comparable(claim.folder)
    if path.endswith("/"):
        path = path.removeprefix("./")
        if folder.startswith(path):
            return True
        path += NEW_FILE
    if not (path.startswith(folder) and path.endswith(project.comparable(claim.suffix))):
        return False
    import re

    # A claim that an earlier version stored keeps the letter case in which it was typed.
    flags = re.IGNORECASE if project.folds_case else re.NOFLAG
    return bool(re.match(claim.regex, path, flags))


def live(ledger: Ledger) -> list[Claim]:
    return _unexpired(ledger, claims.of_all(ledger))


def of_session(ledger: Ledger, session: str) -> list[Claim]:
    return _unexpired(ledger, claims.of_session(ledger, session))


def of_others(ledger: Ledger, session: str) -> list[Claim]:
    return _unexpired(ledger, claims.of_others(ledger, session))


def _unexpired(ledger: Ledger, stored: list[Claim]) -> list[Claim]:
    now = time.time()
    found = []
    for claim in stored:
        if claim.expires > now or _last_activity(ledger, claim.session) + claim.lease > now:
            found.append(claim)
    return found


def _last_activity(ledger: Ledger, session: str) -> float:
    """Polling a long command fires no hook, but the session's transcript grows."""
    paths = filter(os.path.isfile, claims.running_transcripts(ledger, session))
    return max(map(os.path.getmtime, paths), default=0)


def owner(project: Project, ledger: Ledger, path: str, other_than: str = "") -> Claim | None:
    for claim in claims.near(ledger, path, other_than):
        if covers(project, claim, path) and _unexpired(ledger, [claim]):
            return claim
    return None


def target_of(ledger: Ledger, session: str) -> str:
    for agent in agents.of_session(ledger, session):
        if agent.task and not agent.who.is_subagent:
            return agent.task.target
    return claims.last_target(ledger, session)


def whose(ledger: Ledger, claim: Claim) -> str:
    text = f"{names.in_full(ledger, claim.session)} has claimed {claim.pattern}"
    target = target_of(ledger, claim.session)
    if target:
        text += f" (its target: {target[:500]})"
    return text


def renew(ledger: Ledger, own: list[Claim], extra: float) -> None:
    """A claim that has passed to another is gone from the table, and so is not brought back."""
    claims.restart_leases(ledger, own, time.time() + extra)


def free(ledger: Ledger, session: str) -> None:
    claims.delete_session(ledger, session)
