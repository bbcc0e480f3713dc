"""One truth with two owners: nearly the same text under two anchors.

A text is its set of three-word runs. Two similar sets share some of their smallest hashes, so only rules
that do are compared, and the time grows with the corpus and not with its square.
"""

from __future__ import annotations

import re
from array import array
from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import chain, combinations
from zlib import crc32

from cos.model import Problem, Rule
from cos.store.index import Index
from cos.terminal import progress

_SIMILAR = 0.65  # Shared runs over all runs.
_LEAST_RUNS = 8
_SKETCH, _KEYED, _BUCKET = 24, 6, 3
_CODE = re.compile(r"(?ms)^ *(```+|~~~+).*?^ *\1|^\[[^\]\n]+\]: .*?$")
_WORD = re.compile(r"[\u3040-\u9fff\u0e00-\u0e7f]|[^\W_\u3040-\u9fff\u0e00-\u0e7f]+")
_ASCII_PUNCTUATION = bytes(byte if chr(byte).isalnum() else 32 for byte in range(256))


def duplicate_authorities(index: Index) -> Iterator[Problem]:
    """One warning for each pair of files: a copied file is one fault, however many rules it holds."""
    rules = index.select("file_class = 'rules' AND replaced_by = ''")
    by_files: dict[tuple[str, str], list[tuple[Rule, Rule]]] = {}
    for rule, first in _pairs(rules):
        by_files.setdefault((rule.file, first.file), []).append((rule, first))
    for (rule, first), *others in by_files.values():
        message = f"[#{rule.id}] says nearly the same as [#{first.id}] ({first.file}:{first.line})"
        message += "".join(f"; so do [#{one.id}] and [#{other.id}]" for one, other in others[:5])
        message += f"; and {len(others) - 5} more pairs" * (len(others) > 5)
        remedy = "keep one and depend on it, or name the copy's file *.drift.md"
        yield Problem(
            "duplicate-authority", "warning", rule.file, rule.line, message, remedy, rule=rule.id
        )


def _pairs(rules: list[Rule]) -> Iterator[tuple[Rule, Rule]]:
    number = cache(crc32)

    def runs(text: str) -> set[int]:
        """Examples and link definitions repeat without harm, so only prose counts."""
        text = (
            _CODE.sub("", text) if "```" in text or "~~~" in text or "]: " in text else text
        ).lower()
        split = (
            text.encode().translate(_ASCII_PUNCTUATION).split()
            if text.isascii()
            else map(str.encode, _WORD.findall(text))
        )
        words = list(map(number, split))
        return set(map(hash, zip(words, words[1:], words[2:], strict=False)))

    hashes = [
        array("q", sorted(runs(rule.text)))
        for rule in progress(rules, "Comparing rules", least=5000)
    ]
    sketches = [list(one[:_SKETCH]) if len(one) >= _LEAST_RUNS else [] for one in hashes]
    frequency = Counter(chain.from_iterable(sketches))
    buckets: dict[int, tuple[int, ...]] = {}
    for at, (rule, sketch) in enumerate(zip(rules, sketches, strict=True)):
        # Stock phrases would crowd a bucket, and a run that occurs once matches nothing.
        rarest = sorted((run for run in sketch if frequency[run] > 1), key=frequency.__getitem__)[
            :_KEYED
        ]
        candidates: set[int] = set()
        for key in map(hash, combinations(rarest, 2)):
            bucket = buckets.get(key, ())
            candidates.update(bucket)
            if len(bucket) < _BUCKET:
                buckets[key] = (*bucket, at)
        own = set(sketch)
        for other in sorted(candidates):
            if (
                2 * len(own.intersection(sketches[other])) >= len(own)
                and rules[other].id != rule.id
            ):
                shared = len(set(hashes[at]).intersection(hashes[other]))
                if shared >= _SIMILAR * (len(hashes[at]) + len(hashes[other]) - shared):
                    yield rule, rules[other]
                    break
