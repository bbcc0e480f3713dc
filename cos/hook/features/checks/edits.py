"""An edit tool is about to run. Its arguments show what it will write."""

from __future__ import annotations

import os

from cos.checks import changes
from cos.checks.changes import Change, Version, with_renames
from cos.checks.engine import Engine, Terms
from cos.events import Edit
from cos.hook.context import Context
from cos.hook.effects import Remember
from cos.hook.features.checks import outcomes, own, turn
from cos.hook.features.checks.own import OwnChanges
from cos.hosts import drafts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cos.hook.features import Effects


def judge(context: Context) -> Effects:
    edit = context.event.what
    assert isinstance(edit, Edit)
    scopes = turn.in_force(context, context.paths)
    if not any(map(scopes.covering, context.paths)):
        return
    known = context.host.drafts(edit)
    if not known:
        from cos.hook.features.checks import commands

        yield from commands.judge_unknown_edit(context, scopes)
        return
    found = with_renames(change for draft in known for change in _changes(context, draft))
    engine = Engine(scopes)
    terms = Terms(takes_new_waivers=not context.agent.works_alone, also_changed=None)
    verdict = engine.judge(found, terms)
    afters: dict[str, Version | None] = {}
    for change in found:
        afters |= dict.fromkeys(change.paths) | {change.path: change.after}
    verdict = own.without_old(context, engine, verdict, afters, base="")
    verdict = outcomes.with_waivers(context, engine, verdict)

    memory = context.recall(OwnChanges)

    def is_settled(_: str, file: str) -> bool:
        """What is in the file already is judged at the end of the turn."""
        return file in afters and file not in memory.lines

    now, effects = outcomes.recorded(context, verdict, is_settled)
    yield from effects
    yield from outcomes.before_a_call(context, now, verdict, "edit")
    if not (verdict.errors and context.settings.gate_mode == "enforce"):
        yield Remember(memory.plus(engine, found, has_suspects=bool(verdict.violations)))


def _changes(context: Context, draft: drafts.Draft) -> list[Change]:
    source = _name(context, draft.path)
    target = _name(context, draft.moves_to) if draft.moves_to else source
    data = changes.bytes_at(context.project.path(source)) if source else None
    before = None if data is None else changes.of_bytes(source, data)
    if not target:
        return [Change(source, before, None)] if source else []
    result = drafts.applied(draft.how, changes.as_text(data or b""))
    if result.text is None:
        return [Change(target, before, None)]
    after = changes.of_bytes(target, result.text.encode(errors="replace"))
    if not result.is_exact:
        after = after.but(numbers=[0] * len(after.keys))
    return [Change(target, before, after, source if source != target else "")]


def _name(context: Context, path: str) -> str:
    """Empty for a file of another project."""
    absolute = os.path.join(os.path.abspath(context.event.cwd), os.path.expanduser(path))
    name = context.project.relative(absolute)
    return name if name in context.paths else ""
