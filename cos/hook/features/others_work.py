"""While nobody watches, cos guards what others have left uncommitted.

A claim ends with its session, but that session's work stays. A command that shows that it may
discard or commit such work is denied. An edit goes through.
"""

from __future__ import annotations

import os

from cos.files import last_change
from cos.hook import commits, discards
from cos.hook.context import Context
from cos.hook.features.recording import objection
from cos.model import some
from cos.project import Project
from cos.store import names, presence, writes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cos.hook.features import Effects

_BY_NAME = "Commit only the files that you have changed, by name: `git commit -m MESSAGE FILE…`."
_INSTEAD = "Name other files, or change only your own lines there with the edit tool."


def protect(context: Context) -> Effects:
    assert context.script
    taken = commits.taken_by(context.script, context.project)
    committed = _but_own(context, taken.named | taken.along)
    overwritten = discards.overwritten_by(context.script, context.writes, context.project)
    deeds = (
        ("discard", overwritten.named | overwritten.swept, _INSTEAD),
        ("commit", committed, _BY_NAME),
    )
    for deed, places, advice in deeds:
        for session, files in _at_stake(context, places).items():
            whose = f"agent {names.of(context.ledger, session)} has changed in {some(files)}"
            why = f"this may {deed} what {whose}, and nobody is there to allow that. {advice}"
            yield from objection(context, "unattended", files[0], why)
            return
    # A file of the person's that it names may be what the agent was asked for.
    discarded = _but_own(context, overwritten.thrown_away)
    along = (
        ("discard", discarded, "Name only the files that are yours."),
        ("commit", committed - taken.named, _BY_NAME),
    )
    for deed, places, advice in along:
        if files := _left_by_the_person(context, places):
            whose = f"the user has left uncommitted in {some(files)}"
            why = f"this may {deed} what {whose}, and nobody is there to allow that. {advice}"
            yield from objection(context, "unattended", files[0], why)
            return


def _but_own(context: Context, files: set[str]) -> set[str]:
    own = presence.edited(context.ledger, context.who.session) if files else []
    return files - set(map(context.project.path, own))


def _left_by_the_person(context: Context, files: set[str]) -> list[str]:
    """Those that have not changed since the agent was left alone."""
    project = context.project
    if not (files and context.leaves_copies):
        return []
    alone_since = (context.parent() or context.agent).started
    if context.agent.away and os.path.exists(project.away_mark):
        alone_since = max(alone_since, os.path.getmtime(project.away_mark))
    older = [file for file in sorted(files) if last_change(file)[0] <= alone_since]
    found = [os.path.relpath(file, project.root) for file in older]
    return [name.encode(errors="replace").decode() for name in found]


def _at_stake(context: Context, places: set[str]) -> dict[str, list[str]]:
    """The other sessions, each with the files among these that it has left uncommitted."""
    project = context.project
    if not (places and project.git_top):
        return {}
    since = context.now - presence.LATELY
    edits = []
    for session, root, _ in presence.lately_seen(context.ledger, since):
        if session == context.who.session or root != project.root:
            continue
        for fact, path in presence.edits(context.ledger, session, since).items():
            if project.path(path) in places:
                edits.append((session, fact, path))
    if not edits:
        return {}
    present = _uncommitted_marks(project, {path for _, _, path in edits})
    found: dict[str, list[str]] = {}
    for session, fact, path in edits:
        if path not in present or path in found.get(session, ()):
            continue
        left = writes.marks_of(context.ledger, fact)
        if left is None or left & present[path]:
            found.setdefault(session, []).append(path)
    return found


def _uncommitted_marks(project: Project, paths: set[str]) -> dict[str, set[int]]:
    """For each of these files that differs from HEAD."""
    from cos.checks import diffs
    from cos.hook import marks

    diff = diffs.working_tree(project, diffs.head_or_nothing(project))
    wanted = {path: blobs for path, blobs in diff.blobs.items() if path in paths}
    changes = diff.but(blobs=wanted).changes(paths.__contains__)
    return {change.path: marks.of_a_change(change) for change in changes}
