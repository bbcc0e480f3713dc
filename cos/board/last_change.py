"""Who last changed a path, for which task and under which rules."""

from __future__ import annotations

import os
from typing import Any

from cos.board import commits, night
from cos.files import last_change
from cos.hook import marks
from cos.project import Project
from cos.store import activity, agents, names, presence, writes
from cos.store.agents import Agent
from cos.store.ledger import Ledger

Row = dict[str, Any]

_CLOCK_SLACK = 2  # Seconds. Some file systems keep times no more exactly.
_WRITTEN_SINCE = "The file has been written or deleted since, by a person or by a script."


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
        root = agent.root if agent else project.root
        is_of_a_folder_around = len(edit.path) < len(path.removeprefix("./"))
        name = path if is_of_a_folder_around else edit.path
        file = os.path.join(root, name)
        if is_of_a_folder_around and not 0 <= last_change(file)[0] - edit.at + 1 <= writes.AT_ONCE:
            continue  # That call has left this path alone.
        if os.path.exists(file) and os.stat(file).st_ctime < edit.at - _CLOCK_SLACK:
            continue  # The gate let the edit through, but the user or the tool refused it.
        task = activity.task_at(ledger, edit.who, edit.at)
        return {
            "path": name,
            "at": edit.at,
            "remark": _WRITTEN_SINCE
            if agent and _was_written_since(ledger, agent, edit, file)
            else "",
            "consumer": edit.who.consumer,
            "session": edit.who.session,
            "name": names.of(ledger, edit.who.session),
            "kind": edit.kind,
            "intent": task.intent,
            "target": task.target,
            "rules": activity.rules_loaded_until(ledger, edit.who, edit.at),
        }
    return None


def _was_written_since(ledger: Ledger, agent: Agent, edit: activity.Edit, file: str) -> bool:
    left = writes.marks_of(ledger, edit.fact)
    if left and (now := marks.read(agent.root, edit.path)):
        return now.whole not in left
    # Only the times are left. While a turn runs, the edit itself may have waited for leave.
    main = agents.find(ledger, agent.who.but(agent=agent.who.session)) or agent
    if (presence.of(main).is_at_work and not main.ended) or not os.path.exists(file):
        return False
    return os.path.getmtime(file) > max(main.seen, agent.seen) + _CLOCK_SLACK


def _is_meant(file: str, path: str) -> bool:
    """A folder stands for all that is below it."""
    return file.startswith(path.removeprefix("./")) if path.endswith("/") else file == path


def _by_the_loop(project: Project, ledger: Ledger | None, path: str) -> list[Row]:
    """The latest of its commits that has the path, if there is one."""
    if not project.git_top:
        return []
    found = []
    for entries in night.journals(project):
        for key, verdict in entries.verdicts.items():
            files = [project.relative(os.path.join(project.git_top, one)) for one in verdict.files]
            if own := [file for file in files if file and _is_meant(file, path)]:
                found.append((verdict, own[0], entries.list_name, entries.rounds.get(key, "")))
    if not found:
        return []
    from cos.loop import briefs
    from cos.loop.commits import summary

    verdict, path, list_name, mark = max(found, key=lambda one: one[0].at)
    place = commits.places(project, [verdict.commit])[verdict.commit]
    target = briefs.target_of(verdict.task, verdict.title)
    row = {
        "path": path,
        "at": verdict.at,
        "consumer": "loop",
        "session": None,
        "name": None,
        "kind": "commit",
        "commit": verdict.commit,
        "verdict": summary(verdict.outcome),
        "remark": commits.remark(place, list_name),
        "intent": verdict.title,
        "target": target,
        "rules": _rules_of_a_round(ledger, mark, target, verdict.at) if ledger else [],
    }
    return [row]


def _rules_of_a_round(ledger: Ledger, mark: str, target: str, until: float) -> list[str]:
    """A host's agent may word its own target. Any other gets the loop's, and has no row."""
    in_hosts = agents.of_round(ledger, mark)
    if not in_hosts:
        return activity.rules_for_a_target(ledger, target, until)
    rules = []
    for agent in in_hosts:
        rules += activity.rules_loaded_until(ledger, agent.who, until)
    return list(dict.fromkeys(rules))
