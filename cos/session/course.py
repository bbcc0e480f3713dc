"""Keeping an agent on course: the state, what was said before a compaction, and the context thresholds."""

from __future__ import annotations

from zlib import crc32

from cos.continuity import state, thresholds
from cos.events import Inquiry, Usage
from cos.files import stamp
from cos.model import BYTES_PER_TOKEN, CosError, Overflow, size_of, some
from cos.session.visit import Visit

_HISTORY = "What was said before the compaction, word for word. Tool output is left out."
_ROOM_AFTER_RESTORE = 0.4  # Of the window, for rules and history together.


def _files(visit: Visit) -> tuple[str, str]:
    return state.CURRENT, state.task_file(
        visit.who.session, visit.task.target if visit.task else ""
    )


def _read(visit: Visit, name: str) -> str:
    try:
        return state.content(visit.project, name)
    except CosError as error:
        return f"It cannot be read: {error.message}"


def state_notes(visit: Visit) -> tuple[tuple[str, str], ...]:
    """All of the state, for a context that is new."""
    names = _files(visit)
    stamps, texts = (
        [stamp(visit.project.path(name)) for name in names],
        [_read(visit, name) for name in names],
    )
    visit.mark(state_stamps=tuple(stamps), state_sums=tuple(crc32(text.encode()) for text in texts))
    notes = [
        (name, state.announced(name, text)) for name, text in zip(names, texts, strict=True) if text
    ]
    if _read(visit, state.MAP):
        notes.append((state.MAP, f"{state.MAP} says where things are."))
    return tuple(notes)


def tell_state_changes(visit: Visit, seen: str = "") -> None:
    """Each change once, unless the agent has just `seen` it. While nothing changes this costs two calls of stat."""
    names, marks = _files(visit), visit.agent.marks
    stamps = tuple(stamp(visit.project.path(name)) for name in names)
    if stamps == marks.state_stamps:
        return
    texts = [_read(visit, name) for name in names]
    sums = tuple(crc32(text.encode()) for text in texts)
    for name, text, new, old, exists in zip(
        names, texts, sums, marks.state_sums, stamps, strict=True
    ):
        if new == old or (text and text in seen) or not (exists or name == state.CURRENT):
            continue
        whole = f"cos: the state has changed. {state.announced(name, text or 'It is empty now.')}"
        visit.tell(
            whole
            if size_of(whole) < visit.room - 1_500
            else f"cos: {name} has changed. Read it now: it outranks older conversation."
        )
    visit.mark(state_stamps=stamps, state_sums=sums)


def carry_state(visit: Visit, target: str) -> None:
    """The first task keeps what was noted before it. Unattended, a new target sheds none of the person's limits."""
    old, new = _files(visit)[1], state.task_file(visit.who.session, target)
    if old != new and (visit.task is None or visit.is_alone) and stamp(visit.project.path(old)):
        from cos.continuity import updating

        updating.carry(visit.project, old, new, whole=visit.task is None)


def history_notes(visit: Visit, rule_bytes: int) -> tuple[tuple[str, str], ...]:
    from cos.continuity import transcript
    from cos.hosts import log

    if not log.size(visit.agent.transcript):
        return ()
    window = _usage(visit, 0).window
    free = int(window * _ROOM_AFTER_RESTORE) - rule_bytes // BYTES_PER_TOKEN
    budget = min(visit.settings.context_history or window, window // 5, max(free, window // 50))
    if visit.agent.marks.rounds > 1:
        budget //= 8  # The last restore left no room to work in.
    try:
        text = transcript.as_text(
            transcript.body(visit.agent.transcript, visit.project.root, max(budget, 200))
        )
    except CosError as error:
        text = f"It cannot be read: {error.message}"
    return (("history", f"{_HISTORY}\n\n{text}"),)


def _usage(visit: Visit, offset: int) -> Usage:
    usage = visit.host.usage(visit.event, offset)
    return usage.but(window=usage.window or visit.agent.window or visit.settings.context_window)


def watch_context(visit: Visit) -> None:
    """Each threshold speaks once in a cycle."""
    marks = visit.agent.marks
    if visit.who.is_subagent or marks.level == len(thresholds.LEVELS):
        return
    usage = _usage(visit, marks.cycle_from)
    visit.change(window=usage.window if usage.tokens else visit.agent.window)
    if (reached := thresholds.level(visit.settings, usage)) > marks.level:
        visit.mark(level=reached)
        prompt = thresholds.prompt(visit.settings, reached, visit.host.self_compacts)
        visit.tell(
            f"cos {thresholds.LEVELS[reached - 1]} ({usage.tokens / usage.window:.0%} of the context): {prompt}"
        )


def must_compact(visit: Visit) -> str:
    """The denial for any tool, in a host whose agent can compact itself and has to."""
    if visit.host.self_compacts and not isinstance(visit.gate, Overflow):
        full = len(thresholds.LEVELS)
        if full in (visit.agent.marks.level, thresholds.level(visit.settings, _usage(visit, 0))):
            return f"cos: {thresholds.prompt(visit.settings, full, True)}"
    return ""


def status_line(visit: Visit) -> str:
    gate = f"cos {visit.agent.state} " * visit.gated
    return gate + thresholds.bar(visit.settings, _usage(visit, 0), visit.agent.marks.cycles)


def on_inquiry(visit: Visit, inquiry: Inquiry) -> None:
    if inquiry.compact:
        visit.tell(
            f"The user asks you to call self_compact now. {visit.settings.context_compaction_prompt}"
        )
        return
    marks = zip(
        thresholds.LEVELS, thresholds.marks(visit.settings, _usage(visit, 0).window), strict=True
    )
    lines = [
        f"the gate is {visit.agent.state}",
        f"Thresholds: {', '.join(f'{name} {mark:,}' for name, mark in marks)} tokens",
    ]
    if task := visit.task:
        lines += [f"Target: {task.target}", f"Roots: {some(task.roots, 10) or 'none'}"]
    visit.tell_user("\n".join(lines))
