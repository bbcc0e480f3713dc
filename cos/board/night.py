"""What the loop has done, and what waits for an answer or a review."""

from __future__ import annotations

import os
import time
from typing import TYPE_CHECKING, Any

from cos import project as projects
from cos.board import commits
from cos.continuity.questions import lately_asked
from cos.masking import masked
from cos.model import CosError, some
from cos.project import Project
from cos.store import presence
from cos.store.ledger import Ledger

if TYPE_CHECKING:
    from cos.loop.journal import Entries, Verdict

Row = dict[str, Any]


def journals(project: Project) -> list[Entries]:
    """Most projects have none, and then the loop's libraries need not be loaded."""
    if not os.path.isdir(os.path.join(project.state, "loops")):
        return []
    from cos.loop import journal

    return journal.all_entries(project)


def tasks(project: Project) -> list[Row]:
    """Those of the last days: the blocked ones first, and the proven ones last."""
    found = []
    for entries in journals(project):
        for key, verdict in entries.verdicts.items():
            if verdict.at > time.time() - presence.LATELY:
                found.append(_task(entries, key, verdict))
    places = commits.places(project, [row["commit"] for row in found])
    for row in found:
        row["place"] = places[row["commit"]]
        is_done = row["result"] != "blocked"  # Otherwise its commit holds only the mark.
        row["remark"] = commits.remark(row["place"], row["list"]) if is_done else ""
    order = ("blocked", "not proven", "proven")
    return sorted(found, key=lambda row: (order.index(row["result"]), row["at"]))


def _task(entries: Entries, key: str, verdict: Verdict) -> Row:
    row = {
        "list": entries.list_name,
        "id": verdict.task,
        "title": masked(verdict.title),
        "commit": verdict.commit,
        "at": verdict.at,
    }
    outcome = verdict.outcome
    if outcome.kind == "blocked":
        last_words = masked(entries.last_words.get(key, ""))
        return row | {"result": "blocked", "why": outcome.why, "last_words": last_words}
    row["last_words"] = ""
    if outcome.proven:
        return row | {"result": "proven", "why": "The judge failed before, and passes now."}
    doubt = "passed before too"
    if outcome.rests_on:
        doubt = f"passes only with its changes to {some(outcome.rests_on)}"
    return row | {"result": "not proven", "why": f"The judge {doubt}, so look at it."}


def checkouts(project: Project, ledger: Ledger | None) -> list[Project]:
    """This one first, and then each other one in which an agent has lately worked."""
    seen = presence.lately_seen(ledger, time.time() - presence.LATELY) if ledger else []
    roots = {root for _, root, _ in seen} - {project.root}
    return [project, *map(projects.find, filter(os.path.isdir, sorted(roots)))]


def questions(project: Project, places: list[Project]) -> list[Row]:
    found = []
    for checkout in places:
        for question in lately_asked(checkout):
            file = os.path.relpath(checkout.path(question.file), project.root)
            found.append({"text": question.text, "file": file})
    return found


def candidates(project: Project, places: list[Project]) -> list[Row]:
    """Each once, with the checkout in which `cos review` finds it."""
    found: dict[str, Row] = {}
    for checkout in places:
        folder = os.path.relpath(checkout.root, project.root)
        for row in _candidates_in(checkout):
            found.setdefault(row["name"], row | {"folder": folder})
    return list(found.values())


def _candidates_in(project: Project) -> list[Row]:
    if not os.path.isdir(project.path("context", "candidates")):
        return []
    from cos.authoring import candidates as stored

    found = []
    for name in stored.names(project):
        try:
            candidate = stored.load(project, name)
        except CosError as error:
            found.append({"name": name, "text": error.message, "evidence": ""})
        else:
            found.append({"name": name, "text": candidate.text, "evidence": candidate.evidence})
    return found
