"""A context begins: a session, a subagent, or what is left after a compaction."""

from __future__ import annotations

from cos.commands import paging
from cos.delivery import briefing, gate, plan, render
from cos.delivery.closure import closure
from cos.events import Start
from cos.hosts import log
from cos.model import Overflow, Task, Waiting, size_of, some
from cos.session import course, proof, sending
from cos.session.visit import Visit
from cos.store import search

_FIRST = (
    "There are rules or state that hold for every task. "
    "`cos anchor` brings them along; if you will not anchor, read them first."
)
_LEAST_MAP = 1_500  # Bytes that the map keeps when `always` rules come with the gate text.


def on_start(visit: Visit, start: Start) -> None:
    known = visit.stored is not None
    if start.source in ("startup", "clear", "fork") and known:
        visit.agent = visit.newcomer().but(unattended=visit.agent.unattended)
        visit.hold({})
    if start.source in ("startup", "clear", "fork", "subagent") or not known:
        visit.mark(
            read_to=log.size(visit.event.transcript)
        )  # What a fork inherited was said by another.
    visit.change(attended=visit.host.attended(visit.event))
    if start.source in ("compact", "rewind"):
        _restore(visit, start.source == "compact")
    elif visit.task:
        visit.tell(
            f"cos (session {visit.who.session}): your task goes on. {' '.join(render.opening(visit.task))[:3000]}"
        )
        course.tell_state_changes(visit)
        sending.offer(visit, "Some of its rules have not reached you.")
    elif inherit(visit):
        visit.tell(
            f"CONTEXT_GATE required (session {visit.who.session}): you inherit your parent's roots."
        )
        sending.offer(visit, "Their rules must reach you before you change a file.")
    else:
        _raise(visit, course.state_notes(visit))
    if unread := visit.index.unread_files():
        fault = f"{'' if visit.gated else 'the gate is off: '}cannot read {some(unread)}; `cos check` says why"
        visit.tell_user(fault)
        visit.tell(f"cos: {fault}" * (not visit.gated))


def inherit(visit: Visit) -> bool:
    """A subagent takes its parent's task, and gets its own delivery of whatever did not come along."""
    parent = visit.parent()
    task = gate.task_of(parent.gate) if parent else None
    if parent is None or task is None:
        return False
    if copied := visit.host.inherited(visit.event):
        rules = closure(visit.index, task).rules
        here = {
            rule.id: [rule.hash, ""]
            for rule in rules
            if f"[#{rule.id}]" in copied and rule.text in copied
        }
        visit.hold(visit.held | here)
    visit.change(gate=Waiting(task))  # So that the task's own state is found.
    sending.send(visit, "inherit", task, course.state_notes(visit))
    return True


def _raise(visit: Visit, notes: plan.Notes) -> None:
    if not visit.gated:
        sending.send(visit, "start", None, notes)
        sending.offer(visit, "cos has the current state for you.")
        return
    visit.tell(
        briefing.gate_text(visit.who.session, visit.cos, paging.asks(visit.index, visit.agent))
    )
    search.prepare(visit.index)  # Now, so that the first prompt need not wait for it.
    sending.send(visit, "start", None, notes)
    delivery = proof.pending_delivery(visit)
    size = sum(size_of(page.text) for page in delivery.pages) if delivery else 0
    # The map names every file if it can. It gives up its titles, but not its names, to make room for rules.
    least = max(_LEAST_MAP, briefing.names_size(visit.index, visit.cos, visit.room - 600))
    reserved = size if size + least < visit.room else min(500 + size // 300, 2_000)
    visit.tell(briefing.corpus_map(visit.index, visit.cos, visit.room - reserved - 10))
    sending.offer(visit, _FIRST)


def _restore(visit: Visit, compacted: bool) -> None:
    """After a compaction, or a move to another branch of the conversation, nothing counts as held."""
    marks, task = visit.agent.marks, visit.task
    if compacted:
        visit.note("compaction")
        pending = gate.pending_of(visit.gate)
        unread = (
            pending and 1 in pending.missing and not pending.pushed
        )  # Then the rules did not fill the window.
        visit.mark(rounds=marks.rounds + (not unread), cycles=marks.cycles + 1)
    visit.mark(landmark="", level=0, cycle_from=log.size(visit.event.transcript), announced=False)
    visit.hold({})
    if task and (visit.agent.marks.rounds > gate.MOST_ROUNDS or isinstance(visit.gate, Overflow)):
        visit.change(gate=gate.overflowed(visit.gate))
        visit.tell(briefing.overflow(task))
        visit.tell_user(
            "the task's rules do not fit the context window; ask for fewer roots, or a larger window"
        )
        return
    history = (
        course.history_notes(visit, closure(visit.index, task or Task()).size) if compacted else ()
    )
    notes = (*history, *course.state_notes(visit))
    if task is None:
        _raise(visit, notes)
    else:
        visit.tell(_after_compaction(visit, task))
        sending.send(visit, "restore", task, notes)
        sending.offer(
            visit, "Your rules and what was said must reach you again before you change a file."
        )


def _after_compaction(visit: Visit, task: Task) -> str:
    target = f"\nTarget: {task.target[:2000]}" if task.target else ""
    return f"cos (session {visit.who.session}): your context has changed, and your task goes on.{target}"
