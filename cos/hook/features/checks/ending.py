"""The end of a turn. The agent's own changes are checked, and it is sent back to mend them."""

from __future__ import annotations

from functools import cache

from cos.checks.engine import Engine, Terms, Verdict, Violation
from cos.continuity import blocked
from cos.corpus.demands import Pattern, RequireChange, RequireRun
from cos.events import Stop
from cos.gate.outcome import Deny, Notify
from cos.hook.context import Context
from cos.hook.effects import Afterwards, Remember
from cos.hook.features.checks import outcomes, own, runs, turn
from cos.hook.features.checks.own import OwnChanges
from cos.hook.features.checks.runs import Runs
from cos.hook.features.checks.turn import Turn
from cos.store import checks as queries

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from cos.hook.features import Effects

MOST_TIMES = 2
_ROOM = 9_000  # Bytes.


def judge(context: Context) -> Effects:
    stop = context.event.what
    assert isinstance(stop, Stop)
    if stop.is_interrupted or context.agent.gate.awaits_reply:
        return  # It could mend nothing now. Its changes are judged when it ends its next turn.
    context.index.refresh()
    verdict = verdict_on_own_changes(context)
    now, effects = outcomes.recorded(context, verdict, is_settled=lambda _, file: bool(file))
    yield from effects
    warnings = outcomes.unheard_warnings(now, verdict)
    can_go_on = not blocked.reason(context.project, context.who.session)
    may_send_back = can_go_on and context.settings.gate_mode == "enforce"
    if (verdict.errors or warnings) and may_send_back and now.sent_back < MOST_TIMES:
        yield Remember(outcomes.having_warned(now, warnings).but(sent_back=now.sent_back + 1))
        yield Deny("violation", _sending_back(context, verdict.errors, warnings))
        return
    if verdict.errors:
        from cos.checks import wording

        summary = wording.summary(verdict.errors)
        yield Notify(f"session {context.who.session} has ended its turn, and breaks {summary}")
        if can_go_on and _is_unwatched(context):
            why = f"It has ended its turn, and breaks {summary}"
            yield Afterwards(blocked.declare, (context.project, context.who.session, why))
    # What is left is the user's now, and is not laid to the agent again.
    yield Remember(now.but(sent_back=0, broken=()))
    yield Remember(OwnChanges())
    yield Remember(context.recall(Runs).but(judged_to=context.now))


def _is_unwatched(context: Context) -> bool:
    """Nobody sees a notice, so the board has to keep it. A loop judges its rounds by itself."""
    agent = context.agent
    is_alone = agent.works_alone or not agent.attended
    is_enforced = context.settings.gate_mode == "enforce"
    return is_alone and is_enforced and not (agent.round or context.who.is_subagent)


def _sending_back(context: Context, errors: list[Violation], warnings: list[Violation]) -> str:
    from cos.checks import wording

    lead = "your changes go against a rule that is only advice. You are told this once."
    closing = "Mend it if it fits, and then end your turn."
    if errors:
        lead = "your changes break a project rule."
        closing = f"Mend that before you end your turn. {outcomes.way_out(context, errors)}"
    return f"cos: {wording.for_an_agent(lead, errors + warnings, closing, _ROOM)}"


def verdict_on_own_changes(context: Context) -> Verdict:
    memory = context.recall(OwnChanges)
    root = context.project.root
    files = memory.of_files(root)
    paths = [path for change in files for path in change.paths]
    engine = Engine(turn.in_force(context, [*paths, *memory.lines], keys=[queries.OF_SESSIONS]))

    trust = Terms(takes_new_waivers=not context.agent.works_alone, also_changed=None)
    of_lines = engine.judge(memory.of_lines(root), trust)
    changed = cache(lambda: set(_also_changed(context)))  # It may have to ask git.
    of_files = engine.judge(files, Terms(also_changed=changed))
    found = _without_undone(of_files.violations, changed)
    for violation in (*of_lines.violations, *of_lines.waived):
        if isinstance(violation.check.demand, Pattern):
            found.append(violation)
    verdict = engine.verdict(found, of_files.checked, ())
    verdict = own.without_old(context, engine, verdict, {}, context.recall(Turn).head)

    missing_runs = []
    checked = set(verdict.checked)
    for violation in _due_runs(context, engine):
        checked.add((violation.check.rule, violation.file))
        if why := runs.why_unmet(context, violation.check):
            missing_runs.append(violation.but(excerpt=why))
    verdict = engine.verdict([*verdict.violations, *verdict.waived, *missing_runs], checked, ())
    return outcomes.with_waivers(context, engine, verdict)


def _without_undone(
    violations: list[Violation], changed: Callable[[], set[str]]
) -> list[Violation]:
    """A file that is as it was committed again needs no other file to change with it."""
    required = [one for one in violations if isinstance(one.check.demand, RequireChange)]
    return [one for one in violations if one not in required or one.file in changed()]


def _due_runs(context: Context, engine: Engine) -> Iterable[Violation]:
    """A subagent may have no shell, so its edits are for its parent to test."""
    if context.who.is_subagent:
        return
    for check in engine.scopes.checks:
        if isinstance(check.demand, RequireRun) and not check.commands:
            judged_to = context.recall(Runs).judged_to
            # A command such as `git pull` names no file. A sweep's files are added by name.
            files = [
                path
                for path, at in runs.edits(context, check)
                if at > judged_to and runs.names_a_file(path)
            ]
            if files:
                yield Violation(check, files[-1])


def _also_changed(context: Context) -> Iterable[str]:
    """Whoever has changed the required file, the change as a whole has it."""
    if not context.project.git_top:
        return context.recall(OwnChanges).files
    from cos.checks import diffs

    base = context.recall(Turn).head or diffs.head_or_nothing(context.project)
    return diffs.working_tree(context.project, base).blobs
