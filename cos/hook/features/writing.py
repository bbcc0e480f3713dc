"""Following each write that the gate lets through, to learn whether it changed anything."""

from __future__ import annotations

import os

from cos.events import Results, Shell
from cos.files import CLOCK_TICK, last_change, stamp
from cos.gate.course import is_a_place
from cos.hook import marks
from cos.hook.context import Context
from cos.hook.effects import Afterwards, Store
from cos.store import facts, presence, writes
from cos.store.writes import Running

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cos.hook.blame import Change
    from cos.hook.features import Effects

_MOST_ENTRIES = 2_000  # A larger folder counts as changed.


def begin(context: Context, kind: facts.Kind, detail: str) -> Effects:
    what = context.event.what
    # Such a command's result comes before its writes, so there is nothing to learn from it.
    runs_on = isinstance(what, Shell) and context.host.runs_in_the_background(what)
    root = context.project.root
    if not context.host.batches:
        yield from _end_former_tries(context)
    for number, path in enumerate(context.paths):
        if runs_on or not is_a_place(path):
            yield Store(facts.add, (context.who, kind, path, detail))
            continue
        before = marks.read(root, path) if number < marks.MOST_FILES else None
        file = context.project.path(path)
        state = (stamp(file), os.access(file, os.X_OK), before)
        write = Running(context.event.call, root, path, context.now, *state)
        yield Store(writes.begin, (context.who, kind, detail, write))


def _end_former_tries(context: Context) -> Effects:
    """A host may report nothing of a call that failed, and this one would be taken for its work."""
    who = context.who
    for fact, write in writes.running(context.ledger, who.session, who.agent).items():
        if write.path in context.paths and stamp(write.file) == write.stamp:
            yield Store(writes.end, (who, fact, False))


def end(context: Context) -> Effects:
    """Calls have returned. Or the turn has ended, and so have they."""
    what = context.event.what
    who = context.who
    returned = {one.call for one in what.results} if isinstance(what, Results) else set()
    have_all_ended = context.host.batches or not isinstance(what, Results)
    for fact, write in writes.running(context.ledger, who.session, who.agent).items():
        if write.call in returned or (have_all_ended and write.was_made_at_once()):
            yield from _end_one(context, fact, write)
        elif have_all_ended:
            yield Store(writes.end, (who, fact, False))
    yield Store(writes.drop_marks, (context.now - presence.LATELY,))


def _end_one(context: Context, fact: str, write: Running) -> Effects:
    after = marks.read(write.root, write.path) if write.before else None
    has_changed = _has_changed(write, after)
    yield Store(writes.end, (context.who, fact, has_changed))
    if has_changed and write.before and after:
        yield Store(writes.add_marks, (fact, context.now, marks.of_a_write(write.before, after)))
    if has_changed and context.leaves_copies:
        from cos.continuity import safekeeping

        is_alone = not writes.has_a_rival(context.ledger, context.who, write)
        author = context.who.session if is_alone and write.was_made_at_once() else ""
        written = (context.project, write.file, author, not write.stamp)
        yield Afterwards(safekeeping.keep_written, written)


def found(context: Context, changes: list[Change]) -> Effects:
    """The writes that no call showed, and that the audit has laid to the agent."""
    for number, change in enumerate(changes):
        kind = "slipped" if change.is_past_the_gate else "edit"
        is_read = number < marks.MOST_FILES
        left = marks.of_a_file(context.project.root, change.path) if is_read else None
        yield Store(writes.add_found, (context.who, kind, change.path, change.at, left))


def _has_changed(write: Running, after: writes.Content | None) -> bool:
    if write.before and after:
        has_another_mode = os.access(write.file, os.X_OK) != write.was_executable
        return has_another_mode or after.whole != write.before.whole
    if stamp(write.file) != write.stamp:
        return True
    return _has_newer_entries(write.file, write.began)


def _has_newer_entries(top: str, since: float) -> bool:
    seen = 0
    for folder, folders, files in os.walk(top):
        for name in (*folders, *files):
            seen += 1
            at, _ = last_change(os.path.join(folder, name))
            if at >= since - CLOCK_TICK or seen > _MOST_ENTRIES:
                return True
    return False
