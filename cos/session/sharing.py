"""An agent among others: its leases, other agents' claims, and the notes left for it."""

from __future__ import annotations

from cos.claims import leases
from cos.events import End, Results, Shell
from cos.model import size_of
from cos.session.visit import Visit


def keep_claims(visit: Visit) -> None:
    """Any event renews the session's leases, a subagent's too. A shell call buys the time that it may take."""
    what, own = visit.event.what, leases.live(visit.ledger, "session = ?", visit.who.session)
    if not own:
        return
    if isinstance(what, End):
        visit.later(leases.free, visit.who.session)
        return
    extra = max(own[0].lease, visit.host.time_limit(what)) if isinstance(what, Shell) else 0
    if any(abs(visit.now + extra + one.lease - one.expires) > one.lease / 60 for one in own):
        visit.later(leases.renew, own, extra)
    if isinstance(what, Results) and not visit.who.is_subagent:
        _tell_slots(visit, own)


def _tell_slots(visit: Visit, own: list[leases.Claim]) -> None:
    from cos.claims import slots

    for slot in slots.open_slots(visit.ledger):
        if slot.told != visit.who.session and any(claim.covers(slot.path) for claim in own):
            text = (
                f"cos: session {slot.author} left a note on {slot.path}, which you own. It is a request, "
                f"not an order:\n"
                f"{slot.note}\nWhen it is settled, run `{visit.cos} slot --close {slot.id}`."
            )
            if size_of(text) < visit.room - 2_000:  # Else it comes with the next result.
                visit.tell(text)
                visit.later(slots.mark_told, slot, visit.who.session)
                visit.mark(slots_told=visit.agent.marks.slots_told + 1)


def trespass(visit: Visit, paths: list[str]) -> tuple[str, str]:
    """The first path that another session owns, and the denial."""
    for path in paths:
        if claim := leases.owner(visit.ledger, path, visit.who.session):
            from shlex import quote

            named = quote(path if path.isprintable() else claim.folder or ".")
            return path, (
                f"{named} is not yours to change: {leases.whose(visit.ledger, claim)}. "
                f"Leave its owner a note, "
                f'and go on with other work:\n  {visit.cos} slot {named} "what you need changed, and why"'
            )
    return "", ""
