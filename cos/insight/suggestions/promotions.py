"""Promotions: `[try]` rules that are used for many targets, or whose violations get mended."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from cos.insight import outcomes
from cos.insight.history import Session
from cos.model import Rule, TaggedItem
from cos.store.facts import USES

_LEAST_TARGETS = 5


def find(
    on_trial: list[Rule], sessions: list[Session], checks: outcomes.Counts
) -> list[dict[str, Any]]:
    targets: dict[str, set[str]] = defaultdict(set)
    for session in sessions:
        for rule_id, target in _uses(session):
            targets[rule_id].add(target)
    found = []
    for rule in on_trial:
        number = len(targets[rule.id])
        row = checks.get(rule.id)
        if row and outcomes.is_mostly_waived(row):
            continue  # As an error, its check would only be waived more often.
        if number >= _LEAST_TARGETS or (row and outcomes.is_mostly_mended(row)):
            place = {"file": rule.file, "line": rule.line}
            mended = row["mended"] if row else 0
            found.append(
                {"id": rule.id, "targets": number, **place, "mended": mended, "item": None}
            )
    return found + _of_items(sessions)


def _uses(session: Session) -> Iterator[tuple[str, str]]:
    """Each rule that was used, with something that stands for the target."""
    # With nothing to choose there is no target, and the whole session counts as one.
    has_prompts = any(load.kind == "prompt" for load in session.loads)
    for fact in session.facts:
        # The detail of a use is a checksum of its target.
        if fact.kind in USES and (fact.detail or has_prompts):
            yield fact.subject, fact.detail or session.session


def _of_items(sessions: list[Session]) -> list[dict[str, Any]]:
    """An item has no id to cite. It shares its rule's uses, in the sessions that were given it."""
    targets: dict[TaggedItem, set[str]] = defaultdict(set)
    for session in sessions:
        uses = list(_uses(session)) if session.items_on_trial else []
        for item in session.items_on_trial:
            targets[item].update(target for rule_id, target in uses if rule_id == item.rule)
    found = []
    for item in sorted(targets, key=lambda one: (one.file, one.line)):
        if len(targets[item]) >= _LEAST_TARGETS:
            place = {"file": item.file, "line": item.line}
            row = {"id": item.rule, "targets": len(targets[item]), **place}
            found.append(row | {"mended": 0, "item": item.words})
    return found
