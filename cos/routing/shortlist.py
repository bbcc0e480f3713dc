"""Roots for a user's message, which is often no task at all."""

from __future__ import annotations

from cos.model import Root, Task
from cos.routing import choice, terms
from cos.routing.learning import learned
from cos.routing.ranking import Keywords
from cos.store import search
from cos.store.index import Index
from cos.store.ledger import Ledger

# Words that steer any piece of work. Guides are full of them, but they name no subject.
_ROUTINE = """
    above add ahead answer approach approve bad begin below better branch build bump change check
    code commit conflict continue current day delete diff directory earlier edit end error explain
    fail file find fine finish first fix folder forget git good great help issue item last later
    leave left line list long look main master mean meant merge message minute mistake morning move
    new next nice old open option output pass plan pr previous print problem proceed project pull
    push question ran read readme ready rebase remain remove rename repo repository request resolve
    rest revert review run second ship show sorry spell squash stage start stash status step stop
    summarize summary task tell test think time today tree try typo undo update version wait work
    write wrong
"""
_MOST_WORDS = 24
_MOST_COMPARED = 5  # Rules.


def shortlist(index: Index, task: Task, ledger: Ledger | None) -> list[Root]:
    """Empty unless the message names a rule or a governed path, or matches a rule strongly."""
    search.prepare(index)
    budget = index.settings.route_budget
    message = terms.with_aliases(task.intent, index.settings.route_aliases)
    subject = _subject(message)
    if len(subject) > 1:
        keywords = choice.search_for(index, subject, choice.QUICK)
        # If anything was learned, agents have chosen roots for an intent like this one.
        if _matches_strongly(index, keywords) or (ledger and learned(ledger, subject)):
            return choice.route(index, task, budget, ledger, effort=choice.QUICK, keywords=keywords)
    return choice.named_roots(index, task, budget)


def _subject(message: str) -> list[str]:
    routine = set(_ROUTINE.split())
    return [word for word in terms.words(message) if routine.isdisjoint(_plain_forms(word))]


def _plain_forms(word: str) -> set[str]:
    """What a word may be a form of: `merge` for `merged`, and `run` for `running`."""
    forms = {word}
    for ending in ("s", "es", "ed", "ing"):
        if word.endswith(ending):
            stem = word.removesuffix(ending)
            forms.update((stem, f"{stem}e"))
            if stem[-1:] == stem[-2:-1]:
                forms.add(stem[:-1])
    return forms


def _matches_strongly(index: Index, keywords: Keywords) -> bool:
    """One of the best rules holds three of the words, or two of which one is in its titles."""
    known = keywords.known[:_MOST_WORDS]
    shared = search.matching(index, known, list(keywords.scores)[:_MOST_COMPARED])
    if any(len(held) >= 3 for held in shared.values()):
        return True
    holding_two = [rule for rule, held in shared.items() if len(held) == 2]
    return bool(search.matching(index, known, holding_two, titles_only=True))
