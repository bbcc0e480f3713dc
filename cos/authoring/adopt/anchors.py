"""Readable, unique anchors, which stay the same when a source is adopted again."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Container, Iterable
from itertools import chain, count

from cos.model import normal_id

_LONGEST = 40


def slug(title: str, fallback: str) -> str:
    title = re.sub(r"\]\([^)]*\)|</?a\b[^>]*>|\{#[^}]*\}|['’]", "", normal_id(title))
    title = title.replace("c++", "cpp").replace("c#", "csharp")
    words = "".join(
        char if unicodedata.category(char)[0] in "LNM" else " " for char in title
    ).split()
    words = [word for word in words if any(char.isalnum() for char in word)]
    while len(words) > 1 and len("-".join(words)) > _LONGEST:
        words.pop()
    return "-".join(words)[:_LONGEST] or fallback


def unique(choices: Iterable[str], taken: Container[str]) -> str:
    """The first free choice, else the first choice with a number."""
    choices = list(choices)
    numbered = (f"{choices[0]}-{number}" for number in count(2))
    return next(name for name in chain(choices, numbered) if name.lower() not in taken)


class Anchors:
    """Hands out ids in one namespace."""

    def __init__(self, namespace: str, taken: set[str]) -> None:
        self.namespace, self.taken = namespace, taken
        self._numbers: dict[str, int] = {}

    def new(self, title: str, outer: str = "") -> str:
        own = slug(title, "section")
        rule_id = plain = f"{self.namespace}:{own}"
        if rule_id in self.taken and outer:
            rule_id = f"{self.namespace}:{slug(outer, 'in')}.{own}"
        while rule_id in self.taken:
            self._numbers[plain] = self._numbers.get(plain, 1) + 1
            rule_id = f"{plain}-{self._numbers[plain]}"
        self.taken.add(rule_id)
        return rule_id
