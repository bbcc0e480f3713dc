"""Suggesting roots for the user's message, while the agent has no task."""

from __future__ import annotations

from cos.events import Prompt
from cos.gate.outcome import Tell
from cos.hook.context import Context
from cos.model import Task

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cos.hook.features import Effects

_MOST_ROOTS = 8


def offer(context: Context) -> Effects:
    """By keywords alone: a hook never waits for a model."""
    prompt = context.event.what
    assert isinstance(prompt, Prompt)
    # The loop's prompt names the roots itself.
    if context.agent.round or not (prompt.human and context.room):
        return
    if not context.index.has_rules():
        return
    from cos.routing import choice

    task = Task(prompt.text, unattended=context.agent.works_alone)
    budget = context.settings.route_budget
    roots = choice.route(context.index, task, budget, context.ledger, effort=choice.QUICK)
    if not roots:
        return
    rules = {rule.id: rule for rule in context.index.rules(root.id for root in roots)}
    lines = ["cos: roots that may fit this message. You decide which to anchor on."]
    for root in roots[:_MOST_ROOTS]:
        rule = rules[root.id]
        title = " > ".join((*rule.trail[:1], rule.title))[:120]
        lines.append(f"- {root.id} ({title}; {root.bytes:,} bytes)")
    yield Tell("\n".join(lines))
