"""What agents chose, or had to load late, for intents like this one."""

from __future__ import annotations

from math import log, sqrt

from cos.routing import terms
from cos.store import intents
from cos.store.ledger import Ledger

_MOST_WORDS = 24
_MOST_COMPARED = 150
_ALIKE = 0.2


def learned(ledger: Ledger, words: list[str]) -> dict[str, float]:
    """Each root with the likeness of the nearest intent that it served, from 0 to 1.

    Roots that routing chose are left out, or it would feed on its own suggestions.
    """
    own = terms.stems(words[:_MOST_WORDS])
    if not own:
        return {}
    past = []
    for intent, roots in intents.holding(ledger, own, _MOST_COMPARED):
        past.append((terms.stems(terms.words(intent)), roots))
    weights = {}
    for stem in own:
        # A word that most of these intents share says little.
        sharing = sum(stem in stems for stems, _ in past)
        weights[stem] = 1 / (1 + log(max(1, sharing), 8))
    found: dict[str, float] = {}
    for stems, roots in past:
        likeness = _likeness(own, stems, weights)
        if likeness >= _ALIKE:
            for root in roots:
                found[root] = max(found.get(root, 0), likeness)
    return found


def _likeness(own: set[str], other: set[str], weights: dict[str, float]) -> float:
    if own == other:
        return 1
    shared = own & other
    if len(shared) < 2:
        return 0  # One word in common is chance.
    return sum(weights[stem] for stem in shared) / sqrt(len(own) * len(other))
