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
from cos.record import Record
from cos.store import agents, presence, writes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator

    from cos.hook.context import Context
    from cos.hook.effects import FeatureEffect

    Effects = Iterator[FeatureEffect]
    Function = Callable[[Context], Iterable[FeatureEffect]]


class Feature(Record):
    name: str  # A module here, and a function in it.
    events: tuple[type, ...]
    applies: Callable[[Context], object] | None = None  # Where it seldom does.


def _compacts_itself(context: Context) -> bool:
    return context.host.self_compacts


def _is_unattended(context: Context) -> bool:
    return context.agent.works_alone


def _may_touch_others_work(context: Context) -> bool:
    return context.agent.works_alone and (bool(context.paths) or _mentions("git")(context))


def _may_touch_the_stash(context: Context) -> bool:
    return context.leaves_copies and (_mentions("stash")(context) or _mentions("reflog")(context))


def _may_set_a_branch(context: Context) -> bool:
    words = ("branch", "checkout", "switch", "worktree", "update-ref")
    return any(_mentions(word)(context) for word in words)


def _may_set_a_branch_unwatched(context: Context) -> bool:
    return context.leaves_copies and _may_set_a_branch(context)


def _writes_unwatched(context: Context) -> bool:
    return context.leaves_copies and not context.reply.denial


def _runs_a_program_unwatched(context: Context) -> bool:
    return context.leaves_copies and bool(context.script and context.script.opaque)


def _shows_a_write_unwatched(context: Context) -> bool:
    return context.leaves_copies and bool(context.writes)


def _is_writing(context: Context) -> bool:
    return writes.any_running(context.ledger, context.who)


def _is_behind(context: Context) -> bool:
    return context.host.is_behind(context.event)


def _has_claims(context: Context) -> bool:
    return agents.any_has_claims(context.ledger)


def _remembers(name: str) -> Callable[[Context], bool]:
    return lambda context: name in context.agent.memory


def _mentions(word: str) -> Callable[[Context], bool]:
    return lambda context: word in getattr(context.event.what, "command", "")


def _has_noted(name: str, field: str) -> Callable[[Context], bool]:
    return lambda context: bool(context.agent.memory.get(name, {}).get(field))


def _has_checks(context: Context) -> bool:
    """Or had them when the turn began."""
    return bool(context.index.checks_digest) or _has_noted("Turn", "digest")(context)


def _may_have_checks(context: Context) -> bool:
    """A subagent is bound by those of its parent's turn."""
    return _has_checks(context) or context.who.is_subagent


def _has_waived(context: Context) -> bool:
    results = context.event.what
    assert isinstance(results, Results)
    return any("waive" in result.command for result in results.results)


def _may_have_anchored(context: Context) -> bool:
    results = context.event.what
    assert isinstance(results, Results)
    return all("anchor" in result.command for result in results.results)


def _is_news_for_the_board(context: Context) -> bool:
    """In the middle of a turn there is none."""
    if context.who.is_subagent:
        return False
    is_at_work = _has_noted("Presence", "is_at_work")(context)
    return isinstance(context.event.what, Start | Stop) or not is_at_work


def _has_peers(context: Context) -> bool:
    return presence.has_peers(context.ledger, context.who.session, context.now - presence.LIVE)


def _meets_peers(context: Context) -> bool:
    return not context.who.is_subagent and _has_peers(context) and context.index.has_rules()


def _edits_among_peers(context: Context) -> bool:
    return bool(context.paths) and not context.reply.denial and _has_peers(context)


def _anchors_among_peers(context: Context) -> bool:
    task = context.agent.task
    return bool(task and task.paths and task != context.former.task) and _has_peers(context)


_WRITING = (Edit, Shell)
_OPAQUE = (Shell, UnknownTool)
_ANY_TOOL = (Edit, Shell, OtherTool, UnknownTool)
_ANY_EVENT = (*_ANY_TOOL, Results, Request, Start, Prompt, Inquiry, Stop, End)

