"""One truth with two owners: nearly the same text under two anchors.

A text is taken as its set of three-word runs, each run as a hash. Two similar sets share some of
their smallest hashes, which are called a sketch. Only rules whose sketches meet are compared, so
the time grows with the corpus and not with its square.
"""

from __future__ import annotations

import re
from array import array
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import chain, combinations
from zlib import crc32

from cos.model import Problem, Rule
from cos.store import authoring as queries
from cos.store.index import Index

_SIMILAR = 0.65  # Shared runs over all runs.
_LEAST_RUNS = 8  # Shorter texts are alike by chance.
_SKETCH_SIZE = 24
_KEYED_RUNS = 6  # Each pair of so many runs from a sketch is the key of a bucket.
_BUCKET_SIZE = 3
_MOST_NAMED = 5
_CODE_OR_LINK_DEFINITION = re.compile(r"(?ms)^ *(```+|~~~+).*?^ *\1|^\[[^\]\n]+\]: .*?$")
# Chinese, Japanese and Thai have no spaces between words, so each character counts as one.
_WORD = re.compile(r"[\u3040-\u9fff\u0e00-\u0e7f]|[^\W_\u3040-\u9fff\u0e00-\u0e7f]+")
_PUNCTUATION_TO_SPACE = re.sub(rb"[^A-Za-z0-9]", b" ", bytes(range(256)))


def duplicate_authorities(index: Index) -> Iterator[Problem]:
    """One warning for each pair of files: a copied file is one fault, whatever it holds."""
    by_files: dict[tuple[str, str], list[tuple[Rule, Rule]]] = {}
    for rule, first in similar_pairs(queries.authorities(index)):
        by_files.setdefault((rule.file, first.file), []).append((rule, first))
    for pairs in by_files.values():
        rule, first = pairs[0]
        others = pairs[1:]
        message = f"[#{rule.id}] says nearly the same as [#{first.id}] ({first.file}:{first.line})"
        for copy, original in others[:_MOST_NAMED]:
            message += f"; so do [#{copy.id}] and [#{original.id}]"
        if len(others) > _MOST_NAMED:
            message += f"; and {len(others) - _MOST_NAMED} more pairs"
        remedy = "keep one and depend on it, or name the copy's file *.drift.md"
        yield Problem(
            "duplicate-authority", "warning", rule.file, rule.line, message, remedy, rule=rule.id
        )


def similar_pairs(rules: list[Rule]) -> Iterator[tuple[Rule, Rule]]:
    """Each rule that repeats an earlier one, with that one."""
    # Python's hash of a word differs from run to run, and the warnings must not.
    word_number = cache(crc32)
    runs = [_runs(rule.text, word_number) for rule in rules]
    sketches = list(map(_sketch, runs))
    for later, candidates in enumerate(_earlier_candidates(sketches)):
        sketch = set(sketches[later])
        for earlier in sorted(candidates):
            # The sketches rule out most candidates, at a fraction of the full comparison's cost.
            if 2 * len(sketch.intersection(sketches[earlier])) < len(sketch):
                continue
            if rules[earlier].id != rules[later].id and _are_similar(runs[later], runs[earlier]):
                yield rules[later], rules[earlier]
                break


def _runs(text: str, word_number: Callable[[bytes], int]) -> Sequence[int]:
    """The hashes of the text's runs, sorted. An array takes far less memory than a list."""
    # Examples and link definitions repeat without harm, so only prose counts.
    if "```" in text or "~~~" in text or "]: " in text:
        text = _CODE_OR_LINK_DEFINITION.sub("", text)
    text = text.lower()
    if text.isascii():  # The same words as the regex finds, but faster.
        words = text.encode().translate(_PUNCTUATION_TO_SPACE).split()
    else:
        words = list(map(str.encode, _WORD.findall(text)))
    numbers = list(map(word_number, words))
    triples = zip(numbers, numbers[1:], numbers[2:], strict=False)
    return array("q", sorted(set(map(hash, triples))))


def _sketch(runs: Sequence[int]) -> list[int]:
    if len(runs) < _LEAST_RUNS:
        return []
    return list(runs[:_SKETCH_SIZE])


def _earlier_candidates(sketches: list[list[int]]) -> Iterator[set[int]]:
    """For each sketch, the positions of some earlier ones that share two of its rare runs."""
    frequency = Counter(chain.from_iterable(sketches))
    buckets: dict[int, tuple[int, ...]] = {}
    for position, sketch in enumerate(sketches):
        # Stock phrases would crowd a bucket, and a run that occurs once matches nothing.
        repeated = [run for run in sketch if frequency[run] > 1]
        repeated.sort(key=frequency.__getitem__)
        candidates: set[int] = set()
        for key in map(hash, combinations(repeated[:_KEYED_RUNS], 2)):
            bucket = buckets.get(key, ())
            candidates.update(bucket)
            if len(bucket) < _BUCKET_SIZE:
                buckets[key] = (*bucket, position)
        yield candidates


def _are_similar(one: Sequence[int], other: Sequence[int]) -> bool:
    shared = len(set(one).intersection(other))
    return shared >= _SIMILAR * (len(one) + len(other) - shared)
