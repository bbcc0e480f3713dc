"""Promotions: `[try]` rules that have been used for enough different targets."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

from cos.insight.history import Session
from cos.model import Rule
from cos.store.facts import USES

_LEAST_TARGETS = 5


def find(on_trial: list[Rule], sessions: list[Session]) -> list[dict[str, Any]]:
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
        if number >= _LEAST_TARGETS:
            found.append({"id": rule.id, "targets": number, "file": rule.file, "line": rule.line})
    return found
