"""What agents did, other than load rules."""

from __future__ import annotations

import os
import time

from cos.store.agents import Who
from cos.store.ledger import Ledger

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    # The subject is a path for the first four, and a rule's id for evidence of use.
    Kind = Literal["edit", "early-edit", "slipped", "denial", "compaction", "cited", "governed", "asked"]


def add(ledger: Ledger, who: Who, kind: Kind, subject: str = "", detail: str = "", at: float = 0) -> None:
    row = (os.urandom(8).hex(), at or time.time(), who.consumer, who.session, who.agent, kind, subject, detail)
    ledger.rows("INSERT INTO facts VALUES (?, ?, ?, ?, ?, ?, ?, ?)", *row)
