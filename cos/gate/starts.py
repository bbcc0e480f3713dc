"""A context begins: a session, a subagent, or what is left after a compaction."""

from __future__ import annotations

from cos.gate import messages, offering, sending
from cos.gate.events import Started
from cos.gate.outcome import Notify, Outcome, Tell
from cos.gate.state import (
    Anchored,
    Arrival,
    Course,
    Granted,
    Overflow,
    RewindCheck,
    State,
    Unanchored,
    Undeclared,
)
from cos.model import Notes, Task, size_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cos.gate.facts import Facts

MOST_RESTORES = 2  # In a row, with no work between them.
_LEAST_MAP = 1_500  # Bytes that the map keeps when `always` rules come with the gate's text.
_MARGIN = 600  # Bytes for the words around the map.


def start(outcome: Outcome, event: Started, facts: Facts) -> Outcome:
    if event.how == "new":
        outcome = Outcome(State())
    is_kept = event.how == "resume" and not outcome.state.takes_parts
    if not is_kept:
        outcome = _expect_the_hosts_files(outcome, event, facts)
    has_parts = event.has_parts and not is_kept and facts.parts(outcome.state.expected_rules())
    outcome = outcome.having(awaits_parts=bool(has_parts))
    if outcome.state.shell == "unknown" and (event.may_lack_a_shell or facts.lacks_a_shell()):
        outcome = outcome.having(shell="none")
    if facts.is_unattended and facts.has_rules():
        outcome = outcome.plus(Tell(messages.begins_alone(facts.cos())))
    if event.how in ("compact", "rewind"):
        return _restore(outcome, facts, is_compaction=event.how == "compact")
    if outcome.state.task:
        outcome = outcome.having(anchor_is_running=False)
        if task := outcome.state.declared_task:
            outcome = outcome.plus(Tell(messages.resumed(facts.session, task)))
        return offering.offer(outcome, facts, messages.RESUMED_RULES)
    if task := facts.parent_task():
        outcome = inherit(outcome, task, facts)
        return offering.offer(outcome, facts, messages.INHERITED_RULES)
    return _with_no_task(outcome, facts, facts.state_notes(None))


def _expect_the_hosts_files(outcome: Outcome, event: Started, facts: Facts) -> Outcome:
    expected = facts.loaded_first()
    if not (expected.rules or expected.heads):
        return outcome.having(expected=())
    # A session that is forked or resumed has them in its transcript already.
    offset = facts.transcript_size() if event.how == "compact" else 0
    return outcome.having(expected=(expected.but(offset=offset),))


def inherit(outcome: Outcome, task: Task, facts: Facts) -> Outcome:
    """A subagent takes its parent's task, and gets what did not come along with its context."""
    if rules := facts.inherited(task):
        outcome = outcome.having(arrivals=(*outcome.state.arrivals, Arrival((), rules)))
    # It waits for as long as its parent does, and needs no reply of its own.
    course: Course | Undeclared = Undeclared()
    if facts.must_anchor():
        # If the parent is in doubt, handing it the work must not skip the question.
        course = (facts.parent_course() or Course()).but(edited=(), is_large=False)
        if outcome.state.shell == "none":
            course = Course()  # It could not anchor.
    outcome = outcome.having(stage=Anchored(task, Granted(), course))
    return sending.send(outcome, facts, "inherit", facts.state_notes(task))


def _with_no_task(outcome: Outcome, facts: Facts, notes: Notes) -> Outcome:
    """Give the `always` rules and the notes, and ask for an anchor where one is needed."""
    outcome = sending.send(outcome, facts, "start", notes)
    if not facts.has_rules():
        return offering.offer(outcome, facts, messages.STATE_ALONE)
    if not facts.must_anchor():
        outcome = outcome.having(stage=Anchored(Task(), Granted(), Undeclared()))
        outcome = _offer_the_optional(outcome.plus(Tell(messages.NOTHING_TO_CHOOSE)), facts)
    elif outcome.state.shell != "none":
        outcome = ask_for_an_anchor(outcome, facts)
    return offering.offer(outcome, facts, messages.FETCH_THE_FIRST)


def _offer_the_optional(outcome: Outcome, facts: Facts) -> Outcome:
    """An agent file's rules on request force no anchor, but the agent has to know of them."""
    if outcome.state.shell == "none" or not facts.has_rules_on_request():
        return outcome
    return _with_the_map(outcome.plus(Tell(messages.optional(facts.cos()))), facts)


def ask_for_an_anchor(outcome: Outcome, facts: Facts) -> Outcome:
    return _with_the_map(outcome.plus(Tell(messages.gate_text(facts.session, facts.cos()))), facts)


def _with_the_map(outcome: Outcome, facts: Facts) -> Outcome:
    room = outcome.room_left(facts.room)
    return outcome.plus(Tell(facts.corpus_map(room - _room_for_pages(outcome, facts, room))))


def _room_for_pages(outcome: Outcome, facts: Facts, room: int) -> int:
    """The map gives up its titles to make room for the `always` rules, but not its names."""
    delivery = sending.pending_delivery(outcome, facts)
    size = 0
    if delivery:
        size = sum(size_of(page.text) for page in delivery.pages)
    least_map = max(_LEAST_MAP, facts.least_map_size(room - _MARGIN))
    if size + least_map < room:
        return size + 10
    return min(500 + size // 300, 2_000)  # For the commands that fetch the pages.


def _restore(outcome: Outcome, facts: Facts, is_compaction: bool) -> Outcome:
    """After a compaction, or a move to another branch of the conversation, nothing is held."""
    state = outcome.state
    restores = state.restores
    if is_compaction and _has_read_rules(state):
        restores += 1
    outcome = outcome.having(
        arrivals=(), anchor_is_running=False, restores=restores, rewind_check=RewindCheck()
    )
    stage = state.stage
    if not isinstance(stage, Unanchored) and (
        isinstance(stage, Overflow) or restores > MOST_RESTORES
    ):
        outcome = outcome.having(stage=Overflow(stage.task, stage.approval), pending=None)
        return outcome.plus(Tell(messages.overflow(stage.task)), Notify(messages.DOES_NOT_FIT))
    notes = facts.state_notes(state.task)
    if is_compaction:
        # If the last restore left no room to work in, this one brings less of the conversation.
        notes = facts.history_notes(state.task, is_short=restores > 1) + notes
    if state.task is None:
        return _with_no_task(outcome, facts, notes)
    if state.declared_task:
        outcome = outcome.plus(Tell(messages.restored(facts.session, state.declared_task)))
    outcome = sending.send(outcome, facts, "restore", notes)
    return offering.offer(outcome, facts, messages.RESTORED_RULES)


def _has_read_rules(state: State) -> bool:
    """A compaction that comes before the first page cannot be the rules' fault."""
    pending = state.pending
    return pending is None or 1 not in pending.missing or bool(pending.pushed)
