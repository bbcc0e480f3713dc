"""Scoring rules against an intent: their own words, then the company that they keep."""

from __future__ import annotations

import json

from cos.model import Rule
from cos.store import search
from cos.store.index import EACH, Index

# Round values, each of which helped on the development cases and on other intents for another corpus.
FILE, FAMILY = (
    0.3,
    0.5,
)  # What the best rule of the same file, and the best sibling or the parent, adds.
SIZE_PENALTY, FREE_BYTES = 0.15, 600
_MOST_TERMS = 24

Scores = dict[str, float]


class Catalogue(dict[str, Rule | None]):
    """Rules by id, without their text, read from the index a file at a time."""

    def __init__(self, index: Index) -> None:
        self.index = index

    def __missing__(self, rule_id: str) -> Rule | None:
        self.of_files("(SELECT file FROM rules WHERE id = ?)", rule_id)
        return self.setdefault(rule_id, None)

    def of_files(self, files: str, *values: str) -> list[Rule]:
        rules = self.index.select(f"file IN {files}", *values, text=False)
        self.update((rule.id, rule) for rule in reversed(rules) if rule.id not in self)
        return rules


def scaled(scores: Scores) -> Scores:
    best = max(scores.values(), default=0)
    return {rule: score / best for rule, score in scores.items() if score > 0}


def by_keywords(index: Index, words: list[str], most: int, effort: int) -> tuple[Scores, list[str]]:
    """BM25, and the words that occur at all. Rare words go first, until about `effort` rules are to be scored."""
    frequency = {
        word: number
        for word in words[: 4 * _MOST_TERMS]
        if (number := search.frequency(index, word, effort))
    }
    chosen, spent = [], 0
    for word in sorted(frequency, key=frequency.__getitem__)[:_MOST_TERMS]:
        if (spent := spent + frequency[word]) < effort:
            chosen.append(word)
    # Where every word is common, only a title can tell rules apart.
    found = search.scores(index, chosen or list(frequency)[:4], most, titles_only=not chosen)
    ids = dict(
        index.rows(f"SELECT number, id FROM rules WHERE number IN {EACH}", json.dumps(list(found)))
    )
    return scaled({ids[number]: score for number, score in found.items() if number in ids}), list(
        frequency
    )


def in_company(catalogue: Catalogue, own: Scores, files: int) -> list[tuple[float, Rule]]:
    """The rules of the best files, best first. One that brings a large subtree has to score higher."""
    best: Scores = {}
    for rule_id, file in catalogue.index.rows(
        f"SELECT id, file FROM rules WHERE id IN {EACH}", json.dumps(list(own))
    ):
        best[file] = max(best.get(file, 0), own[rule_id])
    rules = catalogue.of_files(
        EACH, json.dumps(sorted(best, key=lambda file: (-best[file], file))[:files])
    )
    family: Scores = {}
    subtree: dict[str, int] = {}
    for rule in reversed(rules):
        head = rule.parent or rule.id
        family[head] = max(family.get(head, 0), own.get(rule.id, 0), own.get(head, 0))
        subtree[rule.id] = rule.size + sum(subtree.get(child, 0) for child in rule.children)
    ranked = []
    for rule in rules:
        if (
            rule.id in own and subtree[rule.id]
        ):  # Company lifts a rule, but never stands in for a match.
            score = own[rule.id] + FILE * best[rule.file] + FAMILY * family[rule.parent or rule.id]
            penalty = (max(subtree[rule.id], FREE_BYTES) / FREE_BYTES) ** SIZE_PENALTY
            ranked.append((score / (1 + FILE + FAMILY) / penalty, rule))
    return sorted(ranked, key=lambda pair: -pair[0])
