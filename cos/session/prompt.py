"""A prompt arrives. If a person typed it after seeing the target, it approves."""

from __future__ import annotations

from cos.continuity import blocked
from cos.delivery import gate
from cos.events import Prompt
from cos.model import Task
from cos.session import course, proof
from cos.session.visit import Visit


def on_prompt(visit: Visit, prompt: Prompt) -> None:
    anchored_in = visit.agent.marks.anchored_in
    if not prompt.human:
        return
    blocked.clear(visit.project, visit.who.session)
    visit.change(attended=visit.host.attended(visit.event))
    visit.mark(rounds=0)
    course.tell_state_changes(visit)
    proof.check_approval(visit)
    task = visit.task
    if task is None:
        if visit.gated and not visit.agent.marks.round:  # The loop's prompt names the roots itself.
            _shortlist(visit, prompt.text)
        return
    target = task.target[:500] or "none was stated"
    if gate.is_approved(visit.gate):
        if task.target:
            visit.tell(f"cos target: {target}")
    elif not (anchored_in and visit.host.joined_turn(visit.event, anchored_in)):
        visit.change(gate=gate.replied(visit.gate))
        visit.mark(approved_in=visit.event.turn)
        visit.tell(
            f"cos: the user has replied to your target ({target}). If they agree, go on. "
            "If they object or ask for something else, "
            f"change nothing: run `{visit.cos} anchor` again with the new target."
        )


def _shortlist(visit: Visit, message: str) -> None:
    """By keywords alone: a hook never waits for a model."""
    from cos.routing import choice

    task = Task(message, unattended=visit.is_alone)
    roots = choice.route(
        visit.index, task, visit.settings.route_budget, visit.ledger, effort=choice.QUICK
    )
    titles = {
        rule.id: " > ".join((*rule.trail[:1], rule.title))[:120]
        for rule in visit.index.rules(r.id for r in roots)
    }
    if roots:
        lines = [f"- {root.id} ({titles[root.id]}; {root.bytes:,} bytes)" for root in roots[:8]]
        visit.tell(
            "\n".join(
                ["cos: roots that may fit this message. You decide which to anchor on.", *lines]
            )
        )
