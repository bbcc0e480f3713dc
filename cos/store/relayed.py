"""The commands that a hook has run in a sandboxed agent's place."""

from __future__ import annotations

import time

from cos.store.ledger import Ledger


def take(ledger: Ledger, key: str) -> bool:
    """True for the first hook that asks. An output can be shown again, by `cat` or a poll."""
    with ledger:
        return bool(ledger.change("INSERT OR IGNORE INTO errands VALUES (?, ?)", key, time.time()))
