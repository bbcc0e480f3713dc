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
    from cos.delivery import on_request
    from cos.routing.shortlist import shortlist

    task = Task(prompt.text, unattended=context.agent.works_alone)
    roots = shortlist(context.index, task, context.ledger)
    rules = {rule.id: rule for rule in context.index.rules(root.id for root in roots)}
    if roots:
        # The rules of the other files come by themselves when they are needed.
        files = on_request.files(context.index)
        roots = [root for root in roots if rules[root.id].file in files or root.id in prompt.text]
    if not roots:
        return
    lines = ["cos: these rules may fit this message. Name those that do: `cos anchor ID ID`."]
    for root in roots[:_MOST_ROOTS]:
        rule = rules[root.id]
        title = " > ".join((*rule.trail[:1], rule.title))[:120]
        lines.append(f"- {root.id} ({title}; {root.bytes:,} bytes)")
    yield Tell("\n".join(lines))
