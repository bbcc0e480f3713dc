"""From an intent to independent roots whose closure fits a budget."""

from __future__ import annotations

import re

from cos.delivery.closure import governing, reach
from cos.model import Task, normal_id, some, withheld_when_unattended
from cos.record import Record
from cos.routing import ranking, terms
from cos.routing.learning import learned
from cos.routing.ranking import Catalogue, Scores
from cos.store import search
from cos.store.index import Index
from cos.store.ledger import Ledger

KEYWORDS = 0.4  # Their weight beside meaning.
LEARNED = 2.0
_FLOOR = 0.35  # Of the best score. Below it a rule would only pad the closure.


class Root(Record):
    id: str
    score: float
    why: str
    bytes: int  # What it adds to the roots above it.


class Effort(Record):
    rules: int  # About how many are scored.
    files: int
    tries: int


THOROUGH, QUICK = Effort(60_000, 40, 200), Effort(4_000, 6, 8)


def route(
    index: Index,
    task: Task,
    budget: int,
    ledger: Ledger | None,
    meaning: Scores | None = None,
    effort: Effort = THOROUGH,
) -> list[Root]:
    """`meaning` holds the rules that are near the intent by their embeddings, where those are at hand."""
    search.prepare(index)
    intent = terms.with_aliases(task.intent, index.settings.route_aliases)
    words, catalogue = terms.words(intent), Catalogue(index)
    keywords, known = ranking.by_keywords(index, words, 10 * effort.files, effort.rules)
    if not meaning and _is_stray(index, words, known, keywords):
        keywords = {}
    own = ranking.scaled(_sum(meaning or {}, keywords, KEYWORDS))
    past = learned(ledger, terms.words(task.intent)) if ledger else {}
    renamed = index.replacements() if past else {}
    past = {renamed.get(root, root): likeness for root, likeness in past.items()}
    ranked = ranking.in_company(catalogue, _sum(own, past, LEARNED), effort.files)
    floor = _FLOOR * ranked[0][0] if ranked else 0
    reasons = _named(index, intent, task.paths)
    wanted = [(1.0, rule) for rule in reasons] + [
        (min(score, 0.999), rule.id) for score, rule in ranked if score >= floor
    ]
    roots = _fitting(catalogue, task, wanted[: effort.tries + len(reasons)], budget)
    matched = (
        search.matching(index, known[:12], [root.id for root in roots])
        if effort is THOROUGH
        else {}
    )

    def why(rule: str) -> str:
        signs = ["chosen for a similar intent"] * (rule in past)
        signs += [f"matches {some(matched[rule], 4)}"] if rule in matched else []
        signs += ["close in meaning"] * ((meaning or {}).get(rule, 0) > 0.5)
        return reasons.get(rule) or "; ".join(signs) or "related to the intent"

    return [root.but(why=why(root.id)) for root in roots]


def _is_stray(index: Index, words: list[str], known: list[str], keywords: Scores) -> bool:
    """Most of the intent is foreign to the corpus, and no rule shares two words or a title with the rest."""
    if 2 * len(known) >= len(words) or (
        4 * len(known) >= len(words) and search.scores(index, known, 1, True)
    ):
        return False
    return all(
        len(shared) < 2
        for shared in search.matching(index, known[:12], list(keywords)[:5]).values()
    )


def _sum(first: Scores, second: Scores, weight: float) -> Scores:
    return {rule: first.get(rule, 0) + weight * second.get(rule, 0) for rule in {**first, **second}}


def _named(index: Index, intent: str, paths: tuple[str, ...]) -> dict[str, str]:
    """The rules that the intent names, and those that govern a path that it or the caller names."""
    found = {}
    spelled = [
        word.strip("`'\"[]#(),.;!?") for word in intent.encode(errors="replace").decode().split()
    ][:500]
    for rule in index.rules(normal_id(word) for word in spelled if ":" in word):
        found[index.replacements().get(rule.id, rule.id)] = "named in the intent"
    named = [
        re.sub(r"^@|^\./|:\d*$", "", word)
        for word in spelled
        if re.search(r"\w/|\w\.\w", word) and "//" not in word
    ]
    named = [
        index.project.relative(path) or path if path.startswith("/") else path
        for path in named[:20]
    ]
    for path in (*paths, *named):
        for governor in governing(index, [path]):
            found.setdefault(governor, f"governs {path}")
    return found


def _fitting(
    catalogue: Catalogue, task: Task, wanted: list[tuple[float, str]], budget: int
) -> list[Root]:
    """Take each candidate that still fits. One that holds earlier roots in its closure takes their place."""
    index, find = catalogue.index, catalogue.__getitem__

    def size(rules: set[str]) -> int:
        return sum(rule.size for rule_id in rules if (rule := catalogue[rule_id]))

    always = reach(find, index.always())
    bound = reach(find, governing(index, task.paths), always)  # These load whatever is chosen.
    paid = always | bound
    chosen: Scores = {}
    room, covered = budget - size(paid), set(always)
    for score, rule_id in wanted:
        rule = catalogue[rule_id]
        if (
            rule is None
            or rule_id in covered
            or rule.file_class in ("drift", "projection")
            or rule.replaced_by
        ):
            continue
        added = reach(find, [rule_id], paid, room)
        if (added or rule_id in paid) and not (
            task.unattended and withheld_when_unattended(rule.tags)
        ):
            whole = reach(find, [rule_id])
            if any(chosen.get(root) == 1 for root in whole):
                continue  # What was named stays a root.
            inside = [chosen.pop(root) for root in list(chosen) if root in whole]
            chosen[rule_id] = max([score, *inside])
            paid, covered, room = paid | added, covered | whole, room - size(added)
    roots, counted = [], set(always)
    for rule_id in sorted(chosen, key=lambda root: -chosen[root]):
        added = reach(find, [rule_id], counted)
        counted |= added
        roots.append(Root(rule_id, round(chosen[rule_id], 3), "", size(added)))
    return roots
