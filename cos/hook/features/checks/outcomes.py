"""What follows from a verdict: for the record, for the user and for the agent."""

from __future__ import annotations

from cos.checks.engine import Engine, Verdict, Violation
from cos.gate.outcome import Notify, Tell
from cos.hook.context import Context
from cos.hook.effects import Remember, Store
from cos.hook.features.checks import turn as turns
from cos.hook.features.checks.turn import Turn
from cos.store import facts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence

    from cos.checks.waivers import Waiver
    from cos.hook.features import Effects

ROOM_IN_A_DENIAL = 28_000  # Bytes that every host passes on whole.


def with_waivers(
    context: Context, engine: Engine, verdict: Verdict, more: Sequence[Waiver] = ()
) -> Verdict:
    """Waivers are looked up only once there is something to waive."""
    if not verdict.violations:
        return verdict
    given = [*turns.waivers_in_force(context), *more]
    return engine.verdict([*verdict.violations, *verdict.waived], verdict.checked, given)


def pairs(violations: Iterable[Violation]) -> set[tuple[str, str]]:
    return {(one.check.rule, one.file) for one in violations}


def recorded(
    context: Context, verdict: Verdict, is_settled: Callable[[str, str], bool]
) -> tuple[Turn, list[Store | Notify]]:
    """The turn as it now stands, and the effects that record the verdict and tell the user.

    `is_settled` says of a rule and a file whether this verdict shows if they are mended.
    """
    turn = context.recall(Turn)
    broken = pairs(verdict.violations)
    waived = pairs(verdict.waived)
    before = {(rule, file) for rule, file in turn.broken}
    mended = {pair for pair in before - broken - waived if is_settled(*pair)}
    outcomes: dict[facts.Outcome, set[tuple[str, str]]] = {
        "checked": verdict.checked | broken | waived,
        "broken": (broken | waived) - before,
        "mended": mended,
        "waived": waived,
    }
    effects: list[Store | Notify] = []
    if any(outcomes.values()):
        effects.append(Store(facts.add_outcomes, (context.who, turn.began, outcomes)))
    news = [line for line in dict.fromkeys(_news(context, verdict)) if line not in turn.told]
    effects += map(Notify, news)
    still_broken = tuple(sorted((before | broken) - mended - waived))
    return turn.but(broken=still_broken, told=(*turn.told, *news)), effects


def _news(context: Context, verdict: Verdict) -> list[str]:
    lines = [turns.waiver_notice(context, one.check.rule, one.reason) for one in verdict.waived]
    has_moved = context.recall(Turn).root not in ("", context.project.root)
    lost = [] if has_moved else turns.lost(context)
    if verdict.too_slow or lost:
        from cos.checks import wording

        if verdict.too_slow:
            lines.append(wording.too_slow(verdict.too_slow))
        if lost:
            lines.append(wording.lost(lost))
    return lines


def unheard_warnings(turn: Turn, verdict: Verdict) -> list[Violation]:
    warnings = [one for one in verdict.violations if not one.check.is_error]
    return [one for one in warnings if one.check.rule not in turn.warned]


def having_warned(turn: Turn, warnings: Iterable[Violation]) -> Turn:
    rules = dict.fromkeys([*turn.warned, *(one.check.rule for one in warnings)])
    return turn.but(warned=tuple(rules))


def way_out(context: Context, errors: Sequence[Violation]) -> str:
    from cos.checks import wording

    if context.agent.works_alone:
        return wording.nobody_can_waive(context.cos())
    return wording.how_to_waive(errors, context.cos())


def before_a_call(context: Context, turn: Turn, verdict: Verdict, subject: str) -> Effects:
    """Deny the call or warn of it. `subject` is "edit" or "command"."""
    warnings = unheard_warnings(turn, verdict)
    if not verdict.errors:
        turn = having_warned(turn, warnings)
    if turn != context.recall(Turn):
        yield Remember(turn)
    if not (verdict.errors or warnings):
        return
    from cos.checks import wording
    from cos.hook.features.recording import objection

    # The gate may add as much again to the same reply.
    room = context.room // 3
    if not verdict.errors:
        lead = f"this {subject} goes against a rule that is only advice. You are told this once."
        yield Tell(f"cos: {wording.for_an_agent(lead, warnings, 'Mend it if it fits.', room)}")
        return
    if context.settings.gate_mode == "enforce":
        lead = f"this {subject} breaks a project rule, so it was stopped."
        if subject == "command":
            lead = "this command breaks a project rule, so it was stopped before any of it ran."
        closing = f"Mend that and try again. {way_out(context, verdict.errors)}"
        room = ROOM_IN_A_DENIAL
    else:
        lead = f"this {subject} breaks a project rule."
        closing = "It went through all the same, so mend it in a further step."
    text = wording.for_an_agent(lead, verdict.errors, closing, room)
    yield from objection(context, "violation", verdict.errors[0].check.rule, text)
