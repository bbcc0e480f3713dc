"""What agents did, other than load rules."""

from __future__ import annotations

import os
import time

from cos.store.agents import Who
from cos.store.ledger import Ledger

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping
    from typing import Literal

    Kind = Literal[
        "edit",
        "early-edit",
        "no-change",
        "slipped",
        "changed-during",
        "denial",
        "wait",
        "compaction",
    ]
    Outcome = Literal["checked", "broken", "mended", "waived"]
    Use = Literal["cited", "governed", "asked"]

USES = ("cited", "governed", "asked")
OUTCOMES = ("checked", "broken", "mended", "waived")
_INSERT = "INSERT OR IGNORE INTO facts VALUES (?, ?, ?, ?, ?, ?, ?, ?)"


def add(
    ledger: Ledger, who: Who, kind: Kind, subject: str = "", detail: str = "", at: float = 0
) -> str:
    """Returns its key."""
    key = os.urandom(8).hex()
    ledger.rows(_INSERT, key, at or time.time(), *who.fields().values(), kind, subject, detail)
    return key


def add_extra_request(
    ledger: Ledger, who: Who, step: str, cause: Literal["denial", "anchor"], at: float = 0
) -> None:
    """A step that the host has named counts once."""
    key = f"{who.key} {step or os.urandom(8).hex()}"
    ledger.rows(_INSERT, key, at or time.time(), *who.fields().values(), "extra-request", "", cause)


def add_use(ledger: Ledger, who: Who, kind: Use, rules: Iterable[str], target: str) -> None:
    """Evidence counts once for each session, target, kind and rule."""
    from zlib import crc32

    checksum = ""
    if target:
        checksum = f"{crc32(target.encode()):08x}"  # An export may leave the target itself out.
    rows = []
    for rule in rules:
        key = f"{who.consumer} {who.session} {checksum} {kind} {rule}"
        rows.append((key, time.time(), *who.fields().values(), kind, rule, checksum))
    ledger.many(_INSERT, rows)


def add_outcomes(
    ledger: Ledger, who: Who, turn: float, outcomes: Mapping[Outcome, Iterable[tuple[str, str]]]
) -> None:
    """What came of the rules' checks. Each counts once for a rule, a file and a turn."""
    rows = []
    for kind, pairs in outcomes.items():
        for rule, file in pairs:
            file = file.encode(errors="replace").decode()
            key = f"{who.key} {turn} {kind} {rule} {file}"
            rows.append((key, time.time(), *who.fields().values(), kind, rule, file))
    ledger.many(_INSERT, rows)


def explains_change(ledger: Ledger, who: Who, path: str, at: float) -> bool:
    """Whether an edit that the gate let through accounts for a file's change at some time.

    The user may take half a minute to allow another agent's edit.
    """
    sql = """SELECT 1 FROM facts WHERE subject = ?1 AND kind IN ('edit', 'early-edit')
        AND at <= ?2 + 1 AND at >= ?2 - CASE WHEN agent = ?3 THEN 0.05 ELSE 30 END"""
    return bool(ledger.rows(sql, path, at, who.agent))
