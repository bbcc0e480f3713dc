"""From a task and what an agent holds to the pages that it still needs.

The command prints these pages and the hook expects them, so both come here.
"""

from __future__ import annotations

import json

from cos.delivery import pages, render
from cos.delivery.closure import closure
from cos.model import Delivery, Order, Task, count, tuples
from cos.store.agents import Who
from cos.store.index import Index
from cos.store.loads import Load

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from cos.model import Json, Page
    from cos.store.agents import Holdings
    from cos.store.loads import LoadKind

Notes = tuple[tuple[str, str], ...]
_AT_THE_END = (
    "When you act on a rule, cite its id in your message. "
    "When the task closes, offer any rule that you found missing: `cos propose --help`."
)


def load(index: Index, key: str, who: Who, kind: LoadKind, task: Task, held: Holdings) -> Load:
    found = closure(index, task)
    rules = tuple(rule for rule in found.rules if held.get(rule.id, ("",))[0] != rule.hash)
    return Load(key, who, kind, task, found, rules)


def ordered(index: Index, key: str, who: Who, order: Order, task: Task, held: Holdings) -> Load:
    planned = load(
        index,
        key,
        who,
        "add"
        if order.add and task.but(unattended=order.task.unattended) != order.task
        else "anchor",
        task,
        held,
    )
    named = planned.closure.roots if task.roots == order.task.roots else order.task.roots
    return planned.but(named=named, routed=order.routed, asked=order.asked)


def delivery(
    planned: Load,
    held: Holdings,
    pin: str,
    size: int,
    command: str,
    approved: bool,
    signal: str = "",
    notes: Notes = (),
) -> Delivery:
    found = planned.closure
    contents = pages.Contents(
        opening="\n".join(render.opening(planned.task)),
        rules=planned.rules,
        loaded={rule.id for rule in found.rules},
        changed=held.keys(),
        notes=notes,
        closing="" if planned.kind == "start" else "\n".join(_closing(planned, approved)),
    )
    return Delivery(pin, size, pages.paginate(contents, pin, size, command, signal), notes)


def _closing(planned: Load, approved: bool) -> list[str]:
    lines = render.closing(planned.closure)
    if kept := len(planned.closure.rules) - len(planned.rules):
        lines.append(
            f"Not sent again: {count(kept, 'rule')} that you already hold. They still apply."
        )
    lines.append(_AT_THE_END)
    if not approved:
        lines.append(
            "When you have every page, show the user the target, once, and stop. Edits wait for their reply."
        )
    return lines


def page_command(cos: str, pin: str) -> str:
    return f"{cos} anchor --pin {pin} --page"


def signal(order: Order, session: str) -> str:
    """What the hook must know of a command that may have been unable to write anything."""
    fields = {**order.task.fields(), **order.fields(), "task": None, "session": session}
    return json.dumps({name: value for name, value in fields.items() if value}, ensure_ascii=False)


def signals(output: str) -> list[tuple[str, Json]]:
    """The key and the signal in each first line of a delivery. A line that was cut has an empty signal."""
    found = []
    for line in output.split("\n") if pages.HEADER in output else ():
        if line.startswith(pages.HEADER + " ") and len(words := line.split()) > 1:
            try:
                found.append((words[1], json.loads(line[line.index("{") :])))
            except ValueError:
                found.append((words[1], {}))
    return found


def order_of(fields: Json) -> Order:
    task = Task(**tuples({name: fields[name] for name in Task.names if name in fields}))
    return Order(
        task, fields.get("add", False), fields.get("routed", False), tuple(fields.get("asked", ()))
    )


def is_outdated(index: Index, shown: Iterable[Page]) -> bool:
    """Whether a rule on these pages has changed or gone."""
    hashes = {chunk.name: chunk.hash for page in shown for chunk in page.chunks if chunk.hash}
    index.refresh()
    current = {(rule.id, rule.hash) for firm in (False, True) for rule in index.rules(hashes, firm)}
    return not current.issuperset(hashes.items())
