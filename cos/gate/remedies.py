"""A call has to wait. Set off what it waits for, and tell the agent what to do."""

from __future__ import annotations

from cos.events import Printed
from cos.gate import messages
from cos.gate.events import Call
from cos.gate.outcome import Outcome
from cos.gate.state import Anchored
from cos.model import Task, size_of

TYPE_CHECKING = False
if TYPE_CHECKING:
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
        case "loading":
            outcome, pages = _the_pages(outcome, facts)
            text = messages.loading(task) + pages
        case "late":
            outcome, lead = _load_late(outcome, call, facts)
            outcome, pages = _the_pages(outcome, facts)
            text = lead + pages
    return outcome, f"cos: {text}"


def _may_lack_a_shell(outcome: Outcome, facts: Facts) -> bool:
    is_possible = facts.is_subagent and isinstance(facts.channel, Printed)
    return is_possible and outcome.state.shell != "used"


def _load_late(outcome: Outcome, call: Call, facts: Facts) -> tuple[Outcome, str]:
    from cos.gate import denials, sending

    state = outcome.state
    assert isinstance(state.stage, Anchored)
    task = state.stage.task
    if denials.missing_rules(state, call, facts) == denials.missing_rules(state, Call(), facts):
        # It is the task that lacks rules: after a rewind, or since its closure has grown.
        return sending.send(outcome, facts, "restore"), messages.loading(task)
    governors = facts.governors(call.paths, call.commands)
    lacking = tuple(rule for rule in governors if rule not in state.held())
    outcome = outcome.having(
        stage=state.stage.but(task=denials.with_governed_parts(task, call, facts))
    )
    outcome = sending.send(outcome, facts, "late", lacking=lacking)
    return outcome, messages.late(
        denials.with_governed_parts(Task(target=task.target), call, facts)
    )


def _the_pages(outcome: Outcome, facts: Facts) -> tuple[Outcome, str]:
    """How the agent gets the missing pages."""
    from cos.gate import sending

    outcome, pending, delivery = sending.under_way(outcome, facts)
    commands = messages.page_commands(facts.cos(), pending.id, pending.missing, _ROOM_FOR_COMMANDS)
    unsent = [number for number in pending.missing if number not in pending.pushed]
    if not unsent:
        if scripts := facts.open_scripts(pending.offset):
            return outcome, messages.wait_for_scripts(scripts)
        return outcome, messages.sent_after_the_call(commands)
    if not (_may_lack_a_shell(outcome, facts) and facts.enforces):
        return outcome, messages.fetch_and_retry(commands)
    assert isinstance(facts.channel, Printed)
    # The denial itself carries pages, and the step's results will show whether they arrived.
    room = facts.channel.denial_size - _ROOM_FOR_WORDS - size_of(commands)
    texts: list[str] = []
    for number in unsent:
        text = delivery.pages[number - 1].text
        room -= size_of(text)
        if texts and room < 0:
            break
        texts.append(text)
    carried = tuple(unsent[: len(texts)])
    outcome = outcome.having(pending=pending.but(pushed=pending.pushed + carried))
    rest = messages.page_commands(facts.cos(), pending.id, unsent[len(texts) :], _ROOM_FOR_COMMANDS)
    return outcome, messages.pages_in_a_denial(texts, rest)
