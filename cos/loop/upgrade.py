"""Taking over a run that an earlier cos left unfinished or unmerged."""

from __future__ import annotations

import json
import os
from collections import Counter

from cos.files import read_text
from cos.loop.branch import Branch
from cos.loop.journal import Blocked, Done, Verdict, loops_folder
from cos.loop.tasks import Item, TaskList, in_file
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


def place_verdicts(branch: Branch) -> None:
    """Earlier journals tell tasks with the same text apart only by their order in the list."""
    if all(verdict.placed_key for verdict in branch.journal.read().verdicts.values()):
        return
    with branch.journal.change() as entries:
        for key, verdict in entries.verdicts.items():
            if not verdict.placed_key:
                verdict.placed_key = _placed_keys(branch, verdict).get(key, key)


def _placed_keys(branch: Branch, verdict: Verdict) -> dict[str, str]:
    """By their former keys. The list may have been reordered since the verdict's commit."""
    committed = branch.git.call("cat-file", "blob", f"{verdict.commit}:{branch.merger.tasks}")
    tasks = in_file(branch.list_name, committed.stdout) if verdict.is_marked else branch.read_list()
    seen: Counter[str] = Counter()
    keys = {}
    for item in tasks.items if tasks else []:
        seen[item.text] += 1
        keys[digest(f"{seen[item.text]}\n{item.text}")] = item.placed_key
    return keys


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
