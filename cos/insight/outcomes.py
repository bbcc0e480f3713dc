"""What came of the rules' checks."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

from cos.insight.history import Session
from cos.model import Rule
from cos.store.facts import OUTCOMES

Row = dict[str, Any]
Counts = dict[str, dict[str, int]]  # By rule, and then by outcome.

_LEAST_WAIVERS = 2  # One waiver is the exception for which waivers exist.


def counted(sessions: list[Session]) -> Counts:
    """Only the rules that have been checked."""
    counts: Counts = defaultdict(lambda: dict.fromkeys(OUTCOMES, 0))
    for session in sessions:
        for fact in session.facts:
            if fact.kind in OUTCOMES:
                counts[fact.subject][fact.kind] += 1
    return dict(counts)


def table(counts: Counts) -> list[Row]:
    """The most broken first."""
    rows: list[Row] = [{"id": rule, **row} for rule, row in counts.items()]
    return sorted(rows, key=lambda row: (-row["broken"], -row["checked"], row["id"]))


def is_mostly_mended(row: dict[str, int]) -> bool:
    return 2 * row["mended"] > row["broken"]


def is_mostly_waived(row: dict[str, int]) -> bool:
    return row["waived"] >= _LEAST_WAIVERS and 2 * row["waived"] > row["broken"]


def mostly_waived(rules: list[Rule], counts: Counts) -> list[Row]:
    """Their checks cover more than the rules mean."""
    found = []
    for rule in rules:
        row = counts.get(rule.id)
        if row and is_mostly_waived(row):
            figures = {"broken": row["broken"], "waived": row["waived"]}
            found.append({"id": rule.id, **figures, "file": rule.file, "line": rule.line})
    return sorted(found, key=lambda row: -row["waived"])
