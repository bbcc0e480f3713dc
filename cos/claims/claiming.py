"""Taking and giving up claims. Each is one transaction, so of several rivals exactly one wins."""

from __future__ import annotations

import time
from typing import Any

from cos.claims import leases
from cos.claims.overlap import overlap
from cos.claims.patterns import patterns_of
from cos.corpus import globs
from cos.model import CosError, UsageError, count, some
from cos.project import Project
from cos.store import claims
from cos.store.agents import Who
from cos.store.claims import Claim
from cos.store.index import Index
from cos.store.ledger import Ledger


def claim(index: Index, who: Who, typed: list[str], cwd: str, minutes: float) -> dict[str, Any]:
    lease = 60 * (minutes or index.settings.claims_minutes)
    wanted = []
    for named in typed:
        wanted += _claims_for(index, who, named, cwd, lease)
    if not wanted:
        raise UsageError(f"{some(typed)} names no path", "is a shell variable unset?")
    with Ledger(index.project) as ledger:
        held = leases.live(ledger)
        for theirs in held:
            if theirs.session != who.session:
                _refuse_overlap(index.project, ledger, wanted, theirs)
        claims.replace_all(ledger, held + wanted)  # What has expired is gone for good.
    patterns = list(dict.fromkeys(one.pattern for one in wanted))
    message = (
        f"Claimed {some(patterns, 20)}. "
        f"It lapses after {lease / 60:g} minutes without activity; `cos release` ends it."
    )
    return {"session": who.session, "claimed": patterns, "message": message}


def _claims_for(index: Index, who: Who, named: str, cwd: str, lease: float) -> list[Claim]:
    found = []
    for pattern, alternatives in patterns_of(index, named, cwd).items():
        for glob in map(index.project.comparable, alternatives):
            compiled = globs.compile_all([f"/{glob}"])[0]
            one = Claim(
                session=who.session,
                pattern=pattern,
                glob=glob,
                folder=compiled.folder,
                suffix=compiled.suffix,
                regex=compiled.regex,
                lease=lease,
                expires=time.time() + lease,
                named=named,
            )
            found.append(one)
    return found


def _refuse_overlap(project: Project, ledger: Ledger, wanted: list[Claim], theirs: Claim) -> None:
    their_folder = project.comparable(theirs.folder)
    for ours in wanted:
        # Most claims lie in different folders, which is much quicker to tell.
        are_nested = ours.folder.startswith(their_folder) or their_folder.startswith(ours.folder)
        if are_nested and overlap(ours.glob, project.comparable(theirs.glob)):
            raise CosError(
                f"{ours.pattern} is not free: {leases.whose(ledger, theirs)}",
                "claim less, or leave the owner a note with `cos slot PATH NOTE`",
            )


def release(index: Index, who: Who, typed: list[str]) -> dict[str, Any]:
    """With nothing typed, all of the session's claims go."""
    comparable = index.project.comparable
    names = set(map(comparable, typed))
    with Ledger(index.project) as ledger:
        own = leases.of_session(ledger, who.session)
        patterns = []
        for one in own:
            is_meant = comparable(one.named) in names or comparable(one.pattern) in names
            if (is_meant or not typed) and one.pattern not in patterns:
                patterns.append(one.pattern)
        if typed and not patterns:
            held = some(dict.fromkeys(one.pattern for one in own)) or "nothing"
            raise CosError(
                f"session {who.session} has not claimed {some(typed)}", f"it holds {held}"
            )
        claims.delete(ledger, who.session, patterns)
    return {"released": patterns, "message": f"Released {count(len(patterns), 'claim')}."}
