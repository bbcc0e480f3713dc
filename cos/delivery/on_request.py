"""Whether an agent has anything to choose."""

from __future__ import annotations

from cos.delivery.closure import closure_ids
from cos.model import Task
from cos.store import graph
from cos.store.index import Index


def exists(index: Index) -> bool:
    """Whether some rule would come with no `always` rule, no path and no command."""

    def compute() -> bool:
        automatic = closure_ids(index, Task(roots=tuple(graph.triggered(index))))
        return graph.has_text_outside(index, automatic)

    found: bool = index.derived("has on-request rules", compute)
    return found
