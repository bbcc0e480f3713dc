"""While nobody watches, cos guards what another agent has left uncommitted.

A claim ends with its session, but that session's work stays. A command that shows that it may
discard or commit such work is denied. An edit goes through.
"""

from __future__ import annotations

import os

from cos.hook.context import Context
from cos.hook.features.checks.runs import first_words
from cos.hook.features.recording import objection
from cos.model import some
from cos.project import Project, within
from cos.shell.options import given, has_letter, operands
from cos.shell.writes import Named, Sweep
from cos.store import names, presence, writes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cos.hook.features import Effects

_INSTEAD = {
    "discard": "Name other files, or change only your own lines there with the edit tool.",
    "commit": "Add and commit your own files by name.",
}


def protect(context: Context) -> Effects:
    for deed, places in (("discard", _overwritten(context)), ("commit", _staged(context))):
        for session, files in _at_stake(context, places).items():
            why = (
                f"this may {deed} what agent {names.of(context.ledger, session)} has changed in "
                f"{some(files)}, and nobody is there to allow that. {_INSTEAD[deed]}"
            )
            yield from objection(context, "unattended", files[0], why)
            return


def _overwritten(context: Context) -> list[str]:
    """A formatter that is given a folder keeps what it finds there, but git does not."""
    assert context.script
    runs_git = any(command.words[0] == "git" for command in context.script.commands)
    places = []
    for write in context.writes:
        match write:
            case Named(path):
                places.append(path)
            case Sweep(path, endings=()) if runs_git or not write.is_mechanical:
                places.append(path)
    return places


def _staged(context: Context) -> list[str]:
    """The places of which a command takes all changes, but for the agent's own files by name."""
    assert context.script
    project = context.project
    places = []
    for command in context.script.commands:
        match first_words(command):
            case ["git", "commit", *words]:
                paths = operands(words, "-m --message -F --file -C -c")
                takes_all = has_letter(words, "a", "qsv") or "--all" in words
            case ["git", "add", *words]:
                paths = operands(words)
                takes_all = not paths and given(words, "-A --all -u --update")
            case _:
                continue
        places += [os.path.normpath(os.path.join(command.cwd, path)) for path in paths]
        if takes_all:
            places.append(project.root)
    if not places:
        return []
    own = set(map(project.path, presence.edited(context.ledger, context.who.session)))
    return [place for place in places if place not in own]


def _at_stake(context: Context, places: list[str]) -> dict[str, list[str]]:
    """The other sessions, each with the files in these places that it has left uncommitted."""
    project = context.project
    if not (places and project.git_top):
        return {}
    since = context.now - presence.LATELY
    edits = []
    for session, root, _ in presence.lately_seen(context.ledger, since):
        if session == context.who.session or root != project.root:
            continue
        for fact, path in presence.edits(context.ledger, session, since).items():
            if any(within(project.path(path), place) for place in places):
                edits.append((session, fact, path))
    if not edits:
        return {}
    uncommitted = _uncommitted_marks(project, {path for _, _, path in edits})
    found: dict[str, list[str]] = {}
    for session, fact, path in edits:
        if path not in uncommitted or path in found.get(session, ()):
            continue
        left = writes.marks_of(context.ledger, fact)
        if left is None or left & uncommitted[path]:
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
