"""Text that says what not to do only through the words above it must take those along."""

from __future__ import annotations

import re
from collections.abc import Sequence

_NEGATIVE = re.compile(
    r"(?i)\b(never|do not|don['’]?ts?|avoid|anti-?patterns?|forbidden|prohibited|banned|bad|wrong"
    r"|mistakes|not to|not allowed)\b"
)


def with_its_context(title: str, titles_above: Sequence[str]) -> str:
    """Under "Never do this", the heading "Database" becomes "Never do this: Database"."""
    if _NEGATIVE.search(title):
        return title
    for above in reversed(titles_above):
        if _NEGATIVE.search(above):
            return f"{above.rstrip(':')}: {title}"
    return title
