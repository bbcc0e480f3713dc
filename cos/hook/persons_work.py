"""Which files hold uncommitted work that the person left before an agent was on its own."""

from __future__ import annotations

import os

from cos.continuity import safekeeping
from cos.files import last_change
from cos.hook import marks
from cos.hook.context import Context
from cos.store import presence, writes


def alone_since(context: Context) -> float:
    started = (context.parent() or context.agent).started
    if context.agent.away and os.path.exists(context.project.away_mark):
        return max(started, os.path.getmtime(context.project.away_mark))
    return started


def among(context: Context, files: set[str]) -> list[str]:
    """Takes the whole paths of uncommitted files, and returns names to show."""
    if not files:
        return []
    project = context.project
    since = alone_since(context)
    own = set(presence.edited(context.ledger, context.who.session))
    paths = {os.path.relpath(file, project.root) for file in files}
    untouched = {path for path in paths - own if last_change(project.path(path))[0] <= since}
    found = untouched | _with_lines_from_before(context, paths - untouched, since)
    return [path.encode(errors="replace").decode() for path in sorted(found)]


def _with_lines_from_before(context: Context, paths: set[str], since: float) -> set[str]:
    """The night's copy of a file shows which lines it had before anyone touched it."""
    project = context.project
    former: dict[str, set[int]] = {}
    for path in paths:
        versions = safekeeping.versions_of(project, project.path(path))
        old = [version for version in versions if version.changed / 10**9 <= since]
        if old and not old[-1].author:
            former[path] = marks.lines_of_a_copy(path, old[-1].copy)
    for fact, path in _own_edits_before(context, since).items():
        if path in former:
            written = writes.marks_of(context.ledger, fact)
            former[path] = set() if written is None else former[path] - written
    if not any(former.values()):
        return set()
    present = marks.of_uncommitted(project, set(former))
    return {path for path, lines in former.items() if lines & present.get(path, set())}


def _own_edits_before(context: Context, since: float) -> dict[str, str]:
    """The path of each, by the key of its fact."""
    later = presence.edits(context.ledger, context.who.session, since)
    edits = presence.edits(context.ledger, context.who.session, 0)
    return {fact: path for fact, path in edits.items() if fact not in later}
