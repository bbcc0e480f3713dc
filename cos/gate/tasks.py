"""How an agent's task changes."""

from __future__ import annotations

from cos.model import AnchorCall, Task


def extended(task: Task, more: Task) -> Task:
    """More roots, paths or commands under the same target."""
    return task.but(
        roots=tuple(dict.fromkeys(task.roots + more.roots)),
        paths=tuple(dict.fromkeys(task.paths + more.paths)),
        commands=tuple(dict.fromkeys(task.commands + more.commands)),
        unattended=task.unattended or more.unattended,
    )


def in_mode(task: Task, is_unattended: bool) -> Task:
    """A task as its rules are chosen. The session's mode can change, so it is not stored."""
    return task.but(unattended=task.unattended or is_unattended)


def is_new(current: Task, call: AnchorCall) -> bool:
    """Whether `cos anchor` starts another task. Only another target does."""
    return not call.add and call.task.target not in ("", current.target)


def has_only_a_new_intent(current: Task, call: AnchorCall) -> bool:
    """After a message of the user's that is another task too, though its target is left out."""
    asked = call.task
    return not (call.add or asked.target) and asked.intent not in ("", current.intent)


def after(current: Task | None, call: AnchorCall) -> Task:
    """The task to which `cos anchor` leads."""
    if current is None or is_new(current, call):
        return call.task
    if call.add:
        return extended(current, call.task)
    return call.task.but(
        intent=call.task.intent or current.intent,
        target=current.target,
        unattended=call.task.unattended or current.unattended,
    )
