"""The morning report."""

from __future__ import annotations

import os
import shutil
import time
from pathlib import Path
from typing import Any

from cos.authoring import candidates
from cos.claims import slots
from cos.insight.site import slot_json
from cos.loop.run import Loop
from cos.model import count, some
from cos.project import git
from cos.store.ledger import Ledger


def report(loop: Loop) -> dict[str, Any]:
    verdicts, tally, ledger = loop.verdicts(), loop.tally, Ledger.existing(loop.home)
    done, blocked, unfinished = [], [], []
    for item in loop.tasks.items:
        row, verdict = {"id": item.id, "title": item.title}, verdicts.get(item.key)
        if item.done or (verdict and not verdict.blocked):
            done.append(row | {"commit": verdict.commit if verdict else None})
        elif why := item.blocked or (verdict and verdict.blocked):
            blocked.append(row | {"why": why})
        else:
            unfinished.append(row | {"after": item.after})
    stopped = tally.stopped or (
        "no task is ready" if blocked or unfinished else "every task has passed"
    )
    _bring_candidates_home(loop)
    return {
        "passed": not (blocked or unfinished),
        "stopped": stopped,
        "done": done,
        "blocked": blocked,
        "open": unfinished,
        "branch": loop.space.branch.removeprefix("refs/heads/"),
        "worktree": None if loop.space.root == loop.home.root else loop.space.root,
        "to_merge": _to_merge(loop, [verdict.commit for verdict in verdicts.values()]),
        "in_the_way": [
            name for name in (loop.plan.tasks, loop.plan.progress) if _is_in_the_way(loop, name)
        ],
        "set_aside": tally.asides,
        "replaced": [
            str(one)
            for one in Path(loop.journal.replaced).glob("*")
            if one.lstat().st_ctime > tally.started
        ],
        "slots": [slot_json(ledger, slot) for slot in slots.open_slots(ledger)] if ledger else [],
        "candidates": candidates.names(loop.home),
        "rounds": tally.rounds,
        "seconds": round(time.time() - tally.started),
        "tokens": tally.tokens or None,
    }


def _to_merge(loop: Loop, commits: list[str]) -> list[str]:
    """The loops' branches that hold one of these commits, and that the user's branch lacks."""
    containing = [f"--contains={commit}" for commit in commits]
    listing = [
        "branch",
        "--format=%(refname:short)",
        "--no-merged=HEAD",
        *containing,
        "--list",
        "cos/loop/*",
    ]
    return git(loop.home.root, *listing, check=False).split() if commits else []


def _is_in_the_way(loop: Loop, name: str) -> bool:
    """git refuses to merge over a file that it does not keep."""
    elsewhere = loop.space.root != loop.home.root and not os.path.isabs(name)
    return elsewhere and bool(
        git(loop.home.root, "ls-files", "-o", "--exclude-standard", "--", name)
    )


def _bring_candidates_home(loop: Loop) -> None:
    """`cos review` looks for them in the user's own tree."""
    for path, flags in loop.space.dirt().items() if loop.space.root != loop.home.root else ():
        if flags == "??" and os.path.dirname(path) == candidates.FOLDER:
            os.makedirs(loop.home.inside(candidates.FOLDER), exist_ok=True)
            shutil.move(os.path.join(loop.space.root, path), loop.home.inside(path))


def as_text(found: dict[str, Any]) -> str:
    new = [one for one in found["done"] if one["commit"]]
    sections = {
        f"Done: {len(found['done'])}": [
            f"{one['commit'][:7]} {one['id']}: {one['title']}" for one in new
        ],
        "Blocked": [f"{one['id']}: {one['title']}: {one['why']}" for one in found["blocked"]],
        "Still open": [
            f"{o['id']}: {o['title']}" + f" (after {some(o['after'])})" * bool(o["after"])
            for o in found["open"]
        ],
        "Unfinished changes are on these branches": found["set_aside"],
        "Changes to frozen files were undone, and kept here": found["replaced"][:20],
        "Open slots": [f"{one['id']} {one['path']}: {one['note']}" for one in found["slots"]],
        "Rule candidates, for `cos review`": found["candidates"],
    }
    lines = [f"The loop stopped: {found['stopped']}"]
    for title, rows in sections.items():
        lines += [title, *(f"  {row}" for row in rows)] if rows or title.startswith("Done") else []
    lines += [
        f"The work is on a branch of its own: git merge {branch}" for branch in found["to_merge"]
    ]
    if found["to_merge"] and found["in_the_way"]:
        lines.append(
            f"First move your uncommitted {some(found['in_the_way'])} away: the branch has its own."
        )
    tokens = f"{found['tokens']:,} tokens" if found["tokens"] else "tokens not known"
    return "\n".join(
        [
            *lines,
            f"{count(found['rounds'], 'round')}, {found['seconds'] // 60} min {found['seconds'] % 60} s, {tokens}",
        ]
    )
