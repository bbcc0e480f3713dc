"""The `#fragment` by which a rendered page names a heading. A rule's anchor is a part of it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable

from cos.corpus.outline import outline

_LINK_TARGET = re.compile(r"\]\([^()]*\)")


def renamed(rule_text: str) -> dict[str, str]:
    """Each heading's fragment before it became a rule, with the one that it has now."""
    titles = []
    headings = []
    for section in outline(rule_text).sections:
        if section.heading:
            titles.append(section.title)
            headings.append(section.heading.content)
    return dict(zip(_fragments(titles), _fragments(headings), strict=True))


def _fragments(headings: Iterable[str]) -> list[str]:
    """As GitHub makes them: no punctuation, a hyphen for each space, and a number for a repeat."""
    found = []
    uses: Counter[str] = Counter()
    for heading in headings:
        shown = _LINK_TARGET.sub("", heading)
        name = re.sub(r"[^\w -]", "", shown.lower()).replace(" ", "-")
        found.append(f"{name}-{uses[name]}" if uses[name] else name)
        uses[name] += 1
    return found
