"""How full the agent's context is: each threshold speaks once between two compactions."""

from __future__ import annotations

from cos.events import Inquiry, Start, Usage
from cos.gate.outcome import Deny, Notify, Tell
from cos.gate.state import Overflow
from cos.hook.context import Context
from cos.hook.effects import Remember, ShowStatus, Store, Update
from cos.model import some
from cos.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cos.hook.features import Effects


class Thresholds(Record):
    level: int = 0  # The highest that has spoken since the last compaction.
    cycle_from: int = 0  # The transcript's size then. The figures before that are stale.


def usage(context: Context, offset: int = 0) -> Usage:
    from cos.continuity import thresholds

    return thresholds.within_reach(_as_reported(context, offset))


def _as_reported(context: Context, offset: int) -> Usage:
    found = context.host.usage(context.event, offset)
    window = found.window or context.agent.window or context.settings.context_window
    return found.but(window=window)


def begin_cycle(context: Context) -> Effects:
    from cos.hosts import log
    from cos.store import facts

    what = context.event.what
    assert isinstance(what, Start)
    if what.source in ("compact", "rewind"):
        yield Remember(Thresholds(cycle_from=log.size(context.event.transcript)))
    if what.source == "compact":
        yield Update({"compactions": context.agent.compactions + 1})
        yield Store(facts.add, (context.who, "compaction"))


def watch(context: Context) -> Effects:
    from cos.continuity import thresholds

    memory = context.recall(Thresholds)
    if context.who.is_subagent or not context.room or memory.level == len(thresholds.LEVELS):
        return
    reported = _as_reported(context, memory.cycle_from)
    if reported.tokens:
        yield Update({"window": reported.window})
    now = thresholds.within_reach(reported)
    level = thresholds.level(context.settings, now)
    if level > memory.level:
        yield Remember(memory.but(level=level))
        prompt = thresholds.prompt(context.settings, level, context.event.can_compact)
        share = now.tokens / now.window
        yield Tell(f"cos {thresholds.LEVELS[level - 1]} ({share:.0%} of the context): {prompt}")


def demand_compaction(context: Context) -> Effects:
    """In a host whose agent can compact itself, no other tool runs once the context is full."""
    if isinstance(context.former.stage, Overflow):
        return
    from cos.continuity import thresholds

    full = len(thresholds.LEVELS)
    level = max(
        context.recall(Thresholds).level, thresholds.level(context.settings, usage(context))
    )
    if level == full:
        yield Deny("full", f"cos: {thresholds.prompt(context.settings, full, True)}")


def show_bar(context: Context) -> Effects:
    from cos.continuity import thresholds

    line = thresholds.bar(context.settings, usage(context), context.agent.compactions)
    if context.index.has_rules():
        line = f"cos {context.agent.state} {line}"
    yield ShowStatus(line)


def answer_inquiry(context: Context) -> Effects:
    from cos.continuity import thresholds

    settings = context.settings
    if context.event.what == Inquiry(compact=True):
        yield Tell(
            f"The user asks you to call self_compact now. {settings.context_compaction_prompt}"
        )
        return
    amounts = zip(thresholds.LEVELS, thresholds.marks(settings, usage(context).window), strict=True)
    listed = ", ".join(f"{level} {amount:,}" for level, amount in amounts)
    lines = [f"the gate is {context.agent.state}", f"Thresholds: {listed} tokens"]
    if task := context.agent.task:
        lines += [f"Target: {task.target}", f"Roots: {some(task.roots, 10) or 'none'}"]
    yield Notify("\n".join(lines))
