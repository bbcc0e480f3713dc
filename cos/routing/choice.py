"""From an intent to independent roots whose closure fits a budget."""

from __future__ import annotations

import re

from cos.delivery.closure import governing, reach
from cos.model import Root, Rule, Task, normal_id, some, withheld_when_unattended
from cos.record import Record
from cos.routing import ranking, terms
from cos.routing.learning import learned
from cos.routing.ranking import Catalogue, Scores
from cos.store import search
from cos.store.index import Index
from cos.store.ledger import Ledger

KEYWORDS = 0.4  # Their weight beside meaning.
LEARNED = 2.0  # The weight of past choices beside the other two.
_FLOOR = 0.35  # Of the best score. Below it a rule would only pad the closure.
_NAMED = 1.0  # The score of what the intent names, which no ranked rule reaches.
_BEST_RANKED = 0.999
_MOST_EXPLAINED = 12  # Words for which it is looked up which rules hold them.


class Effort(Record):
    rules: int  # About how many are scored.
    files: int
    tries: int  # How many candidates are tried against the budget.


THOROUGH = Effort(rules=60_000, files=40, tries=200)
QUICK = Effort(rules=4_000, files=6, tries=8)


def route(
    index: Index,
    task: Task,
    budget: int,
    ledger: Ledger | None,
    meaning: Scores | None = None,
    effort: Effort = THOROUGH,
) -> list[Root]:
    """`meaning` holds the rules that are near the intent by their embeddings, if there are any."""
    search.prepare(index)
    meaning = meaning or {}
    catalogue = Catalogue(index)
    intent = terms.with_aliases(task.intent, index.settings.route_aliases)
    words = terms.words(intent)

    keywords, known = ranking.by_keywords(index, words, 10 * effort.files, effort.rules)
    if not meaning and _is_off_topic(index, words, known, keywords):
        keywords = {}
    own = ranking.scaled(_sum(meaning, keywords, KEYWORDS))
    past = _past_choices(index, ledger, task.intent)
    ranked = ranking.in_company(catalogue, _sum(own, past, LEARNED), effort.files)

    reasons = _named(index, intent, task.paths)
    candidates = [(_NAMED, rule_id) for rule_id in reasons]
    for score, rule in ranked[: effort.tries]:
        if score >= _FLOOR * ranked[0][0]:
            candidates.append((min(score, _BEST_RANKED), rule.id))
    roots = _fitting(catalogue, task, candidates, budget)

    matched = {}
    if effort is THOROUGH:
        matched = search.matching(index, known[:_MOST_EXPLAINED], [root.id for root in roots])

    def why(rule_id: str) -> str:
        if rule_id in reasons:
            return reasons[rule_id]
        signs = []
        if rule_id in past:
            signs.append("chosen for a similar intent")
        if rule_id in matched:
            signs.append(f"matches {some(matched[rule_id], 4)}")
        if meaning.get(rule_id, 0) > 0.5:
            signs.append("close in meaning")
        return "; ".join(signs) or "related to the intent"

    return [root.but(why=why(root.id)) for root in roots]


def _is_off_topic(index: Index, words: list[str], known: list[str], keywords: Scores) -> bool:
    """Most words are foreign to the corpus, and no rule shares two of the rest, or a title."""
    if len(known) >= len(words) / 2:
        return False
    if len(known) >= len(words) / 4 and search.scores(index, known, 1, titles_only=True):
        return False
    matched = search.matching(index, known[:_MOST_EXPLAINED], list(keywords)[:5])
    return all(len(shared) < 2 for shared in matched.values())


def _sum(first: Scores, second: Scores, weight: float) -> Scores:
    return {rule: first.get(rule, 0) + weight * second.get(rule, 0) for rule in first | second}


def _past_choices(index: Index, ledger: Ledger | None, intent: str) -> Scores:
    """By the ids that those roots have today."""
    if ledger is None:
        return {}
    past = learned(ledger, terms.words(intent))
    if not past:
        return {}
    renamed = index.replacements()
    return {renamed.get(root, root): likeness for root, likeness in past.items()}


def _named(index: Index, intent: str, paths: tuple[str, ...]) -> dict[str, str]:
    """The rules that the intent names, or that govern a named path, each with that reason."""
    text = intent.encode(errors="replace").decode()  # A host may cut a character in half.
    words = [word.strip("`'\"[]#(),.;!?") for word in text.split()[:500]]
    found = {}
    for rule in index.rules(normal_id(word) for word in words if ":" in word):
        found[index.replacements().get(rule.id, rule.id)] = "named in the intent"
    for path in (*paths, *_paths_among(index, words)):
        for governor in governing(index, [path]):
            found.setdefault(governor, f"governs {path}")
    return found


def _paths_among(index: Index, words: list[str]) -> list[str]:
    paths = [word for word in words if re.search(r"\w/|\w\.\w", word) and "//" not in word]
    found = []
    for path in paths[:20]:
        path = re.sub(r"^@|^\./|:\d*$", "", path)  # As in `@src/a.py` and `./src/a.py:12`.
        if path.startswith("/") and "\0" not in path:
            path = index.project.relative(path) or path
        found.append(path)
    return found


def _fitting(
    catalogue: Catalogue, task: Task, candidates: list[tuple[float, str]], budget: int
) -> list[Root]:
    """Take each candidate that still fits. One that leads to earlier roots takes their place."""
    find = catalogue.__getitem__
    always = reach(find, catalogue.index.always())
    # These load whatever is chosen, though a governing rule may still be shown as a root.
    paid = always | reach(find, governing(catalogue.index, task.paths), always)
    covered = set(always)
    room = budget - _size(catalogue, paid)
    chosen: Scores = {}
    for score, rule_id in candidates:
        if rule_id in covered or not _can_be_root(catalogue[rule_id], task):
            continue
        added = reach(find, [rule_id], paid, room)
        if not added and rule_id not in paid:
            continue  # It does not fit.
        whole = reach(find, [rule_id])
        inside = whole.intersection(chosen)
        if any(chosen[root] == _NAMED for root in inside):
            continue  # What was named stays a root.
        for root in inside:
            score = max(score, chosen.pop(root))
        chosen[rule_id] = score
        paid |= added
        covered |= whole
        room -= _size(catalogue, added)

    roots = []
    counted = set(always)
    for rule_id in sorted(chosen, key=lambda root: -chosen[root]):
        added = reach(find, [rule_id], counted)
        counted |= added
        roots.append(Root(rule_id, round(chosen[rule_id], 3), "", _size(catalogue, added)))
    return roots


def _can_be_root(rule: Rule | None, task: Task) -> bool:
    if rule is None or rule.replaced_by or rule.file_class in ("drift", "projection"):
        return False
    return not (task.unattended and withheld_when_unattended(rule.tags))


def _size(catalogue: Catalogue, ids: set[str]) -> int:
    rules = map(catalogue.__getitem__, ids)
    return sum(rule.size for rule in rules if rule)
