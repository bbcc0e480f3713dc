"""Who last changed a path, for which task and under which rules."""

from __future__ import annotations

import os
from typing import Any

from cos.board import night
from cos.project import Project
from cos.store import activity, agents, names
from cos.store.ledger import Ledger

Row = dict[str, Any]

_CLOCK_SLACK = 2  # Seconds. Some file systems keep times no more exactly.


def find(project: Project, ledger: Ledger | None, path: str) -> Row | None:
    found = _by_the_loop(project, ledger, path)
    if ledger and (edit := _by_a_session(project, ledger, path)):
        found.append(edit)
    return max(found, key=lambda row: row["at"], default=None)


def _by_a_session(project: Project, ledger: Ledger, path: str) -> Row | None:
    for edit in activity.recent_edits(ledger, path):
        agent = agents.find(ledger, edit.who)
        if agent and agent.round:
            continue  # It was made in the loop's copy, and counts only if its task was done.
        file = os.path.join(agent.root if agent else project.root, path)
        if os.path.exists(file) and os.stat(file).st_ctime < edit.at - _CLOCK_SLACK:
            continue  # The gate let the edit through, but the user or the tool refused it.
        task = activity.task_at(ledger, edit.who, edit.at)
        return {
            "path": path,
            "at": edit.at,
            "consumer": edit.who.consumer,
            "session": edit.who.session,
            "name": names.of(ledger, edit.who.session),
            "kind": edit.kind,
            "intent": task.intent,
            "target": task.target,
            "rules": activity.rules_loaded_until(ledger, edit.who, edit.at),
        }
    return None


def _by_the_loop(project: Project, ledger: Ledger | None, path: str) -> list[Row]:
    """The latest of its commits that has the path, if there is one."""
    if not project.git_top:
        return []
    name = os.path.relpath(project.path(path), project.git_top)
    verdicts = [one for entries in night.journals(project) for one in entries.verdicts.values()]
    verdicts = [verdict for verdict in verdicts if name in verdict.files]
    if not verdicts:
        return []
    from cos.loop import briefs, commits

    verdict = max(verdicts, key=lambda one: one.at)
    target = briefs.target_of(verdict.task, verdict.title)
    row = {
        "path": path,
        "at": verdict.at,
        "consumer": "loop",
        "session": None,
        "name": None,
        "kind": "commit",
        "commit": verdict.commit,
        "verdict": commits.summary(verdict.outcome),
        "intent": verdict.title,
        "target": target,
        "rules": activity.rules_for_a_target(ledger, target, verdict.at) if ledger else [],
    }
    return [row]
