"""What a round's agent and its evaluator are told."""

from __future__ import annotations

import re
import shlex

from cos.commands.anchor import order_from
from cos.continuity import state
from cos.loop.tasks import Item
from cos.preflight import plan, render
from cos.project import Project
from cos.store import loads
from cos.store.agents import Who
from cos.store.index import Index
from cos.store.ledger import Ledger


def _target(item: Item) -> str:
    return f"Task {item.id} passes its judge: {item.title[:300]}"


def rules_for_a_host(item: Item, cos: str) -> str:
    """A host's agent loads them itself, through the gate, so that their arrival is proven."""
    words = [*item.roots, f"--intent={item.title[:1000]}", f"--target={_target(item)}"]
    return f"Load your rules first. Add roots or --path where you know better:\n{cos} anchor {shlex.join(words)}"


def rules_inline(project: Project, item: Item, token: str) -> str:
    index = Index(project)
    if not index.has_rules():
        return "This project has no rules."
    order = order_from(
        index,
        project.root,
        list(item.roots),
        intent=item.title,
        target=_target(item),
        unattended=True,
    )
    load = plan.ordered(index, loads.new_key(), Who("loop", token, token), order, order.task, {})
    with Ledger(project) as ledger:
        loads.record(ledger, load, "none")
    return render.whole(order.task, load.closure)


def _prose(progress: str) -> str:
    return re.sub(r"(?s)\A# [^\n]*|<!--.*?-->", "", progress).strip()


def for_builder(
    home: Project, item: Item, judge: str, rules: str, progress: str, findings: list[str]
) -> str:
    current = state.content(home, state.CURRENT)
    sections = {
        f"Task {item.id}": item.text,
        "How this round works": (
            f"You work unattended, on this one task. When you end, this command judges it: {judge}\n"
            "Only that makes it done. Do not edit the task list, the judge's files or the rules, "
            "and do not commit or push. "
            "If you cannot finish, leave the fault visible and say why."
        ),
        "Rules": rules,
        "Current state": current and state.announced(state.CURRENT, current),
        "Recent progress": _prose(progress),
        "Before you start": "\n\n".join(findings),
    }
    return "\n\n".join(f"# {title}\n\n{text}" for title, text in sections.items() if text) + "\n"


def for_evaluator(item: Item, paths: list[str], base: str) -> str:
    return (
        "Another agent says that it has done this task, and the judge agrees. Check it, and change nothing.\n"
        "To reject the work, exit with a status other than 0, "
        "or print a line that starts with the word VETO and says why.\n\n"
        f"# Task {item.id}\n\n{item.text}\n\n# Files changed since {base}\n\n"
        + "\n".join(paths[:500])
        + "\n"
    )
