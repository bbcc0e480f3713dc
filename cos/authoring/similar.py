"""The existing rules that are most like a text."""

from __future__ import annotations

from cos.model import Rule
from cos.routing import terms
from cos.store import authoring as queries
from cos.store import search
from cos.store.index import Index

_MOST_WORDS = 60  # Each word makes the search slower, and the first ones say what a text is about.


def similar(index: Index, text: str, most: int = 3) -> list[Rule]:
    search.prepare(index)
    scores = search.scores(index, terms.words(text)[:_MOST_WORDS], most)
    return queries.rules_numbered(index, list(scores))
