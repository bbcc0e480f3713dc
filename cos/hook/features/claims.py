"""An agent among others: their claims, its own leases, and the notes that are left for it."""

from __future__ import annotations

from cos.claims import leases
from cos.events import End, Results, Shell
from cos.gate.outcome import Tell
from cos.hook.context import Context
from cos.hook.effects import Remember, Store
from cos.hook.features.recording import objection
from cos.hook.translation import SOME_FILE, paths_of
from cos.model import size_of
from cos.record import Record
from cos.shell.writes import Sweep, Unnamed, Write
from cos.store import names

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cos.hook.features import Effects


class Slots(Record):
    # It changes the agent's row, so that of two parallel hooks only one tells of a slot.
    told: int = 0


def refuse(context: Context) -> Effects:
    for shown in context.writes:
        write = Sweep(shown.path) if isinstance(shown, Unnamed) and shown.overwrites else shown
        for path in paths_of(context.index, [write]):
            if claim := _in_the_way(context, write, path):
                yield from objection(context, "claimed", path, _why(context, write, path, claim))
                return


def _in_the_way(context: Context, write: Write, path: str) -> leases.Claim | None:
    if isinstance(write, Sweep) and write.endings:
        for claim in leases.of_others(context.ledger, context.who.session):
            may_match = any(_may_end_so(context, claim, one) for one in write.endings)
            if may_match and leases.covers(context.project, claim, path):
                return claim
        return None
    if isinstance(write, Unnamed) and path.endswith("/"):
        path += SOME_FILE
    return leases.owner(context.project, context.ledger, path, context.who.session)


def _may_end_so(context: Context, claim: leases.Claim, ending: str) -> bool:
    suffix = context.project.comparable(claim.suffix)
    ending = context.project.comparable(ending)
    return suffix.endswith(ending) or ending.endswith(suffix)


def _why(context: Context, write: Write, path: str, claim: leases.Claim) -> str:
    from shlex import quote

    whose = leases.whose(context.ledger, claim)
    if isinstance(write, Sweep):
        return (
            f"this may rewrite any file below {quote(path)}, and {whose}. "
            "Name only the files or folders that are yours, or wait until that claim ends."
        )
    named = quote(path if path.isprintable() else claim.folder or ".")
    return (
        f"{named} is not yours to change: {whose}. "
        "Leave its owner a note, and go on with other work:\n"
        f'  {context.cos()} slot {named} "what you need changed, and why"'
    )


def keep(context: Context) -> Effects:
    """Any event renews the session's leases, also a subagent's event."""
    what = context.event.what
    own = leases.of_session(context.ledger, context.who.session)
    if not own:
        return
    if isinstance(what, End):
        yield Store(leases.free, (context.who.session,))
        return
    extra = 0.0
    if isinstance(what, Shell):  # No hook fires while the command runs.
        extra = max(own[0].lease, context.host.time_limit(what))
    # A renewal that would move the end by less than a sixtieth is not worth a write.
    if any(abs(context.now + extra + one.lease - one.expires) > one.lease / 60 for one in own):
        yield Store(leases.renew, (own, extra))
    if isinstance(what, Results) and not context.who.is_subagent:
        yield from _tell_slots(context, own)


def _tell_slots(context: Context, own: list[leases.Claim]) -> Effects:
    from cos.claims import slots

    session = context.who.session
    room = context.room - 2_000
    for slot in slots.open_slots(context.ledger):
        is_own = any(leases.covers(context.project, claim, slot.path) for claim in own)
        if slot.told == session or not is_own:
            continue
        author = names.in_full(context.ledger, slot.author)
        text = (
            f"cos: {author} left a note on {slot.path}, which you own. "
            f"It is a request, not an order:\n{slot.note}\n"
            f"When it is settled, run `{context.cos()} slot --close {slot.id}`."
        )
        if size_of(text) < room:  # Otherwise it comes with the next result.
            room -= size_of(text)
            yield Tell(text)
            yield Store(slots.mark_told, (slot, session))
            yield Remember(Slots(told=context.recall(Slots).told + 1))
