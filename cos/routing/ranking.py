"""Scoring rules against an intent: their own words, then the company that they keep."""

from __future__ import annotations

from cos.model import Rule
from cos.record import Record
from cos.routing import terms
from cos.store import lookup, search
from cos.store.index import Index

# Round values, each of which helped on the development cases and on intents for another corpus.
FILE = 0.3  # What the best rule of the same file adds.
FAMILY = 0.5  # What the best sibling, or the parent, adds.
SIZE_PENALTY = 0.15  # The power of its size by which a subtree's score is divided.
FREE_BYTES = 600  # A subtree up to this size pays no penalty.
_MOST_TERMS = 24
_FEW_TOPICS = 3

Scores = dict[str, float]


class Keywords(Record):
    """What some words find."""

    words: list[str]
    known: list[str]  # Those that occur at all.
    scores: Scores


class Catalogue(dict[str, Rule | None]):
    """Rules by id, without their text, read from the index a file at a time."""

    def __init__(self, index: Index) -> None:
        self.index = index

    def __missing__(self, rule_id: str) -> Rule | None:
        self.add(lookup.outline_around(self.index, rule_id))
        return self.setdefault(rule_id, None)

    def add(self, rules: list[Rule]) -> None:
        for rule in rules:  # Of two with one id, the first counts.
            self.setdefault(rule.id, rule)


def scaled(scores: Scores) -> Scores:
    """The positive scores, with the best at 1."""
    best = max(scores.values(), default=0)
    return {rule: score / best for rule, score in scores.items() if score > 0}


def by_keywords(index: Index, words: list[str], most: int, effort: int) -> Keywords:
    """BM25. Rare words go first, until about `effort` rules are to be scored."""
    frequency = {}
    for word in words[: 4 * _MOST_TERMS]:
        number = search.frequency(index, word, effort)
        if number:
            frequency[word] = number
    known = list(frequency)
    chosen = []
    spent = 0
    for word in sorted(known, key=frequency.__getitem__)[:_MOST_TERMS]:
        spent += frequency[word]
        if spent < effort:
            chosen.append(word)
    if chosen:
        found = search.scores_by_id(index, chosen, most)
    else:
        # Where every word is common, only a title can tell rules apart.
        found = search.scores_by_id(index, known[:4], most, titles_only=True)
    return Keywords(words, known, scaled(found))


def by_topics(index: Index, scores: Scores, topics: list[str]) -> Scores:
    """Those of these rules that are about the topics.

    Topics are written as headings are, so a rule whose whole heading they hold counts double.
    """
    wanted = terms.stems(topics)
    held = search.count_held(index, topics[:_MOST_TERMS], scores)
    least_held = 1
    if len(topics) > _FEW_TOPICS:
        least_held = 2  # Of many words, one turns up in a text by chance.
    kept = {}
    for rule_id, title in lookup.titles_of(index, held).items():
        heading = terms.stems(terms.words(title))
        share = len(heading & wanted) / max(1, len(heading))
        if share or held[rule_id] >= least_held:
            kept[rule_id] = scores[rule_id] * (1 + share)
    return scaled(kept)


def in_company(catalogue: Catalogue, own: Scores, files: int) -> list[tuple[float, Rule]]:
    """The rules of the best files, best first. One with a large subtree has to score higher."""
    best_in: Scores = {}
    for rule_id, file in lookup.files_of(catalogue.index, own):
        best_in[file] = max(best_in.get(file, 0), own[rule_id])
    best_files = sorted(best_in, key=lambda file: (-best_in[file], file))[:files]
    rules = lookup.outlines_of(catalogue.index, best_files)
    catalogue.add(rules)
    family: Scores = {}  # By the id of its head.
    subtree: dict[str, int] = {}  # Bytes.
    for rule in reversed(rules):  # Children before their parents.
        head = rule.parent or rule.id
        family[head] = max(family.get(head, 0), own.get(rule.id, 0), own.get(head, 0))
        subtree[rule.id] = rule.size + sum(subtree.get(child, 0) for child in rule.children)
    ranked = []
    for rule in rules:
        # Company lifts a rule, but never stands in for a match.
        if rule.id not in own or not subtree[rule.id]:
            continue
        head = rule.parent or rule.id
        score = own[rule.id] + FILE * best_in[rule.file] + FAMILY * family[head]
        penalty = (max(subtree[rule.id], FREE_BYTES) / FREE_BYTES) ** SIZE_PENALTY
        ranked.append((score / (1 + FILE + FAMILY) / penalty, rule))
    return sorted(ranked, key=lambda pair: -pair[0])
