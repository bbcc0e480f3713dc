"""Preflight as one closed state machine per agent. Every function here is pure."""

from __future__ import annotations

from cos.model import Gate, Loading, Open, Order, Overflow, Pending, Raised, Task, Waiting

MOST_ROUNDS = 2  # Of restoring and compacting again with no work between.


def task_of(gate: Gate) -> Task | None:
    return None if isinstance(gate, Raised) else gate.task


def pending_of(gate: Gate) -> Pending | None:
    return gate.pending if isinstance(gate, Raised | Loading) else None


def is_approved(gate: Gate) -> bool:
    return isinstance(gate, Open) or (isinstance(gate, Loading | Overflow) and gate.approved)


def after_order(gate: Gate, order: Order) -> tuple[Task, bool]:
    """The task that `cos anchor` leads to, and whether it is a new one."""
    current, asked = task_of(gate), order.task
    if current is None or (not order.add and asked.target not in ("", current.target)):
        return asked, True
    if order.add:
        return extended(current, asked), False
    unattended = asked.unattended or current.unattended
    return asked.but(
        intent=asked.intent or current.intent, target=current.target, unattended=unattended
    ), False


def extended(task: Task, more: Task) -> Task:
    """More roots, paths or commands under the same frozen target."""
    return task.but(
        roots=tuple(dict.fromkeys(task.roots + more.roots)),
        paths=tuple(dict.fromkeys(task.paths + more.paths)),
        commands=tuple(dict.fromkeys(task.commands + more.commands)),
        unattended=task.unattended or more.unattended,
    )


def anchored(gate: Gate, order: Order, pending: Pending, asks: bool) -> Loading:
    """`asks` says whether a person is there to approve a new target."""
    task, is_new = after_order(gate, order)
    return Loading(task, pending, not asks or task.unattended or (not is_new and is_approved(gate)))


def reloading(gate: Gate, pending: Pending) -> Gate:
    """Rules are on their way again, which needs no new approval."""
    return (
        Raised(pending)
        if isinstance(gate, Raised)
        else Loading(gate.task, pending, is_approved(gate))
    )


def progressed(gate: Gate, pending: Pending) -> Gate:
    if pending.missing:
        return reloading(gate, pending)
    if isinstance(gate, Raised):
        return Raised()
    return Open(gate.task) if is_approved(gate) else Waiting(gate.task)


def replied(gate: Gate) -> Gate:
    """The user's next real message approves the target."""
    match gate:
        case Waiting(task):
            return Open(task)
        case Loading() | Overflow():
            return gate.but(approved=True)
        case _:
            return gate


def unapproved(gate: Gate) -> Gate:
    """That message was not the user's after all."""
    if isinstance(gate, Open):
        return Waiting(gate.task)
    return gate.but(approved=False) if isinstance(gate, Loading | Overflow) else gate


def overflowed(gate: Gate) -> Gate:
    return gate if isinstance(gate, Raised) else Overflow(gate.task, is_approved(gate))
