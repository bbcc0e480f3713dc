"""While nobody watches, cos guards what others have left uncommitted.

A claim ends with its session, but that session's work stays. A command that shows that it may
discard or commit such work is denied. An edit goes through.
"""

from __future__ import annotations

import os

from cos.hook import commits, discards, marks, persons_work, worktrees
from cos.hook.context import Context
from cos.hook.features.recording import objection
from cos.model import some
from cos.project import uncommitted
from cos.store import names, presence, writes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cos.hook.features import Effects

_BY_NAME = (
    "Commit your own files by name, in the shell: `git add FILE… && git commit -m MESSAGE FILE…`."
)
_INSTEAD = "Name other files, or change only your own lines there with the edit tool."
_ONLY_YOURS = "Name only the files that are yours."
_NO_AUTOSTASH = "Leave out `--autostash`, and merge instead of rebasing."


def protect(context: Context) -> Effects:
    assert context.script
    taken = commits.taken_by(context.script, context.project)
    committed = _but_own(context, taken.named | taken.along)
    overwritten = discards.overwritten_by(context.script, context.writes, context.project)
    deeds = (
        (
            "overwrite or discard",
            overwritten.named | overwritten.swept,
            _advice(context, _INSTEAD),
        ),
        ("commit", committed, _BY_NAME),
    )
    for deed, places, advice in deeds:
        for session, files in _at_stake(context, places).items():
            whose = f"agent {names.of(context.ledger, session)} has changed in {some(files)}"
            why = f"this may {deed} what {whose}, and nobody is there to allow that. {advice}"
            yield from objection(context, "unattended", files[0], why)
            return
    if context.leaves_copies:
        yield from _protect_the_persons(context, overwritten.thrown_away, taken.along)


def protect_worktrees(context: Context) -> Effects:
    """git itself refuses to remove one that has changes, and advises `--force`."""
    assert context.script
    if not any(map(discards.removes_folders, context.script.commands)):
        return
    for worktree in worktrees.among(context.writes, context.project):
        own = presence.edited(context.ledger, context.who.session)
        names = {os.path.relpath(file, worktree.root) for file in uncommitted(worktree)}
        if files := sorted(name.encode(errors="replace").decode() for name in names - set(own)):
            why = (
                f"this may discard what is uncommitted in the worktree {worktree.root}: "
                f"{some(files)}, and nobody is there to allow that. "
                "If that work is yours, commit or delete it by name first."
            )
            yield from objection(context, "unattended", files[0], why)
            return


def _protect_the_persons(context: Context, discarded: set[str], committed: set[str]) -> Effects:
    """Only from what a command takes along. A file that it names may be the agent's task."""
    deeds = (
        ("discard", discarded, _advice(context, _ONLY_YOURS)),
        ("commit", committed, f"{_BY_NAME} Leave the others out, unless your task asks for them."),
    )
    for deed, places, advice in deeds:
        if files := persons_work.among(context, places):
            # An earlier agent's formatter or script leaves no trace that tells it from the user.
            whose = f"the user or an earlier session has left uncommitted in {some(files)}"
            why = f"this may {deed} what {whose}, and nobody is there to allow that. {advice}"
            yield from objection(context, "unattended", files[0], why)
            return


def _advice(context: Context, usual: str) -> str:
    """The usual one is to name files, which a pull cannot do."""
    assert context.script
    words = [word for command in context.script.commands for word in command.words]
    return _NO_AUTOSTASH if "--autostash" in words else usual


def _but_own(context: Context, files: set[str]) -> set[str]:
    own = presence.edited(context.ledger, context.who.session) if files else []
    return files - set(map(context.project.path, own))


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
    changes = marks.uncommitted_changes(project, {path for _, _, path in edits})
    present = {change.path: marks.of_a_change(change) for change in changes}
    found: dict[str, list[str]] = {}
    for session, fact, path in edits:
        if path not in present or path in found.get(session, ()):
            continue
        left = writes.marks_of(context.ledger, fact)
        if left is None or left & present[path]:
            found.setdefault(session, []).append(path)
    return found
