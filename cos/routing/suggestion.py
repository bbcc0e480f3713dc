"""Routing with all that a project has: keywords, past choices and meaning."""

from __future__ import annotations

from cos.model import Task
from cos.routing import choice
from cos.store.index import Index
from cos.store.ledger import Ledger, LedgerError
from cos.terminal import say


def suggest(index: Index, task: Task, budget: int) -> list[choice.Root]:
    from cos.store import vectors

    try:
        ledger = Ledger.existing(index.project)
    except LedgerError as error:
        say(f"cos: routing without the ledger: {error.message}")
        ledger = None
    meaning = vectors.meaning(index, task.intent) if task.intent.strip() else None
    return choice.route(index, task, budget, ledger, meaning)
