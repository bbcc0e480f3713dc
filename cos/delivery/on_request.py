"""The rules that come with no `always` rule, no path and no command, so an agent must choose."""

from __future__ import annotations

from cos.model import Task
from cos.store.index import Index


def files(index: Index) -> list[str]:
    """Those that hold such a rule."""

    def compute() -> list[str]:
        from cos.delivery.closure import closure_ids
        from cos.store import graph

        automatic = closure_ids(index, Task(roots=tuple(graph.triggered(index))))
        return graph.files_with_other_rules(index, automatic)

    found: list[str] = index.derived("files with on-request rules", compute)
    return found


def exists(index: Index) -> bool:
    """In a rule folder. Kept by itself, since every prompt asks and the list may be long."""

    def compute() -> bool:
        from cos.store import lookup

        return not lookup.agent_files(index).issuperset(files(index))

    found: bool = index.derived("has on-request rules", compute)
    return found