# A denial here ends this table, and the gate is not asked: no delivery would make the call right.
# An edit that breaks a check is the exception, since it will be mended and sent again.
BEFORE_THE_GATE = (
    Feature("thresholds.demand_compaction", _ANY_TOOL, lambda context: context.event.can_compact),
    Feature("unattended.refuse_commands", (Shell,), _mentions("cos")),
    Feature("session.refuse_a_stale_call", _WRITING, _is_behind),
    Feature("claims.refuse", _WRITING, _has_claims),
    Feature("others_work.protect", (Shell,), _may_touch_others_work),
    Feature("others_work.protect_worktrees", (Shell,), _shows_a_write_unwatched),
    Feature("stashes.protect", (Shell,), _may_touch_the_stash),
    Feature("branches.protect", (Shell,), _may_set_a_branch_unwatched),
    Feature("hook_files.refuse_a_clean_up", (Shell,), _runs_a_program_unwatched),
    Feature("unattended.refuse_writes", _WRITING, _is_unattended),
    Feature("thresholds.begin_cycle", (Start,)),
    Feature("state.on_start", (Start,)),
    Feature("state.tell_changes", (Prompt, Results)),
    Feature("thresholds.watch", (Results,)),
    Feature("rule_changes.after_calls", (Results, Stop, End), _remembers("Watched")),
    Feature("session.accept_rule_changes", (Prompt,)),
    Feature("checks.turn.begin", (Start, Prompt), _may_have_checks),
    Feature("checks.edits.judge", (Edit,), _has_checks),
    Feature("checks.commands.judge", (Shell,), _has_checks),
    Feature("checks.runs.note_results", (Results,), _has_noted("Runs", "runs")),
    Feature("checks.snapshots.compare", (Results, Stop), _has_noted("OwnChanges", "calls")),
    Feature("checks.turn.announce_waivers", (Results,), _has_waived),
    Feature("checks.ending.judge", (Stop,), _has_checks),
)

# These see the verdict, and the agent's state both before and after.
AFTER_THE_GATE = (
    Feature("recording.call", _ANY_TOOL),
    Feature("writing.end", (Results, Stop, End), _is_writing),
    Feature("copies.before_a_call", (Edit, *_OPAQUE), _writes_unwatched),
    Feature("hook_files.before_a_call", _OPAQUE, _writes_unwatched),
    Feature("hook_files.after_calls", (Results, Stop, End), _has_noted("HookFiles", "by_host")),
    Feature("copies.person_returns", (Start, Prompt), _has_noted("Evening", "at")),
    Feature("stashes.before_a_call", (Shell,), _mentions("stash")),
    Feature("stashes.after_calls", (Results,), _has_noted("Stashed", "call")),
    Feature("branches.before_a_call", (Shell,), _may_set_a_branch),
    Feature("cost.denial", _ANY_TOOL, lambda context: context.reply.denial),
    Feature("cost.anchor_returns", (Results,), _may_have_anchored),
    Feature("cost.step_ends", (Results, Prompt, Stop), _has_noted("Cost", "was_denied")),
    Feature("cost.judge_anchors", (Prompt, Stop, End), _has_noted("Cost", "anchors")),
    Feature("cost.wait_begins", (Stop,), lambda context: context.agent.gate.awaits_reply),
    Feature("cost.wait_ends", (Prompt,), _has_noted("Cost", "has_waited")),
    Feature("anchor_commands.prepare", (Shell,), _mentions("anchor")),
    Feature("checks.runs.note_call", _WRITING, _has_checks),
    Feature("checks.snapshots.take", (Edit, *_OPAQUE), _has_checks),
    Feature("audit.call_begins", _OPAQUE),
    Feature("rule_changes.before_call", _OPAQUE, _is_unattended),
    Feature("audit.calls_end", (Results,), _remembers("Unaudited")),
    Feature("audit.turn_ends", (Stop, End), _remembers("Unaudited")),
    Feature("evidence.collect", (Start, Results, Stop, End)),
    Feature("state.carry_over", (Results,)),
    Feature("shortlist.offer", (Prompt,), lambda context: context.agent.task is None),
    Feature("session.on_start", (Start,)),
    Feature("session.on_prompt", (Prompt,)),
    Feature("session.note_giving_up", (Shell,), _mentions("--blocked")),
    Feature("session.on_stop", (Stop, End)),
    Feature("recording.other_checkout", _WRITING),
    Feature("board.note", (*_ANY_TOOL, Start, Prompt, Stop), _is_news_for_the_board),
    Feature("peers.introduce", (Start, Prompt), _meets_peers),
    Feature("peers.at_an_edit", _WRITING, _edits_among_peers),
    Feature("peers.at_an_anchor", (Results,), _anchors_among_peers),
    Feature("claims.keep", _ANY_EVENT, _has_claims),
    Feature("thresholds.answer_inquiry", (Inquiry,)),
    Feature("thresholds.show_bar", _ANY_EVENT, _compacts_itself),
)


def listening(table: Iterable[Feature], context: Context) -> Iterator[Function]:
    for feature in table:
        if not isinstance(context.event.what, feature.events):
            continue
        if feature.applies is None or feature.applies(context):
            yield named(feature.name)


def named(name: str) -> Function:
    module, function = name.rsplit(".", 1)
    found: Function = getattr(__import__(f"{__name__}.{module}", fromlist=[function]), function)
    return found
