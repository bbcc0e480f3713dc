"""What agents did, other than load rules."""

from __future__ import annotations

import os
import time

from cos.store.agents import Who
from cos.store.ledger import Ledger

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Literal

    Kind = Literal["edit", "early-edit", "slipped", "denial", "compaction"]
    Use = Literal["cited", "governed", "asked"]

USES = ("cited", "governed", "asked")


def add(
    ledger: Ledger, who: Who, kind: Kind, subject: str = "", detail: str = "", at: float = 0
) -> None:
    row = (
        os.urandom(8).hex(),
        at or time.time(),
        who.consumer,
        who.session,
        who.agent,
        kind,
        subject,
        detail,
    )
    ledger.rows("INSERT INTO facts VALUES (?, ?, ?, ?, ?, ?, ?, ?)", *row)


def add_use(ledger: Ledger, who: Who, kind: Use, rules: Iterable[str], target: str) -> None:
    """Evidence counts once for each session, target, kind and rule. Of the target, only a checksum is kept."""
    from zlib import crc32

    task = f"{crc32(target.encode()):08x}" if target else ""
    rows = [
        (
            f"{who.consumer} {who.session} {task} {kind} {rule}",
            time.time(),
            *who.fields().values(),
            kind,
            rule,
            task,
        )
        for rule in rules
    ]
    ledger.many("INSERT OR IGNORE INTO facts VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)
