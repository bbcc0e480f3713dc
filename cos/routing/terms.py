"""The words of an intent that can tell one rule from another."""

from __future__ import annotations

import re

from cos.store.search import searchable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

MOST_CHARACTERS = 4_000
_STOP_LIST = """
    a about after again all also am an and another any are aren as at back be because been before
    being both but by can cannot could d did didn do does doesn doing don done down each else even
    ever every few for from get gets getting give go going got had has hasn have having he hello
    her here hi him his how i if in instead into is isn it its itself just keep let lets like ll m
    make makes making many may me might more most much must my need needs no nor not now of off ok
    okay on once one only or other others our out over own please re really right s same see she
    should shouldn so some somehow someone something somewhere still such sure t take than thank
    thanks that the their them then there these they thing things this those through to too up us
    use using ve very want wants was way we well were what when where whether which while who
    whoever whose why will with without won would yes yet you your
"""
_STOP_WORDS = frozenset(_STOP_LIST.split())
# Anything but punctuation may be part of a word; SQLite's tokenizer has the last say.
_WORD = r"[^\x00-/:-@\[-`{-\x7f\u2000-\u206f\u3000-\u303f\ud800-\udfff]+"
_ASCII_WORD = r"[a-z0-9]+"  # The same for most texts, and much quicker to compile.


def words(text: str) -> list[str]:
    """Each once, in lower case and in their order."""
    lowered = searchable(text[:MOST_CHARACTERS]).lower()
    found = re.findall(_ASCII_WORD if lowered.isascii() else _WORD, lowered)
    return [word for word in dict.fromkeys(found) if word not in _STOP_WORDS]


def stems(words: list[str]) -> set[str]:
    """A rough cut, under which most forms of a word are the same."""
    return {word.removesuffix("s")[:5] for word in words}


def with_aliases(intent: str, aliases: Mapping[str, Sequence[str]]) -> str:
    """The intent, followed by the project's other names for whatever it mentions."""
    lowered = intent.lower()
    more = []
    for name, others in aliases.items():
        group = [name, *others]
        if any(_mentions(lowered, one.lower()) for one in group):
            more += group
    return " ".join([intent[:MOST_CHARACTERS], *more])


def _mentions(text: str, name: str) -> bool:
    """As a whole word, in the singular or the plural."""
    return re.search(rf"(?<![a-z0-9]){re.escape(name)}(e?s)?(?![a-z0-9])", text) is not None
