"""Readable, unique anchors, which stay the same when a source is adopted again."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Container

from cos.model import normal_id

INTRO = "intro"  # The title, for an id, of the text above the first heading.
_LONGEST = 40
_LONGEST_OUTER = 16
# A link's target, an HTML anchor, a {#custom-id}, and the apostrophe that would split a word.
_NOT_WORDS = r"\]\([^)]*\)|</?a\b[^>]*>|\{#[^}]*\}|['’]"


def slug(title: str, fallback: str, longest: int = _LONGEST) -> str:
    title = re.sub(_NOT_WORDS, "", normal_id(title))
    title = title.replace("c++", "cpp").replace("c#", "csharp")
    words = []
    for word in "".join(map(_letter_or_space, title)).split():
        if any(map(str.isalnum, word)):  # An emoji can leave a lone combining character.
            words.append(word)
    while len(words) > 1 and len("-".join(words)) > longest:
        words.pop()
    return "-".join(words)[:longest] or fallback


def _letter_or_space(char: str) -> str:
    # Letters, numbers, and the combining characters that many scripts write their vowels with.
    if unicodedata.category(char)[0] in "LNM":
        return char
    return " "


def unique(choices: list[str], taken: Container[str]) -> str:
    """The first free choice, else the first choice with a number. `taken` is in lower case."""
    for name in choices:
        if name.lower() not in taken:
            return name
    number = 2
    while f"{choices[0]}-{number}".lower() in taken:
        number += 1
    return f"{choices[0]}-{number}"


class Anchors:
    """Hands out ids in one namespace."""

    def __init__(self, namespace: str, taken: set[str]) -> None:
        self.namespace = namespace
        self.taken = taken
        # The last number given to each id, so that a thousand "Examples" need no long search.
        self._numbers: dict[str, int] = {}

    def new(self, title: str, outer: str = "") -> str:
        """An id from the title. If that is taken, the title above it or a number sets it apart."""
        own = slug(title, "section")
        plain = f"{self.namespace}:{own}"
        rule_id = plain
        if rule_id in self.taken and outer:
            rule_id = f"{self.namespace}:{slug(outer, 'in', _LONGEST_OUTER)}.{own}"
        while rule_id in self.taken:
            self._numbers[plain] = self._numbers.get(plain, 1) + 1
            rule_id = f"{plain}-{self._numbers[plain]}"
        self.taken.add(rule_id)
        return rule_id
