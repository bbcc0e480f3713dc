"""Taking over a run that cos 0.1.0 left unfinished or unmerged."""

from __future__ import annotations

import json
import os

from cos.files import read_text
from cos.loop.branch import Branch
from cos.loop.journal import Blocked, Done, Verdict, loops_folder
from cos.loop.tasks import Item, TaskList
from cos.model import CosError
from cos.store.manifest import digest


def take_over(branch: Branch, tasks: TaskList) -> None:
    """Join its branches to the loop's, and keep its verdicts. The caller holds the branch lock."""
    name = digest(branch.list_path)[:6]
    path = os.path.join(loops_folder(branch.home), name, "journal.json")
    if not os.path.exists(path):
        return
    former = json.loads(read_text(path, limit=None))
    for attempt in former["attempts"].values():
        _refuse_unjudged_marks(tasks, attempt)
    for ref in branch.git.branches(f"cos/loop/{name}-*"):
        branch.move_to(branch.joined(branch.tip(), branch.git.resolve(ref)))
    with branch.journal.change() as entries:
        for item in tasks.items:
            if verdict := former["verdicts"].get(_former_key(item)):
                outcome: Done | Blocked = Done(proven=False)
                if verdict["blocked"]:
                    outcome = Blocked(why=verdict["blocked"])
                entries.verdicts[item.key] = Verdict(
                    outcome=outcome, commit=verdict["commit"], at=verdict["at"], is_marked=True
                )
    os.rename(path, f"{path}.taken-over")


def _former_key(item: Item) -> str:
    return digest(f"{item.id}\n{item.text}")


def _refuse_unjudged_marks(tasks: TaskList, attempt: dict[str, str]) -> None:
    """That version's agent worked on the person's own list, and may have ticked it."""
    was_open = {item.key for item in TaskList(tasks.name, attempt["tasks"]).items if not item.done}
    for item in tasks.items:
        was_judged = attempt["phase"] == "committing" and attempt["key"] == _former_key(item)
        if item.done and item.key in was_open and not was_judged:
            raise CosError(
                f"{tasks.name}:{item.line}: no judge has passed this task; "
                "a killed run's agent may have marked it",
                "take the mark away; or take the task off the list, if you know that it is done",
            )
