"""The existing rules that are most like a text."""

from __future__ import annotations

from cos.model import Rule
from cos.routing import terms
from cos.store import search
from cos.store.index import Index


def similar(index: Index, text: str, most: int = 3) -> list[Rule]:
    search.prepare(index)
    return [
        rule
        for number in search.scores(index, terms.words(text)[:60], most)
        for rule in index.select("number = ?", number)
    ]
