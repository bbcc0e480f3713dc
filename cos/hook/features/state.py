"""Keeping an agent's copy of the current state up to date."""

from __future__ import annotations

from zlib import crc32

from cos.continuity import state
from cos.events import Prompt, Results, Start
from cos.files import stamp
from cos.gate.outcome import Tell
from cos.hook.context import Context
from cos.hook.effects import Afterwards, Remember
from cos.model import CosError, Notes, Task, size_of
from cos.project import CURRENT
from cos.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cos.hook.features import Effects


class StateSeen(Record):
    """The shared state file and the task's own, as the agent last got them."""

    stamps: tuple[int, ...] = (0, 0)
    checksums: tuple[int, ...] = (0, 0)


def _names(context: Context, task: Task | None) -> tuple[str, str]:
    return CURRENT, state.task_file(context.who.session, task.target if task else "")


def _read(context: Context, name: str) -> str:
    try:
        return state.content(context.project, name)
    except CosError as error:
        return f"It cannot be read: {error.message}"


def _stamps(context: Context, names: tuple[str, str]) -> tuple[int, ...]:
    return tuple(stamp(context.project.path(name)) for name in names)


def _checksum(text: str) -> int:
    return crc32(text.encode())


def notes(context: Context, task: Task | None) -> Notes:
    """All of the state, for a context that is new. The gate delivers it with the rules."""
    found = []
    for name in _names(context, task):
        if text := _read(context, name):
            found.append((name, state.announced(name, text)))
    if _read(context, state.MAP):
        found.append((state.MAP, f"{state.MAP} says where things are."))
    return tuple(found)


def on_start(context: Context) -> Effects:
    what = context.event.what
    assert isinstance(what, Start)
    task = context.agent.task
    if task and what.source not in ("compact", "rewind"):
        yield from tell_changes(context)  # It still has what it was given before.
        return
    if task is None and (parent := context.parent()):
        task = parent.task
    names = _names(context, task)
    checksums = tuple(_checksum(_read(context, name)) for name in names)
    yield Remember(StateSeen(_stamps(context, names), checksums))


def tell_changes(context: Context) -> Effects:
    """Each change once. While nothing changes, this costs two calls of stat."""
    what = context.event.what
    if not context.room or (isinstance(what, Prompt) and not what.human):
        return
    names = _names(context, context.agent.task)
    seen = context.recall(StateSeen)
    stamps = _stamps(context, names)
    if stamps == seen.stamps:
        return
    just_shown = context.reply.context
    if isinstance(what, Results):
        just_shown += "".join(result.output for result in what.results if result.command)
    room = context.room - 1_500  # The gate may have something to say too.
    checksums = []
    for name, exists, former in zip(names, stamps, seen.checksums, strict=True):
        text = _read(context, name)
        checksums.append(_checksum(text))
        is_another_tasks = not exists and name != CURRENT
        if checksums[-1] == former or is_another_tasks or (text and text in just_shown):
            continue
        message = f"cos: the state has changed. {state.announced(name, text or 'It is empty now.')}"
        if size_of(message) >= room:
            message = f"cos: {name} has changed. Read it now: it outranks older conversation."
        room -= size_of(message)
        yield Tell(message)
    yield Remember(StateSeen(stamps, tuple(checksums)))


def carry_over(context: Context) -> Effects:
    """The first task keeps what was noted before it.

    Unattended, a new target also keeps the limits that the person has set.
    """
    former = context.former.task
    _, old = _names(context, former)
    _, new = _names(context, context.agent.task)
    if old == new or not stamp(context.project.path(old)):
        return
    if former is None or former.unattended or context.agent.is_unattended:
        from cos.continuity import updating

        yield Afterwards(updating.carry, (context.project, old, new, former is None))
