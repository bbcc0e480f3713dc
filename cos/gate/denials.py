"""A tool is about to run. This is where an edit is denied."""

from __future__ import annotations

from cos.gate import approval, course
from cos.gate.events import Call
from cos.gate.outcome import Advise, Allow, Deny, Outcome, Repair, Tell, Verdict
from cos.gate.state import Anchored, Granted, Overflow, RewindCheck, State, Unanchored, Undeclared
from cos.gate.tasks import extended, in_mode
from cos.model import AnchorCall, Task

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cos.gate.facts import Facts
    from cos.gate.outcome import Obstacle


def obstacle(state: State, call: Call, facts: Facts) -> Obstacle | None:
    """Why an edit or a governed command has to wait. None lets it through.

    The invariant: when a call goes through, every rule in the closure of the agent's task and of
    that call was in the request that produced it. A state holds a rule only once it is known to
    have been in that request.
    """
    if call.anchors or state.anchor_is_running:
        return "same-step"  # The task is changing, and its rules cannot have been read.
    if not call.needs_a_task and not missing_rules(state, call, facts):
        return None  # A command that changes nothing needs its rules, and nothing more.
    if isinstance(state.stage, Unanchored):
        return "unanchored"
    if isinstance(state.stage, Overflow):
        return "overflow"
    if course.strays(state, call):
        return "elsewhere"
    if state.is_loading:
        return "loading"
    if missing_rules(state, call, facts):
        return "late"
    so_far = state.course
    if state.awaits_reply or facts.parent_waits(bool(so_far and so_far.is_large)):
        return "waiting"
    return None


def missing_rules(state: State, call: Call, facts: Facts) -> set[str]:
    """The rules that the task and the call need, and that the agent does not hold."""
    task = extended(state.task or Task(), Task(paths=call.paths, commands=call.commands))
    task = in_mode(task, facts.is_unattended)
    needed = set(facts.closure(task))
    held = state.held()
    outdated = facts.outdated(task, held, is_declared=state.declared_task is not None)
    if task.unattended:
        return needed.difference(held).union(outdated)
    return (needed - state.held_whole()).union(outdated)


def judge(outcome: Outcome, call: Call, facts: Facts) -> tuple[Outcome, Verdict]:
    if call.is_shell:
        outcome = outcome.having(shell="used")
    verdict: Verdict = Allow()
    if (call.needs_a_task or call.commands) and facts.has_rules():
        outcome, verdict = _judge_governed(outcome, call, facts)
    elif call.anchors or call.reads:
        outcome = _drop_what_was_rewound(outcome, facts)  # Or they would skip what was lost.
    if call.anchors and facts.batches and not isinstance(verdict, Deny):
        outcome = outcome.having(anchor_is_running=True)
    return outcome, verdict


def _judge_governed(outcome: Outcome, call: Call, facts: Facts) -> tuple[Outcome, Verdict]:
    if call.paths and not call.commands and facts.mends_broken_rules(call.paths):
        return outcome, Repair()
    was_open = outcome.state.name == "open"
    outcome = _catch_up(outcome, call, facts)
    reason = obstacle(outcome.state, call, facts)
    if reason is None:
        return course.note_edit(outcome, call).having(restores=0), Allow()
    from cos.gate import remedies

    outcome, text = remedies.way_forward(outcome, reason, call, facts)
    if facts.enforces:
        return outcome, Deny(reason, text)
    if was_open:  # Otherwise the agent knows already that the gate is shut.
        from cos.gate import messages

        outcome = outcome.plus(Tell(f"{text}\n{messages.ONLY_ADVICE}"))
    return outcome, Advise(reason)


