"""A call has to wait. Set off what it waits for, and tell the agent what to do."""

from __future__ import annotations

from cos.events import Printed
from cos.gate import course, denials, messages, offering, sending
from cos.gate.events import Call
from cos.gate.outcome import Outcome
from cos.gate.state import Anchored
from cos.model import Task, size_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from cos.gate.facts import Facts
    from cos.gate.outcome import Obstacle

_ROOM_FOR_COMMANDS = 8_000  # Bytes of a denial.
_ROOM_FOR_WORDS = 4_000  # Bytes of a denial, for the target and the advice.


def way_forward(
    outcome: Outcome, reason: Obstacle, call: Call, facts: Facts
) -> tuple[Outcome, str]:
    task = outcome.state.task or Task()
    match reason:
        case "same-step":
            text = messages.SAME_STEP
        case "unanchored":
            text = messages.unanchored(facts.cos(), call.paths)
            if _may_lack_a_shell(outcome, facts):
                outcome = outcome.having(shell="told")
                text += f"\n{messages.WITHOUT_A_SHELL}"
        case "overflow":
            text = messages.overflow(task)
        case "waiting" if facts.is_subagent:
            text = messages.PARENT_WAITS
        case "waiting":
            text = messages.waiting(task)
        case "elsewhere":
            text = messages.elsewhere(course.strays(outcome.state, call), task, facts.cos())
            # Whatever the answer is, the edit needs its rules, and they can come right away.
            if _to_be_sent(outcome, call, facts) and facts.enforces:
                likely = denials.with_governed_parts(task, call, facts)
                page_size = outcome.state.page_size or facts.page_size()
                outcome = sending.add(outcome, facts, "ahead", likely, page_size)
                outcome, pages = _the_pages(outcome, call, facts)
                text += f"\nEither way, {messages.LOADING} {pages}"
            outcome = course.note_question(outcome, call, facts.batches and facts.enforces)
        case "loading" | "late":
            outcome, text = _the_rules(outcome, call, facts)
            text = messages.with_the_target(text, task)
    return outcome, f"cos: {text}"


def _may_lack_a_shell(outcome: Outcome, facts: Facts) -> bool:
    is_possible = facts.is_subagent and isinstance(facts.channel, Printed)
    return outcome.state.shell == "none" or (is_possible and outcome.state.shell != "used")


def _to_be_sent(outcome: Outcome, call: Call, facts: Facts) -> set[str]:
    """The missing rules, but for those that the host gives with this step's results."""
    state = outcome.state
    return denials.missing_rules(state, call, facts).difference(state.expected_rules())


def _the_rules(outcome: Outcome, call: Call, facts: Facts) -> tuple[Outcome, str]:
    """Send for the rules that the call lacks, and say where they are."""
    state = outcome.state
    assert isinstance(state.stage, Anchored)
    missing = _to_be_sent(outcome, call, facts)
    lead = messages.LOADING
    if not (missing or state.is_loading):
        return outcome, f"{lead} {messages.sent_after_the_call('')}"
    if missing == _to_be_sent(outcome, Call(), facts):
        # It is the task that lacks rules: after a rewind, or since its closure has grown.
        outcome, coming = sending.rules_on_their_way(outcome, facts)
        if missing.difference(coming):
            outcome = sending.send(outcome, facts, "restore")
    else:
        lead = messages.late(denials.with_governed_parts(Task(), call, facts))
        task = denials.with_governed_parts(state.stage.task, call, facts)
        outcome = outcome.having(stage=state.stage.but(task=task))
        governors = facts.governors(call.paths, call.commands)
        lacking = tuple(rule for rule in governors if rule not in state.held())
        page_size = state.page_size or facts.page_size()
        outcome = sending.add(outcome, facts, "late", task, page_size, lacking)
    outcome, pages = _the_pages(outcome, call, facts)
    return outcome, f"{lead} {pages}"


def _the_pages(outcome: Outcome, call: Call, facts: Facts) -> tuple[Outcome, str]:
    """The denial brings the missing pages itself wherever the host allows."""
    outcome, pending, _ = sending.under_way(outcome, facts)
    if not pending.unsent:
        if scripts := facts.open_scripts(pending.offset):
            return outcome, messages.wait_for_scripts(scripts)
        return _sent_already(outcome, call, facts)
    if facts.enforces and isinstance(facts.channel, Printed):
        return _carry_pages(outcome, facts, facts.channel)
    can_push = facts.can_prove() and not outcome.state.page_size
    if facts.enforces and can_push:
        return offering.push(outcome, facts, pending.unsent), messages.BESIDE_THIS
    return outcome, messages.fetch_and_retry(_commands(outcome, facts, pending.missing))


def _sent_already(outcome: Outcome, call: Call, facts: Facts) -> tuple[Outcome, str]:
    """Most likely the pages went with another call of this step, and a command would waste a
    request. Only a call that comes again suggests that they were lost."""
    pending = outcome.state.pending
    assert pending
    subject = " ".join((*call.paths, *call.commands))
    commands = ""
    if subject not in pending.too_early:
        outcome = outcome.having(pending=pending.but(too_early=(*pending.too_early, subject)))
    elif not isinstance(facts.channel, Printed):  # There the next denial brings them again.
        commands = _commands(outcome, facts, pending.missing)
    return outcome, messages.sent_after_the_call(commands)


def _commands(outcome: Outcome, facts: Facts, numbers: Sequence[int]) -> str:
    pending = outcome.state.pending
    assert pending
    if outcome.state.shell == "none":
        return ""
    return messages.page_commands(facts.cos(), pending.id, numbers, _ROOM_FOR_COMMANDS)


def _carry_pages(outcome: Outcome, facts: Facts, channel: Printed) -> tuple[Outcome, str]:
    """The step's results will show whether the pages arrived."""
    outcome, pending, delivery = sending.under_way(outcome, facts)
    unsent = pending.unsent
    room = channel.denial_size - _ROOM_FOR_WORDS - size_of(_commands(outcome, facts, unsent))
    texts: list[str] = []
    for number in unsent:
        text = delivery.pages[number - 1].text
        room -= size_of(text)
        if texts and room < 0:
            break
        texts.append(text)
    carried = tuple(unsent[: len(texts)])
    rest = unsent[len(texts) :]
    outcome = outcome.having(pending=pending.but(pushed=pending.pushed + carried))
    commands = _commands(outcome, facts, rest)
    may_lack_a_shell = _may_lack_a_shell(outcome, facts)
    return outcome, messages.pages_in_a_denial(texts, bool(rest), commands, may_lack_a_shell)
