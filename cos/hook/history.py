"""What was said before a compaction, for the context that follows it."""

from __future__ import annotations

from cos.continuity import transcript
from cos.delivery.closure import closure
from cos.hook.context import Context
from cos.hook.features.thresholds import usage
from cos.model import CosError, Notes, Task, tokens

_LEAD = "What was said before the compaction, word for word. Tool output is left out."
# Shares of the window.
_FOR_RULES_AND_HISTORY = 0.4
_MOST_FOR_HISTORY = 0.2
_LEAST_FOR_HISTORY = 0.02


def notes(context: Context, task: Task | None, is_short: bool) -> Notes:
    if not context.host.has_a_transcript(context.agent.transcript):
        return ()
    budget = _budget(context, task)
    if is_short:
        budget //= 8
    try:
        body = transcript.body(context.agent.transcript, context.project.root, max(budget, 200))
        text = transcript.as_text(body)
    except CosError as error:
        text = f"It cannot be read: {error.message}"
    return (("history", f"{_LEAD}\n\n{text}"),)


def _budget(context: Context, task: Task | None) -> int:
    """In tokens."""
    window = usage(context).window
    rules = tokens(closure(context.index, task or Task()).size)
    beside_the_rules = max(window * _FOR_RULES_AND_HISTORY - rules, window * _LEAST_FOR_HISTORY)
    wanted = context.settings.context_history or window
    return int(min(wanted, window * _MOST_FOR_HISTORY, beside_the_rules))
