"""Finding, at the end of a turn, the writes that no parser could see.

Many agents share one tree. A change is laid to an agent only if it happened while one of its own
calls ran, and that call named the file or no other agent's call could have made it.
"""

from __future__ import annotations

import os

from cos.claims import leases
from cos.events import Shell
from cos.model import Open, some
from cos.record import Record
from cos.session.visit import Visit
from cos.store.ledger import Ledger

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

_TICK = 0.02  # File times come from a coarser clock.
_KEPT = 86_400


class _Call(Record):
    agent: str
    started: float
    ended: float
    shut: bool  # The gate was not open when it started.
    words: set[str]  # As fingerprints.


def call_started(visit: Visit) -> None:
    import re

    assert isinstance(visit.event.what, Shell)
    marks, call = visit.agent.marks, visit.event.call
    words = " ".join(
        map(
            _fingerprint,
            list(dict.fromkeys(re.findall(r"[\w.@+-]+", visit.event.what.command)))[:500],
        )
    )
    row = (
        visit.who.key,
        call,
        visit.project.root,
        visit.now,
        not isinstance(visit.gate, Open),
        words,
    )
    visit.later(Ledger.rows, "INSERT OR REPLACE INTO calls VALUES (?, ?, ?, ?, NULL, ?, ?)", *row)
    visit.mark(running=(*marks.running[-50:], call), audit_from=marks.audit_from or visit.now)


def calls_ended(visit: Visit, calls: list[str]) -> None:
    running = visit.agent.marks.running
    for call in set(running) & set(calls):
        sql = "UPDATE calls SET ended = ? WHERE agent = ? AND call = ?"
        visit.later(Ledger.rows, sql, visit.now, visit.who.key, call)
    visit.mark(running=tuple(call for call in running if call not in calls))


def _fingerprint(word: str) -> str:
    """Commands can hold credentials, so their words are not stored."""
    from zlib import crc32

    return f"{crc32(word.encode(errors='replace')) & 0xFFFFFF:x}"


def end_of_turn(visit: Visit) -> None:
    since = visit.agent.marks.audit_from
    if not since:
        return
    calls_ended(visit, list(visit.agent.marks.running))
    visit.mark(audit_from=0)
    visit.later(Ledger.rows, "DELETE FROM calls WHERE started < ?", visit.now - _KEPT)
    sql = """SELECT agent, started, coalesce(ended, ?1), shut, words FROM calls
        WHERE root = ?2 AND coalesce(ended, ?1) >= ?3"""
    calls = []
    for row in visit.ledger.rows(sql, visit.now, visit.project.root, since):
        agent, started, ended, shut, words = row
        calls.append(_Call(agent, started, ended, shut, set(words.split())))
    # A turn may change ten thousand files, so what holds for all of them is looked up once.
    claims = leases.live(visit.ledger, "session != ?", visit.who.session)
    lacks_a_rule = _unheld_rules_matcher(visit)
    slipped = []
    for path, at, exists in _changes(visit, since - _TICK):
        during = [call for call in calls if call.started - _TICK <= at <= call.ended]
        name = _fingerprint(os.path.basename(path))
        naming = [call for call in during if name in call.words]
        suspects = naming or (during if exists else [])
        if {call.agent for call in suspects} != {visit.who.key} or _is_announced(visit, path, at):
            continue
        if (
            suspects[-1].shut
            or any(claim.covers(path) for claim in claims)
            or (visit.is_alone and visit.is_rule_file(path))
            or lacks_a_rule(path)
        ):
            slipped.append(path)
            visit.note("slipped", path, "shell", at)
        else:
            visit.note("edit", path, "shell", at)
    if slipped:
        visit.tell_user(f"session {visit.who.session} wrote past the gate: {some(slipped)}")


def _unheld_rules_matcher(visit: Visit) -> Callable[[str], bool]:
    """A test of whether a file is governed by a rule that the agent should hold and does not."""
    import re
    from functools import cache

    from cos.model import withheld_when_unattended

    @cache
    def pattern_for(folder: str) -> re.Pattern[str] | None:
        """All such globs that start in this very folder, as one expression."""
        globs = visit.index.rows("SELECT rule, regex FROM globs WHERE folder = ?", folder)
        binding = set()
        for rule in visit.index.rules({rule for rule, _ in globs if rule not in visit.held}):
            is_withheld = visit.is_alone and withheld_when_unattended(rule.tags)
            if not (rule.replaced_by or is_withheld):
                binding.add(rule.id)
        regexes = {regex for rule, regex in globs if rule in binding}
        return re.compile("|".join(regexes)) if regexes else None

    def matches(path: str) -> bool:
        folder = ""
        for part in path.split("/"):
            pattern = pattern_for(folder)
            if pattern and pattern.match(path):
                return True
            folder += f"{part}/"
        return False

    return matches


def _is_announced(visit: Visit, path: str, at: float) -> bool:
    """Whether an edit that the gate saw explains the change."""
    sql = """SELECT 1 FROM facts WHERE subject = ?1 AND kind IN ('edit', 'early-edit')
        AND at <= ?2 + 1 AND at >= ?2 - CASE WHEN agent = ?3 THEN 0.05 ELSE 30 END"""
    return bool(visit.ledger.rows(sql, path, at, visit.who.agent))


def _changes(visit: Visit, since: float) -> Iterator[tuple[str, float, bool]]:
    """Each changed file, when it changed, and whether it still exists."""
    for path in _candidates(visit):
        exists = os.path.lexists(path)
        try:
            at = os.lstat(path if exists else os.path.dirname(path)).st_ctime
        except OSError:
            continue
        if at < since:
            continue
        name = os.path.relpath(path, visit.project.root)
        if name.isprintable():
            yield name, at, exists


def _candidates(visit: Visit) -> Iterator[str]:
    from cos.project import git

    if top := visit.project.git_top:
        status = git(
            visit.project.root,
            "status",
            "--porcelain",
            "-z",
            "-uall",
            "--no-renames",
            ".",
            check=False,
        )
        yield from (os.path.join(top, entry[3:]) for entry in status.split("\0") if entry)
        return
    for folder, folders, files in os.walk(visit.project.root):
        folders[:] = [
            name
            for name in folders
            if name[0] != "." and name not in ("node_modules", "__pycache__")
        ]
        yield from (os.path.join(folder, name) for name in files)
