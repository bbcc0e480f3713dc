"""A call that does not show what it writes: how its files stood before, and what it changed.

People and other agents share the tree. So a change counts only if it was made while the call ran,
and to a file that the call names.
"""

from __future__ import annotations

import json
import os
from zlib import crc32

from cos.checks.changes import Change, Version, on_disk, with_renames
from cos.checks.engine import Engine
from cos.checks.scopes import Scopes
from cos.events import Edit, Results, UnknownTool
from cos.gate.outcome import Deny
from cos.hook.context import Context
from cos.hook.effects import Afterwards, Remember
from cos.hook.features.checks import turn
from cos.hook.features.checks.own import OwnChanges
from cos.hook.features.checks.runs import Runs, first_words
from cos.model import tuples
from cos.project import Project
from cos.record import Record
from cos.shell.writes import Named, Sweep
from cos.store import facts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from cos.hook.features import Effects

_WITH_PATHSPECS = (["git", "rm"], ["git", "mv"], ["git", "restore"], ["git", "checkout"])


class Snapshot(Record):
    began: float
    files: dict[str, list[Any] | None]  # The digest and the keys of each. None if it is not there.
    # Where the call may write files that it does not spell out, git has to find them afterwards.
    head: str = ""
    words: tuple[int, ...] = ()  # Checksums of the words that may be files' names.
    sweeps: tuple[list[Any], ...] = ()  # Each folder, with the endings of the files that it means.

    def may_mean(self, path: str) -> bool:
        if _checksum(os.path.basename(path)) in self.words:
            return True
        for folder, endings in self.sweeps:
            if path.startswith(folder) and (not endings or path.endswith(tuple(endings))):
                return True
        return False


def _checksum(word: str) -> int:
    """A command can hold credentials, so its words are not stored."""
    return crc32(word.encode(errors="replace"))


def _path(context: Context, call: str) -> str:
    name = f"{_checksum(context.who.key):08x}-{_checksum(call):08x}.json"
    return os.path.join(context.project.cache, "snapshots", name)


def take(context: Context) -> Effects:
    what = context.event.what
    if isinstance(context.verdict, Deny) or (isinstance(what, Edit) and context.host.drafts(what)):
        return
    named = [path for path in context.paths if path.isprintable() and not path.endswith("/")]
    snapshot = Snapshot(context.now, {}, words=_words(context), sweeps=tuple(_sweeps(context)))
    is_wide = bool(context.project.git_top and (snapshot.words or snapshot.sweeps))
    if is_wide:
        from cos.checks import diffs

        head = diffs.head_or_nothing(context.project)
        # A named path may be a folder that is still to be made.
        sweeps = (*snapshot.sweeps, *([f"{path}/", []] for path in named))
        snapshot = snapshot.but(head=head, sweeps=sweeps)
        named += filter(snapshot.may_mean, diffs.working_tree(context.project, head).blobs)
    elif not any(map(turn.in_force(context, named).reaching, named)):
        return
    files: dict[str, list[Any] | None] = {}
    for path in named:
        version = on_disk(context.project.root, path)
        files[path] = [version.digest, version.keys] if version else None
    call = context.event.call
    memory = context.recall(OwnChanges)
    yield Remember(memory.but(calls=(*memory.calls, call)))
    yield Afterwards(_save, (context.project, _path(context, call), snapshot.but(files=files)))


def _words(context: Context) -> tuple[int, ...]:
    """Only for a call that runs code of which cos cannot tell what it writes."""
    is_opaque = bool(context.script and context.script.opaque)
    if not (is_opaque or isinstance(context.event.what, UnknownTool)):
        return ()
    from cos.hook import blame

    return tuple(_checksum(word) for word in blame.words(context) if "." in word.strip("."))


def _sweeps(context: Context) -> Iterator[list[Any]]:
    """What git or a formatter writes by itself is not the agent's, unless it picks the files."""
    commands = context.script.commands if context.script else ()
    picks_files = any(first_words(command)[:2] in _WITH_PATHSPECS for command in commands)
    for write in context.writes:
        name = context.project.relative(write.path)
        folder = f"{name}/".removeprefix("./")
        if name and isinstance(write, Sweep):
            if not write.is_mechanical or (picks_files and name != "."):
                yield [folder, list(write.endings)]
        elif name and isinstance(write, Named) and folder in context.paths:
            yield [folder, []]


def _save(project: Project, path: str, snapshot: Snapshot) -> None:
    project.prepare(project.cache)
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "w", encoding="utf-8") as file:
        json.dump(snapshot.fields(), file)


def _discard(path: str) -> None:
    if os.path.exists(path):
        os.unlink(path)


def compare(context: Context) -> Effects:
    """Calls have returned. Or the turn has ended, and so have they."""
    memory = context.recall(OwnChanges)
    ended = list(memory.calls)
    if isinstance(context.event.what, Results):
        returned = {result.call for result in context.event.what.results}
        ended = [call for call in ended if call in returned]
    if not ended:
        return
    runs = context.recall(Runs)
    scopes = turn.all_in_force(context)
    engine = Engine(scopes)
    for call in dict.fromkeys(ended):
        path = _path(context, call)
        if not os.path.exists(path):
            continue  # As after `git clean -x`.
        with open(path, "rb") as file:
            snapshot = Snapshot(**tuples(json.load(file)))
        changes = with_renames(_changes(context, snapshot, scopes))
        covered = [one for one in changes if any(map(scopes.covering, one.paths))]
        memory = memory.plus(engine, covered, has_suspects=True)
        paths = [path for change in changes for path in change.paths]
        runs = runs.having_edited(scopes, paths, snapshot.began)
        yield Afterwards(_discard, (path,))
    yield Remember(memory.but(calls=tuple(call for call in memory.calls if call not in ended)))
    yield Remember(runs)


def _changes(context: Context, snapshot: Snapshot, scopes: Scopes) -> Iterator[Change]:
    root = context.project.root
    for path, stored in snapshot.files.items():
        before = Version(*stored) if stored else None
        yield Change(path, before, on_disk(root, path))
        if not snapshot.head and before is None:
            yield from _new_below(root, path)
    if not snapshot.head:
        return
    from cos.checks import diffs

    diff = diffs.working_tree(context.project, snapshot.head)
    blobs = {}
    for path, pair in diff.blobs.items():
        if (
            path not in snapshot.files
            and snapshot.may_mean(path)
            and not _is_anothers(context, path)
        ):
            blobs[path] = pair
    yield from diff.but(blobs=blobs).changes(scopes.reaching)


def _new_below(root: str, path: str) -> Iterator[Change]:
    """What was named may have become a folder, as with `cp -r`."""
    for folder, folders, files in os.walk(os.path.join(root, path)):
        folders[:] = [name for name in folders if name not in (".git", "node_modules")]
        for file in files:
            name = os.path.relpath(os.path.join(folder, file), root)
            yield Change(name, None, on_disk(root, name))


def _is_anothers(context: Context, path: str) -> bool:
    full = context.project.path(path)
    if not (path.isprintable() and os.path.lexists(full)):
        return not path.isprintable()
    return facts.explains_change(context.ledger, context.who, path, os.lstat(full).st_ctime)
