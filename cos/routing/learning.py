"""What agents chose, or had to load late, for intents like this one."""

from __future__ import annotations

import json
from math import log, sqrt

from cos.routing import terms
from cos.store.ledger import Ledger

_RECENT, _COMPARED = 3_000, 150
_ALIKE = 0.2


def _stems(words: list[str]) -> set[str]:
    return {word.removesuffix("s")[:5] for word in words}


def learned(ledger: Ledger, words: list[str]) -> dict[str, float]:
    """Each root with the likeness of the nearest intent that it served, from 0 to 1.

    Roots that routing chose are left out, or it would feed on its own suggestions.
    """
    own = _stems(words[:24])
    if not own:
        return {}
    sql = f"""SELECT intent, roots FROM loads WHERE id > (SELECT max(id) FROM loads) - {_RECENT}
        AND NOT routed AND roots != '[]' AND ({" OR ".join(["intent LIKE ?"] * len(own))}) ORDER BY id DESC LIMIT ?"""
    past = [
        (_stems(terms.words(intent)), roots)
        for intent, roots in ledger.rows(sql, *(f"%{s}%" for s in own), _COMPARED)
    ]
    # A word that most of these intents share says little.
    weight = {
        stem: 1 / (1 + log(max(1, sum(stem in stems for stems, _ in past)), 8)) for stem in own
    }
    found: dict[str, float] = {}
    for stems, roots in past:
        likeness = sum(weight[stem] for stem in own & stems) / sqrt(len(own) * max(1, len(stems)))
        if own == stems or (likeness >= _ALIKE and len(own & stems) > 1):
            for root in json.loads(roots):
                found[root] = max(found.get(root, 0), 1 if own == stems else likeness)
    return found
