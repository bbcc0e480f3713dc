"""The existing rules that are most like a text."""

from __future__ import annotations

import re

from cos.model import Rule
from cos.store import search
from cos.store.index import Index


def similar(index: Index, text: str, most: int = 3) -> list[Rule]:
    search.prepare(index)
    terms = list(dict.fromkeys(re.findall(r"\w{4,}|[^\x00-\x7f]+", search.searchable(text).lower())))[:60]
    return [rule for number in search.scores(index, terms, most) for rule in index.select("number = ?", number)]
