"""Which files hold uncommitted work that the person left before an agent was on its own."""

from __future__ import annotations

import os

from cos.continuity import evening, safekeeping
from cos.files import last_change
from cos.hook import marks
from cos.hook.context import Context
from cos.hook.features.copies import Evening
from cos.project import git
from cos.store import presence, writes


def _alone_since(context: Context) -> float:
    started = (context.parent() or context.agent).started
    if context.agent.away and os.path.exists(context.project.away_mark):
        return max(started, os.path.getmtime(context.project.away_mark))
    return started


def among(context: Context, files: set[str]) -> list[str]:
    """Takes the whole paths of uncommitted files, and returns names to show."""
    if not files:
        return []
    project = context.project
    since = _alone_since(context)
    own = set(presence.edited(context.ledger, context.who.session))
    paths = {os.path.relpath(file, project.root) for file in files}
    untouched = {path for path in paths - own if last_change(project.path(path))[0] <= since}
    # A file that is gone has only its folder's time, which any new file there moves.
    deleted = evening.deleted(project, context.recall(Evening).at)
    untouched |= {path for path in paths - own if _is_still_gone(project.path(path), deleted)}
    found = untouched | _with_work_from_before(context, paths - untouched, since)
    return [path.encode(errors="replace").decode() for path in sorted(found)]


def _is_still_gone(file: str, deleted: set[str]) -> bool:
    return file in deleted and not os.path.lexists(file)


def _with_work_from_before(context: Context, paths: set[str], since: float) -> set[str]:
    """The night's copy of a file shows how it was before anyone touched it."""
    project = context.project
    copies = {}
    for path in paths:
        versions = safekeeping.versions_of(project, project.path(path))
        old = [version for version in versions if version.changed / 10**9 <= since]
        if old and not old[-1].author:
            copies[path] = old[-1].copy
    if not copies:
        return set()
    changes = marks.uncommitted_changes(project, set(copies))
    left = {change.path: marks.of_a_copy(change, copies[change.path]) for change in changes}
    for fact, path in _own_edits_before(context, since).items():
        if path in left:
            written = writes.marks_of(context.ledger, fact)
            left[path] = set() if written is None else left[path] - written
    found = set()
    for change in changes:
        if not left[change.path]:
            continue
        # Work that a formatter has rewritten is still there, until a commit takes the file.
        is_as_it_was = left[change.path] & marks.of_a_change(change)
        if is_as_it_was or not _was_committed(context, change.path, since):
            found.add(change.path)
    return found


def _was_committed(context: Context, path: str, since: float) -> bool:
    words = ("log", "-1", "--format=%H", f"--since=@{int(since) + 1} +0000", "--", path)
    return bool(git(context.project.root, *words, check=False))


def _own_edits_before(context: Context, since: float) -> dict[str, str]:
    """The path of each, by the key of its fact."""
    later = presence.edits(context.ledger, context.who.session, since)
    edits = presence.edits(context.ledger, context.who.session, 0)
    return {fact: path for fact, path in edits.items() if fact not in later}
