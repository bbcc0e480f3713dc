"""Routing with all that a project has: keywords, past choices and meaning."""

from __future__ import annotations

from cos.model import Root, Task
from cos.routing import choice
from cos.store.index import Index
from cos.store.ledger import Ledger, LedgerError
from cos.terminal import say

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


def _say(warning: str) -> None:
    say(f"cos: {warning}")


def suggest(
    index: Index, task: Task, topics: str, budget: int, warn: Callable[[str], None] = _say
) -> list[Root]:
    """`warn` is told of each means of routing that the project has but cannot use now."""
    from cos.store import vectors

    meaning = None
    text = task.intent.strip() or topics.strip()
    if text:
        try:
            meaning = vectors.meaning(index, text)
        except vectors.OutOfDate:
            warn(
                "routing by keywords alone, since the embeddings are out of date;"
                " `cos index` renews them"
            )
    try:
        ledger = Ledger.existing(index.project)
    except LedgerError as error:
        warn(f"routing without the ledger: {error.message}")
        ledger = None
    try:
        return choice.route(index, task, budget, ledger, meaning, topics=topics)
    finally:
        if ledger:
            ledger.db.close()
