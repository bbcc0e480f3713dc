"""Taking and giving up claims. Each runs in one transaction, so of several rivals exactly one wins."""

from __future__ import annotations

import os
import re
import time
from typing import Any

from cos.claims import leases
from cos.claims.leases import Claim
from cos.claims.overlap import overlap
from cos.corpus import globs
from cos.delivery import roots
from cos.delivery.closure import reach
from cos.model import CosError, UsageError, count, some
from cos.store.agents import Who
from cos.store.index import Index
from cos.store.ledger import Ledger


def claim(index: Index, who: Who, typed: list[str], cwd: str, minutes: float) -> dict[str, Any]:
    lease = 60 * (minutes or index.settings.claims_minutes)
    wanted = [
        Claim(
            who.session,
            pattern,
            glob,
            one.folder,
            one.suffix,
            one.regex,
            lease,
            time.time() + lease,
            named,
        )
        for named in typed
        for pattern, alternatives in _patterns(index, named, cwd).items()
        for glob in alternatives
        for one in globs.compile_all([f"/{glob}"])[:1]
    ]
    if not wanted:
        raise UsageError(f"{some(typed)} names no path", "is a shell variable unset?")
    with Ledger(index.project) as ledger:
        held = leases.live(ledger)
        for theirs in (one for one in held if one.session != who.session):
            for ours in wanted:
                apart = not (
                    ours.folder.startswith(theirs.folder) or theirs.folder.startswith(ours.folder)
                )
                if not apart and overlap(ours.glob, theirs.glob):
                    remedy = "claim less, or leave the owner a note with `cos slot PATH NOTE`"
                    raise CosError(
                        f"{ours.pattern} is not free: {leases.whose(ledger, theirs)}", remedy
                    )
        ledger.rows("DELETE FROM claims")  # What has expired is gone for good.
        rows = [tuple(one.fields().values()) for one in (*held, *wanted)]
        ledger.many(
            f"INSERT OR REPLACE INTO claims VALUES ({', '.join('?' * len(Claim.names))})", rows
        )
    patterns = list(dict.fromkeys(one.pattern for one in wanted))
    message = (
        f"Claimed {some(patterns, 20)}. "
        f"It lapses after {lease / 60:g} minutes without activity; `cos release` ends it."
    )
    return {"session": who.session, "claimed": patterns, "message": message}


def _patterns(index: Index, named: str, cwd: str) -> dict[str, list[str]]:
    """Each pattern that a glob, path or rule id stands for, with its brace-free alternatives."""
    try:
        if re.fullmatch(r"[^/*{]+:([^/*{]+|\*)", named):
            return {pattern: _alternatives(index, pattern) for pattern in _governed(index, named)}
        is_glob = re.search(r"[*?{]", named) and not os.path.isabs(named)
        at_root = index.project.relative(cwd) in (".", None)
        (pattern,) = (
            [named] if is_glob and at_root else roots.project_paths(index, [named], cwd) or [".."]
        )
        spelled = pattern if is_glob or "*" in pattern else f"/{globs.literal(pattern)}"
        return {pattern: _alternatives(index, spelled)}
    except ValueError as error:
        raise UsageError(f"cannot claim {named}: {error}") from None


def _alternatives(index: Index, pattern: str) -> list[str]:
    """What looks like a file's name is not also taken for a folder, which would clash with every `*.md`."""
    found = globs.alternatives(pattern)
    files = [
        one
        for one in found
        if os.path.splitext(one)[1].strip(".0123456789")
        and not os.path.isdir(index.project.path(one))
    ]
    files += [one for one in found if os.path.isfile(index.project.path(one))]
    return [one for one in found if one.removesuffix("/**") not in files or one in files]


def _governed(index: Index, named: str) -> list[str]:
    def with_children_only(rule_id: str) -> Any:
        return next((rule.but(requires=()) for rule in index.rules([rule_id])), None)

    rules = reach(with_children_only, roots.resolve(index, [named]))
    patterns = [
        pattern
        for rule, pattern in index.rows("SELECT DISTINCT rule, pattern FROM globs")
        if rule in rules
    ]
    if not patterns:
        raise CosError(
            f"{named} and its children govern no paths", "give it a `Paths:` line, or claim a glob"
        )
    return patterns


def release(index: Index, who: Who, typed: list[str]) -> dict[str, Any]:
    with Ledger(index.project) as ledger:
        own = leases.live(ledger, "session = ?", who.session)
        going = [one for one in own if not typed or {one.named, one.pattern} & set(typed)]
        if typed and not going:
            held = some(dict.fromkeys(one.pattern for one in own)) or "nothing"
            raise CosError(
                f"session {who.session} has not claimed {some(typed)}", f"it holds {held}"
            )
        ledger.many(
            "DELETE FROM claims WHERE session = ? AND pattern = ?",
            [(who.session, one.pattern) for one in going],
        )
    patterns = list(dict.fromkeys(one.pattern for one in going))
    return {"released": patterns, "message": f"Released {count(len(patterns), 'claim')}."}
