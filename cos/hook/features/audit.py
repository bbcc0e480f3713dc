"""Finding, at the end of a turn, the writes that no reader of commands could see.

People and many agents share one tree, so blame needs evidence. A change is laid to an agent only
if it happened while one of its calls ran, and that call named the file.
"""

from __future__ import annotations

from cos.events import Results, UnknownTool
from cos.gate.outcome import Deny, Notify
from cos.hook.context import Context
from cos.hook.effects import Remember, Store
from cos.model import some
from cos.record import Record
from cos.store import calls, facts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cos.hook.features import Effects


class Unaudited(Record):
    """The agent's calls that could write unseen, since the last audit."""

    since: float = 0  # When the first began; 0 if there was none.
    offset: int = 0  # The transcript's size then.
    running: tuple[str, ...] = ()


def may_write_unseen(context: Context) -> bool:
    if isinstance(context.verdict, Deny):
        return False
    is_opaque = bool(context.script and context.script.opaque)
    return is_opaque or isinstance(context.event.what, UnknownTool)


def call_begins(context: Context) -> Effects:
    if not may_write_unseen(context):
        return
    from cos.hook import blame
    from cos.hosts import log

    call = context.event.call
    is_shut = context.agent.state != "open"
    row = (context.who, call, context.project.root, context.now, is_shut, blame.names(context))
    yield Store(calls.begin, row)
    memory = context.recall(Unaudited)
    if not memory.since:
        memory = Unaudited(context.now, log.size(context.event.transcript))
    yield Remember(memory.but(running=(*memory.running[-50:], call)))


def calls_end(context: Context) -> Effects:
    results = context.event.what
    assert isinstance(results, Results)
    memory = context.recall(Unaudited)
    ended = [result.call for result in results.results if result.call in memory.running]
    if ended:
        yield Store(calls.end, (context.who, ended, context.now))
        running = tuple(call for call in memory.running if call not in ended)
        yield Remember(memory.but(running=running))


def turn_ends(context: Context) -> Effects:
    memory = context.recall(Unaudited)
    if not memory.since:
        return
    from cos.hook import blame

    yield Remember(Unaudited())
    yield Store(calls.end, (context.who, list(memory.running), context.now))
    yield Store(calls.drop_old, (context.now,))
    unexplained = []
    own = []
    for change in blame.changes(context, memory.since, memory.offset):
        if change.is_the_agents:
            own.append(change)
            continue
        yield Store(facts.add, (context.who, "changed-during", change.path, "shell", change.at))
        if change.is_past_the_gate:
            unexplained.append(change.path)
    if own:
        from cos.hook.features import writing

        yield from writing.found(context, own)
    slipped = [change.path for change in own if change.is_past_the_gate]
    session = context.who.session
    if slipped:
        yield Notify(f"session {session} wrote past the gate: {some(slipped)}")
    if unexplained:
        yield Notify(
            f"{some(unexplained)} changed while a command of session {session} ran, and the gate "
            "would have held such an edit. cos cannot tell who made the change."
        )
