"""A check covers the scope that its rule has, so a move can change what it forbids."""

from __future__ import annotations

from cos.authoring.move.pages import Part
from cos.authoring.move.pointer import Pointer
from cos.corpus.demands import Check
from cos.model import CosError
from cos.store import checks as queries
from cos.store.index import Index


def with_a_borrowed_scope(index: Index, moved: dict[Part, str]) -> list[Check]:
    """The checks of the moved parts, by their ids, whose scope does not move with them."""
    borrowing = set()
    for position, (part, rule_id) in enumerate(moved.items()):
        if not any(field.name in ("paths", "commands") for field in part.fields):
            borrowing.add(rule_id)
        elif position == 0:
            return []  # All the others take the scope of the first.
    return [check for check in queries.every(index) if check.rule in borrowing]


def refuse_another_meaning(checks: list[Check], arrival: Pointer) -> None:
    for check in checks:
        remedy = f"add --paths, or first give {check.rule} a `Paths:` line"
        if check.commands and not arrival.commands:
            raise CosError(f"{check} would no longer cover commands", "add --commands")
        if not check.covers_files or arrival.scope.paths:
            continue
        if arrival.commands:
            raise CosError(f"{check} would cover commands, and no longer files", remedy)
        if check.globs:
            raise CosError(f"{check} would cover every file", remedy)
