"""From an intent and its topics to independent roots whose closure fits a budget."""

from __future__ import annotations

import re

from cos.delivery.closure import governing, reach
from cos.model import Root, Rule, Task, normal_id, some, withheld_when_unattended
from cos.record import Record
from cos.routing import ranking, terms
from cos.routing.learning import learned
from cos.routing.ranking import Catalogue, Keywords, Scores
from cos.store import search
from cos.store.index import Index
from cos.store.ledger import Ledger

KEYWORDS = 0.4  # Their weight beside meaning.
LEARNED = 2.0  # The weight of past choices beside the other two.
INTENT = 0.3  # The weight of those three beside the topics, which are the better guide.
_INTENTS_BEST = 0.6  # The least score of the intent's best rule, in case the topics leave it out.
_FLOOR = 0.35  # Of the best score. Below it a rule would only pad the closure.
# With topics the right rules come early. Once the roots bring this many bytes, only a strong match
# is still taken.
_ENOUGH = 12_000
_STRONG = 0.8  # Of the best score.
_NAMED = 1.0  # The score of what the intent names, which no ranked rule reaches.
_BEST_RANKED = 0.999
_MOST_EXPLAINED = 12  # Words for which it is looked up which rules hold them.


class Effort(Record):
    rules: int  # About how many are scored.
    files: int
    tries: int  # How many candidates are tried against the budget.


class _Candidate(Record):
    id: str
    score: float
    limit: float = float("inf")  # It is left out if the roots would then bring more bytes.


THOROUGH = Effort(rules=60_000, files=40, tries=200)
QUICK = Effort(rules=4_000, files=6, tries=8)


def route(
    index: Index,
    task: Task,
    budget: int,
    ledger: Ledger | None,
    meaning: Scores | None = None,
    effort: Effort = THOROUGH,
    topics: str = "",
    keywords: Keywords | None = None,
) -> list[Root]:
    """`meaning` holds the rules that are near the intent by their embeddings, if there are any.

    A caller that has searched for the intent's words already passes the result as `keywords`.
    """
    search.prepare(index)
    meaning = meaning or {}
    catalogue = Catalogue(index)
    intent = terms.with_aliases(task.intent, index.settings.route_aliases)

    keywords = keywords or search_for(index, terms.words(intent), effort)
    if not meaning and _is_off_topic(index, keywords):
        keywords = keywords.but(scores={})
    own = ranking.scaled(_sum(meaning, keywords.scores, KEYWORDS))
    past = _past_choices(index, ledger, task.intent)
    scores = _sum(own, past, LEARNED)
    topics = terms.with_aliases(topics, index.settings.route_aliases)
    if topic_words := terms.words(topics):
        scores = _with_topics(index, scores, topic_words, effort)
    ranked = ranking.in_company(catalogue, scores, effort.files)

    reasons = _named(index, f"{topics} {intent}", task.paths)
    candidates = [_Candidate(rule_id, _NAMED) for rule_id in reasons]
    candidates += _worth_trying(ranked[: effort.tries], has_topics=bool(topic_words))
    roots = _fitting(catalogue, task, candidates, budget)

    matched = {}
    if effort is THOROUGH:
        explained = list(dict.fromkeys(topic_words + keywords.known))[:_MOST_EXPLAINED]
        matched = search.matching(index, explained, [root.id for root in roots])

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


def search_for(index: Index, words: list[str], effort: Effort) -> Keywords:
    return ranking.by_keywords(index, words, 10 * effort.files, effort.rules)


def named_roots(index: Index, task: Task, budget: int) -> list[Root]:
    """Only the rules that the intent names, or that govern a path in it."""
    intent = terms.with_aliases(task.intent, index.settings.route_aliases)
    reasons = _named(index, intent, task.paths)
    if not reasons:
        return []
    candidates = [_Candidate(rule_id, _NAMED) for rule_id in reasons]
    roots = _fitting(Catalogue(index), task, candidates, budget)
    return [root.but(why=reasons[root.id]) for root in roots]


def _with_topics(index: Index, of_intent: Scores, topics: list[str], effort: Effort) -> Scores:
    """The scores once the topics count too. Topics that find nothing leave it to the intent."""
    keywords = search_for(index, topics, effort)
    scores = ranking.by_topics(index, _sum(keywords.scores, of_intent, INTENT), topics)
    if not scores:
        return of_intent
    if of_intent:
        best = max(of_intent, key=of_intent.__getitem__)
        scores[best] = max(scores.get(best, 0), _INTENTS_BEST)
    return scores


def _worth_trying(ranked: list[tuple[float, Rule]], has_topics: bool) -> list[_Candidate]:
    candidates = []
    for score, rule in ranked:
        best = ranked[0][0]
        if score < _FLOOR * best:
            break
        candidate = _Candidate(rule.id, min(score, _BEST_RANKED))
        if has_topics and score < _STRONG * best:
            candidate = candidate.but(limit=_ENOUGH)
        candidates.append(candidate)
    return candidates


def _is_off_topic(index: Index, keywords: Keywords) -> bool:
    """Most words are foreign to the corpus, and no rule shares two of the rest, or a title."""
    words = keywords.words
    known = keywords.known
    if len(known) >= len(words) / 2:
        return False
    if len(known) >= len(words) / 4 and search.scores(index, known, 1, titles_only=True):
        return False
    matched = search.matching(index, known[:_MOST_EXPLAINED], list(keywords.scores)[:5])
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
    catalogue: Catalogue, task: Task, candidates: list[_Candidate], budget: int
) -> list[Root]:
    """Take each candidate that still fits. One that leads to earlier roots takes their place."""
    find = catalogue.__getitem__
    always = reach(find, catalogue.index.always())
    # These load whatever is chosen, though a governing rule may still be shown as a root.
    paid = always | reach(find, governing(catalogue.index, task.paths), always)
    covered = set(always)
    room = budget - _size(catalogue, paid)
    spent = 0
    chosen: Scores = {}
    for candidate in candidates:
        rule_id = candidate.id
        if rule_id in covered or not _can_be_root(catalogue[rule_id], task):
            continue
        added = reach(find, [rule_id], paid, min(room, candidate.limit) - spent)
        if not added and rule_id not in paid:
            continue  # It does not fit.
        whole = reach(find, [rule_id])
        inside = whole.intersection(chosen)
        if any(chosen[root] == _NAMED for root in inside):
            continue  # What was named stays a root.
        score = candidate.score
        for root in inside:
            score = max(score, chosen.pop(root))
        chosen[rule_id] = score
        paid |= added
        covered |= whole
        spent += _size(catalogue, added)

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
