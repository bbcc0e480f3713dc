"""A context begins: a session, a subagent, or what is left after a compaction."""

from __future__ import annotations

from cos.commands import paging
from cos.events import Start
from cos.hosts import log
from cos.model import Overflow, Task, size_of
from cos.preflight import briefing, gate, render
from cos.preflight.closure import closure
from cos.session import proof, sending
from cos.session.visit import Visit
from cos.store import search

_FIRST = "Some rules hold for every task. Read them first, even if you will change nothing."
_LEAST_MAP = 1_500  # Bytes that the map keeps when `always` rules come with the gate text.


def on_start(visit: Visit, start: Start) -> None:
    known = visit.stored is not None
    if start.source in ("startup", "clear", "fork") and known:
        visit.agent = visit.newcomer().but(unattended=visit.agent.unattended)
        visit.hold({})
    if start.source != "compact" and (start.source != "resume" or not known):
        visit.mark(read_to=log.size(visit.event.transcript))  # What a fork inherited was said by another.
    visit.change(attended=visit.host.attended(visit.event))
    if start.source == "compact":
        _restore(visit)
    elif visit.task:
        visit.tell(f"cos (session {visit.who.session}): your task goes on. {' '.join(render.opening(visit.task))}")
        sending.offer(visit, "Some of its rules have not reached you.")
    elif inherit(visit):
        visit.tell(f"CONTEXT_GATE required (session {visit.who.session}): you inherit your parent's roots.")
        sending.offer(visit, "Their rules must reach you before you change a file.")
    else:
        _raise(visit)


def inherit(visit: Visit) -> bool:
    """A subagent takes its parent's task, and gets its own delivery of whatever did not come along."""
    parent = visit.parent()
    task = gate.task_of(parent.gate) if parent else None
    if parent is None or task is None:
        return False
    if copied := visit.host.inherited(visit.event):
        rules = closure(visit.index, task).rules
        here = {rule.id: [rule.hash, ""] for rule in rules if f"[#{rule.id}]" in copied and rule.text in copied}
        visit.hold(visit.held | here)
    sending.send(visit, "inherit", task)
    return True


def _raise(visit: Visit) -> None:
    visit.tell(briefing.gate_text(visit.who.session, visit.cos, paging.asks(visit.index, visit.agent)))
    search.prepare(visit.index)  # Now, so that the first prompt need not wait for it.
    sending.send(visit, "start", None)
    delivery = proof.pending_delivery(visit)
    size = sum(size_of(page.text) for page in delivery.pages) if delivery else 0
    # The map names every file if it can. It gives up its titles, but not its names, to make room for rules.
    least = max(_LEAST_MAP, briefing.names_size(visit.index, visit.cos, visit.room - 600))
    reserved = size if size + least < visit.room else min(500 + size // 300, 2_000)
    visit.tell(briefing.corpus_map(visit.index, visit.cos, visit.room - reserved - 10))
    sending.offer(visit, _FIRST)


def _restore(visit: Visit) -> None:
    visit.note("compaction")
    visit.mark(rounds=visit.agent.marks.rounds + 1, landmark="")
    task = visit.task
    visit.hold({})
    if task is None:
        _raise(visit)
    elif visit.agent.marks.rounds > gate.MOST_ROUNDS or isinstance(visit.gate, Overflow):
        visit.change(gate=gate.overflowed(visit.gate))
        visit.tell(briefing.overflow(task))
        visit.tell_user("the task's rules do not fit the context window; ask for fewer roots, or a larger window")
    else:
        visit.tell(_after_compaction(visit, task))
        sending.send(visit, "restore", task)
        sending.offer(visit, "Your rules must reach you again before you change a file.")


def _after_compaction(visit: Visit, task: Task) -> str:
    target = f"\nTarget: {task.target[:2000]}" if task.target else ""
    return f"cos (session {visit.who.session}): the context was compacted, and your task goes on.{target}"
