"""Promotions: `[try]` rules that are used for many targets, or whose violations get mended."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

from cos.insight import outcomes
from cos.insight.history import Session
from cos.model import Rule
from cos.store.facts import USES

_LEAST_TARGETS = 5


def find(
    on_trial: list[Rule], sessions: list[Session], checks: outcomes.Counts
) -> list[dict[str, Any]]:
    targets: dict[str, set[str]] = defaultdict(set)
    for session in sessions:
        # With nothing to choose there is no target, and the whole session counts as one.
        has_prompts = any(load.kind == "prompt" for load in session.loads)
        for fact in session.facts:
            # The detail of a use is a checksum of its target.
            if fact.kind in USES and (fact.detail or has_prompts):
                targets[fact.subject].add(fact.detail or session.session)
    found = []
    for rule in on_trial:
        number = len(targets[rule.id])
        row = checks.get(rule.id)
        if row and outcomes.is_mostly_waived(row):
            continue  # As an error, its check would only be waived more often.
        if number >= _LEAST_TARGETS or (row and outcomes.is_mostly_mended(row)):
            place = {"file": rule.file, "line": rule.line}
            mended = row["mended"] if row else 0
            found.append({"id": rule.id, "targets": number, **place, "mended": mended})
    return found
