"""Telling an agent that others are at work, and who has its paths in hand."""

from __future__ import annotations

from cos.events import Start
from cos.gate.outcome import Tell
from cos.hook.context import Context
from cos.hook.effects import Remember
from cos.model import size_of, some
from cos.record import Record
from cos.store import names, presence

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from cos.hook.features import Effects

_MOST_AT_ONCE = 3


class Peers(Record):
    is_introduced: bool = False
    told_of: tuple[str, ...] = ()  # Each is a session and the path that it shares, with a space.


def _live(context: Context) -> list[presence.Peer]:
    return presence.peers(context.ledger, context.who.session, context.now - presence.LIVE)


def introduce(context: Context) -> Effects:
    """Once in each context."""
    memory = context.recall(Peers)
    what = context.event.what
    is_a_new_context = isinstance(what, Start) and what.source != "resume"
    if memory.is_introduced and not is_a_new_context:
        return
    line = _introduction(context)
    if size_of(line) < context.room:  # Otherwise it comes with the next prompt.
        yield Tell(line)
        yield Remember(Peers(is_introduced=True))


def _introduction(context: Context) -> str:
    from cos.claims import leases

    ledger = context.ledger
    cos = context.cos()
    others = some(names.of(ledger, peer.session) for peer in _live(context))
    claimed = dict.fromkeys(one.pattern for one in leases.of_others(ledger, context.who.session))
    taken = f", and have claimed {some(claimed)}" if claimed else ""
    return (
        f"cos: other agents work here ({others}){taken}. Only if you need paths to yourself, "
        f"run `{cos} claim GLOB`; to ask for a change in theirs, `{cos} slot PATH NOTE`."
    )


def at_an_edit(context: Context) -> Effects:
    yield from _tell(context, context.paths)


def at_an_anchor(context: Context) -> Effects:
    task = context.agent.task
    assert task
    former = context.former.task.paths if context.former.task else ()
    yield from _tell(context, [path for path in task.paths if path not in former])


def _tell(context: Context, paths: Sequence[str]) -> Effects:
    memory = context.recall(Peers)
    lines: list[str] = []
    told = list(memory.told_of)
    for peer in _live(context):
        shared = dict.fromkeys(_shared(context, peer, paths))
        new = [path for path in shared if f"{peer.session} {path}" not in told]
        if new and len(lines) < _MOST_AT_ONCE:
            name = names.of(context.ledger, peer.session)
            target = " ".join(peer.target.split())[:300] or "none was stated"
            lines.append(f"cos: agent {name} also works on {some(new)}. Its target: {target}")
            told += [f"{peer.session} {path}" for path in new]
    text = "\n".join([*lines, "Unless it has claimed them, go on, but keep its changes."])
    if lines and size_of(text) < context.room:
        yield Tell(text)
        yield Remember(memory.but(told_of=tuple(told)))


def _shared(context: Context, peer: presence.Peer, paths: Sequence[str]) -> Iterator[str]:
    """As the peer has named or edited them, so that one folder of its is told of once."""
    from cos.claims.sharing import meet

    edited = presence.edited(context.ledger, peer.session, context.now - presence.LIVE)
    for path in paths:
        named = [theirs for theirs in peer.paths if meet(path, theirs)]
        yield from named or [theirs for theirs in edited if meet(path, theirs)]
