"""All that the hook does beside the gate, in one table.

A feature is a function from a `Context` to some effects. To add one, such as a new check on
edits, write that function in a module here, and give it a line below. It is named by a string so
that only the events that need it pay for its import.
"""

from __future__ import annotations

from cos.events import (
    Edit,
    End,
    Inquiry,
    OtherTool,
    Prompt,
    Request,
    Results,
    Shell,
    Start,
    Stop,
    UnknownTool,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator

    from cos.hook.context import Context
    from cos.hook.effects import FeatureEffect

    Effects = Iterator[FeatureEffect]
    Feature = Callable[[Context], Iterable[FeatureEffect]]
    Table = tuple[tuple[str, tuple[type, ...]], ...]

_WRITING = (Edit, Shell)
_ANY_TOOL = (Edit, Shell, OtherTool, UnknownTool)
_ANY_EVENT = (*_ANY_TOOL, Results, Request, Start, Prompt, Inquiry, Stop, End)

# A denial here ends this table, and the gate is not asked: no delivery would make the call right.
BEFORE_THE_GATE: Table = (
    ("thresholds.demand_compaction", _ANY_TOOL),
    ("unattended.refuse", _WRITING),
    ("claims.refuse", _WRITING),
    ("thresholds.begin_cycle", (Start,)),
    ("state.on_start", (Start,)),
    ("state.tell_changes", (Prompt, Results)),
    ("thresholds.watch", (Results,)),
    ("rule_changes.after_calls", (Results, Stop, End)),
    ("rule_changes.accept", (Prompt,)),
)

# These see the verdict, and the agent's state both before and after.
AFTER_THE_GATE: Table = (
    ("recording.call", _ANY_TOOL),
    ("anchor_commands.prepare", (Shell,)),
    ("audit.call_begins", (Shell, UnknownTool)),
    ("rule_changes.before_call", (Shell, UnknownTool)),
    ("audit.calls_end", (Results,)),
    ("audit.turn_ends", (Stop, End)),
    ("evidence.collect", (Start, Results, Stop, End)),
    ("state.carry_over", (Results,)),
    ("shortlist.offer", (Prompt,)),
    ("session.on_start", (Start,)),
    ("session.on_prompt", (Prompt,)),
    ("session.on_stop", (Stop, End)),
    ("recording.other_checkout", _WRITING),
    ("claims.keep", _ANY_EVENT),
    ("thresholds.answer_inquiry", (Inquiry,)),
    ("thresholds.show_bar", _ANY_EVENT),
)


def listening(table: Table, context: Context) -> Iterator[Feature]:
    for name, events in table:
        if isinstance(context.event.what, events):
            yield named(name)


def named(name: str) -> Feature:
    module, function = name.split(".")
    feature: Feature = getattr(__import__(f"{__name__}.{module}", fromlist=[function]), function)
    return feature