def _catch_up(outcome: Outcome, call: Call, facts: Facts) -> Outcome:
    """Take in what only matters for an edit, and costs too much to look for at every event."""
    if isinstance(outcome.state.stage, Unanchored):
        outcome = _find_a_task(outcome, call, facts)
    outcome = _notice_growth(outcome, call, facts)
    outcome = approval.confirm(outcome, facts)
    outcome = approval.waive_if_nobody_can_reply(outcome, facts)
    outcome = _drop_what_was_rewound(outcome, facts)
    if outcome.state.expected:
        from cos.gate import expecting

        outcome = expecting.confirm(outcome, facts)
    if facts.loads_with_reads and (missing := missing_rules(outcome.state, call, facts)):
        from cos.gate import expecting

        outcome = expecting.look_for(outcome, missing, facts)
    return outcome


def _find_a_task(outcome: Outcome, call: Call, facts: Facts) -> Outcome:
    """For an agent that has not anchored, if it need not or cannot."""
    if outcome.state.shell != "used" and facts.lacks_a_shell():
        outcome = outcome.having(shell="none")
    if facts.is_subagent:
        outcome = _give_a_subagent_a_task(outcome, call, facts)
    if outcome.state.task:
        return outcome
    if not facts.must_anchor():
        return outcome.having(stage=Anchored(Task(), Granted(), Undeclared()))
    if outcome.state.shell != "none":
        return outcome
    from cos.gate import anchoring

    # It gets what `cos anchor --none` would give, and waits for a reply where that would.
    return outcome.having(stage=anchoring.anchored(outcome.state, AnchorCall(Task()), facts))


def _notice_growth(outcome: Outcome, call: Call, facts: Facts) -> Outcome:
    so_far = outcome.state.course
    if so_far is None or so_far.is_large or not course.outgrows(so_far, call):
        return outcome
    if course.strays(outcome.state, call):
        return outcome  # The file may belong to another task.
    stage = outcome.state.stage.but(course=so_far.but(is_large=True))
    return approval.on_growth(outcome.having(stage=stage), facts)


def _give_a_subagent_a_task(outcome: Outcome, call: Call, facts: Facts) -> Outcome:
    """Its parent may have anchored since it began. If not, one with no shell gets what
    `cos anchor --none` would give."""
    from cos.gate import receiving, starts

    task = facts.parent_task()
    if task is None and outcome.state.shell == "none":
        task = Task()
    if task is None:
        return outcome
    outcome = starts.inherit(outcome, with_governed_parts(task, call, facts), facts)
    # If it holds all of that already, there is nothing to wait for.
    return receiving.settle(outcome, facts, "")


def with_governed_parts(task: Task, call: Call, facts: Facts) -> Task:
    """A call's governed paths and commands join the task, so that their rules return with it."""
    paths = tuple(path for path in call.paths if facts.governors([path], []))
    return extended(task, Task(paths=paths, commands=call.commands))


def _drop_what_was_rewound(outcome: Outcome, facts: Facts) -> Outcome:
    """The user can go back to an earlier prompt, and no event says so. Look once in each turn."""
    state = outcome.state
    if state.rewind_check.turn == facts.turn:
        return outcome
    turns = {turn for arrival in state.arrivals for turn in arrival.turns}
    turns.update(expected.turn for expected in state.expected)
    if state.pending:
        turns.update(state.pending.turns)
    turns -= {"", facts.turn}
    bookmark = state.rewind_check.bookmark
    lost: set[str] = set()
    if turns:
        surviving, bookmark = facts.surviving(turns, bookmark)
        lost = turns - surviving
    arrivals = tuple(arrival for arrival in state.arrivals if lost.isdisjoint(arrival.turns))
    expected = tuple(one for one in state.expected if one.turn not in lost)
    outcome = outcome.having(arrivals=arrivals, expected=expected)
    outcome = outcome.having(rewind_check=RewindCheck(facts.turn, bookmark))
    if not lost or not state.pending:
        return outcome
    from cos.gate import sending

    # The delivery under way was planned for an agent that held more, and some of its pages may
    # have gone too.
    if isinstance(state.stage, Anchored):
        return sending.send(outcome, facts, "restore")
    return sending.send(outcome, facts, "start")
