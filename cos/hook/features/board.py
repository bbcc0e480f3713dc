"""Noting for the board whether a session is at work, and what it said last."""

from __future__ import annotations

import os

from cos.events import Start, Stop
from cos.hook.context import Context
from cos.hook.effects import Remember, Store
from cos.store.presence import Presence

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cos.hook.features import Effects

_LONGEST = 2_000  # Characters.


def note(context: Context) -> Effects:
    memory = context.recall(Presence)
    if not memory.folder:
        from cos.store import names

        yield Store(names.give, (context.who.session,))
        memory = memory.but(folder=os.path.abspath(context.host.home()))
    match context.event.what:
        case Start(source):
            memory = memory.but(is_at_work=memory.is_at_work and source == "compact")
        case Stop(message):
            from cos.masking import masked

            # An agent ends with its result or its question, so the end is what is kept.
            said = masked(message).strip()[-_LONGEST:]
            memory = memory.but(is_at_work=bool(context.reply.denial), last_message=said)
            memory = memory.but(tokens=context.event.usage.tokens)
        case _:
            memory = memory.but(is_at_work=True)
    yield Remember(memory)
