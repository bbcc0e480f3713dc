"""The `always` rules in parts, for a host that limits each handler's text but adds them up."""

from __future__ import annotations

from cos.delivery import pages, render
from cos.delivery.closure import closure
from cos.gate import messages
from cos.model import Delivery, Page, Task
from cos.store.index import Index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

MOST_PARTS = 12  # As many as there are handlers in hooks/hooks/hooks.json.
_SIZE = 9_900  # Bytes.
_ID = "always"


def count(index: Index, is_unattended: bool, expected: Collection[str]) -> int:
    """Most handlers have nothing to give, and learn that here without reading a rule."""

    def compute() -> int:
        found = delivery(index, is_unattended, expected)
        return len(found.pages) if found else 0

    number: int = index.derived(f"parts {is_unattended} {' '.join(sorted(expected))}", compute)
    return number


def delivery(index: Index, is_unattended: bool, expected: Collection[str]) -> Delivery | None:
    """Without the `expected` ones, which the host gives by itself.

    None if no rule is left, or more than the handlers can carry.
    """
    found = closure(index, Task(unattended=is_unattended))
    rules = [rule for rule in found.rules if rule.id not in expected]
    if not rules or sum(rule.size for rule in rules) > MOST_PARTS * _SIZE:
        return None
    contents = pages.Contents(
        opening=messages.FOR_EVERY_TASK,
        rules=rules,
        loaded={rule.id for rule in found.rules},
        changed=(),
        notes=(),
        closing="\n".join(render.remarks(found)),
        arrived={},
    )
    cut: tuple[Page, ...] = pages.paginate(contents, _ID, _SIZE, "")
    if len(cut) > MOST_PARTS:
        cut = pages.paginate(contents, _ID, _SIZE, "", fills_pages=True)
    if len(cut) > MOST_PARTS:
        return None
    return Delivery(_ID, _SIZE, cut)
