"""While nobody watches, cos guards what others have left uncommitted.

A claim ends with its session, but that session's work stays. A command that shows that it may
discard or commit such work is denied. An edit goes through.
"""

from __future__ import annotations

import os

from cos.files import last_change
from cos.hook.context import Context
from cos.hook.features.checks.runs import first_words
from cos.hook.features.recording import objection
from cos.model import some
from cos.project import Project, git, uncommitted, within
from cos.record import Record
from cos.shell.options import given, has_letter, operands
from cos.shell.writes import Named, Sweep
from cos.store import names, presence, writes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cos.hook.features import Effects

_BY_NAME = "Commit only the files that you have changed, by name: `git commit -m MESSAGE FILE…`."
_OPTIONS_OF_A_COMMIT = "--message -F --file -C -c --author --date --fixup --squash --trailer"


class _Taken(Record):
    """What a command adds or commits."""

    places: list[str]  # Files and folders.
    by_name: set[str]  # The files among them that it names.


def protect(context: Context) -> Effects:
    taken = _taken(context)
    instead = "Name other files, or change only your own lines there with the edit tool."
    deeds = (("discard", _overwritten(context), instead), ("commit", taken.places, _BY_NAME))
    for deed, places, advice in deeds:
        for session, files in _at_stake(context, places).items():
            whose = f"agent {names.of(context.ledger, session)} has changed in {some(files)}"
            why = f"this may {deed} what {whose}, and nobody is there to allow that. {advice}"
            yield from objection(context, "unattended", files[0], why)
            return
    if files := _left_by_the_person(context, taken):
        why = (
            f"this may commit what the user has left uncommitted in {some(files)}, "
            f"and nobody is there to allow that. {_BY_NAME}"
        )
        yield from objection(context, "unattended", files[0], why)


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


def _taken(context: Context) -> _Taken:
    """Without the agent's own files, where it names them or they are staged."""
    assert context.script
    project = context.project
    named = []
    unnamed = []
    for command in context.script.commands:
        match first_words(command):
            case ["git", "commit", *words] if "--dry-run" not in words:
                paths = operands(words, _OPTIONS_OF_A_COMMIT + _with_a_message(words))
                takes_all = has_letter(words, "a", "qsv") or "--all" in words
                if not (paths or takes_all):
                    unnamed += _staged(project)
            case ["git", "add", *words] if not given(words, "-n --dry-run"):
                paths = operands(words)
                takes_all = not paths and given(words, "-A --all -u --update")
            case _:
                continue
        named += [os.path.normpath(os.path.join(command.cwd, path)) for path in paths]
        if takes_all:
            unnamed.append(project.root)
    if not (named or unnamed):
        return _Taken([], set())
    own = _own_files(context)
    return _Taken([place for place in named + unnamed if place not in own], set(named))


def _with_a_message(words: list[str]) -> str:
    """Such as `-qm`, after which the next word is no file."""
    clusters = [word for word in words if word[:1] == "-" and word[1:].isalpha()]
    return "".join(f" {word}" for word in clusters if word.endswith("m"))


def _staged(project: Project) -> list[str]:
    if not project.git_top:
        return []
    listed = git(
        project.root, "diff", "--cached", "--name-only", "--no-renames", "--relative", "-z"
    )
    return [project.path(name) for name in listed.split("\0") if name]


def _own_files(context: Context) -> set[str]:
    return set(map(context.project.path, presence.edited(context.ledger, context.who.session)))


def _left_by_the_person(context: Context, taken: _Taken) -> list[str]:
    """Those that the command takes along. One that it names may be what the agent was asked for."""
    project = context.project
    names_each = all(place in taken.by_name and os.path.isfile(place) for place in taken.places)
    if names_each or not context.leaves_copies:
        return []
    alone_since = (context.parent() or context.agent).started
    if context.agent.away and os.path.exists(project.away_mark):
        alone_since = max(alone_since, os.path.getmtime(project.away_mark))
    excused = taken.by_name | _own_files(context)
    found = []
    for file in uncommitted(project):
        is_taken = file not in excused and any(within(file, place) for place in taken.places)
        if is_taken and last_change(file)[0] <= alone_since:
            found.append(os.path.relpath(file, project.root))
    return found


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
