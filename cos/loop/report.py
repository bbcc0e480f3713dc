"""What a run tells the person at its end."""

from __future__ import annotations

import os
import time
from typing import Any

from cos.authoring import candidates
from cos.claims import slots
from cos.continuity import questions
from cos.loop import exposure, handover
from cos.loop.journal import Blocked, Done
from cos.loop.run import Loop
from cos.model import count, some
from cos.store.ledger import Ledger
from cos.terminal import CONTROLS

Row = dict[str, Any]
_LINES_OF_LAST_WORDS = 8


def report(loop: Loop) -> dict[str, Any]:
    done, blocked, unfinished = _tasks(loop)
    branch = loop.branch
    stopped = loop.tally.stopped
    if not stopped:
        stopped = "no task is ready" if blocked or unfinished else "every task has passed"
    holder = branch.name
    if branch.is_merged():
        holder = branch.persons_branch.removeprefix("refs/heads/")
    has_unmarked_tasks = any(not verdict.is_marked for verdict in loop.branch.verdicts().values())
    open_slots = []
    ledger = Ledger.existing(loop.home)
    if ledger:
        open_slots = [slots.as_json(loop.home, ledger, slot) for slot in slots.open_slots(ledger)]
    return {
        "passed": not (blocked or unfinished),
        "stopped": stopped,
        "done": done,
        "blocked": blocked,
        "open": unfinished,
        "branch": holder,
        "to_merge": [] if branch.is_merged() else [branch.name],
        "merge": handover.merge_command(branch, has_unmarked_tasks) or None,
        "set_aside": loop.tally.set_aside,
        "excluded": loop.tally.excluded,
        "no_longer_ignored": loop.tally.exposed,
        "slots": open_slots,
        "questions": [one.fields() for one in questions.lately_asked(loop.home)],
        "candidates": candidates.names(loop.home),
        "rounds": loop.tally.rounds,
        "seconds": round(time.time() - loop.tally.started),
        "tokens": loop.tally.tokens or None,
    }


def _tasks(loop: Loop) -> tuple[list[Row], list[Row], list[Row]]:
    """The tasks that are done, those that are blocked, and those that are still open."""
    verdicts = loop.branch.verdicts()
    journal = loop.branch.journal
    last_words = journal.read().last_words
    done, blocked, unfinished = [], [], []
    for item in loop.tasks.items:
        row: Row = {"id": item.id, "title": item.title}
        verdict = item.among(verdicts)
        if verdict and isinstance(verdict.outcome, Done):
            done.append(row | {"commit": verdict.commit} | verdict.outcome.model_dump())
            continue
        if item.done:
            done.append(row | Done(proven=False).model_dump() | {"commit": None, "proven": None})
            continue
        output = journal.output_file(item.key)
        row["last_words"] = last_words.get(item.key)
        row["output"] = output if os.path.exists(output) else None
        if verdict:
            blocked.append(row | verdict.outcome.model_dump())
        elif item.blocked:
            blocked.append(row | Blocked(why=item.blocked).model_dump())
        else:
            unfinished.append(row | {"after": item.after})
    return done, blocked, unfinished


def as_text(found: dict[str, Any]) -> str:
    new = [row for row in found["done"] if row["commit"]]
    proven = [row for row in new if row["proven"]]
    doubtful = [row for row in new if row["rests_on"]]
    harmless = [row for row in new if not (row["proven"] or row["rests_on"])]
    sections = {
        "Proven: the judge failed before the work, and passes now": _done(proven),
        "Not proven: the judge passed before too, so look at these": _done(harmless),
        "Not proven: the work may have weakened a test, so look at these": _done(doubtful),
        "Blocked": _unfinished(found["blocked"]),
        "Still open": _unfinished(found["open"]),
        "Unfinished changes are kept here": found["set_aside"],
        "Open questions": [f"{one['text']} ({one['file']})" for one in found["questions"]],
        "Open slots": [f"{one['id']} {one['path']}: {one['note']}" for one in found["slots"]],
        "Rule candidates, for `cos review`": found["candidates"],
    }
    lines = f"The loop stopped: {found['stopped']}".split("\n")
    lines.append(f"Done: {len(found['done'])}")
    for title, rows in sections.items():
        if rows:
            lines.append(title)
            lines += [f"  {row}" for row in rows]
    if found["excluded"]:
        lines.append(exposure.about_excluded(found["excluded"]))
    if found["no_longer_ignored"]:
        lines.append(f"{exposure.about_exposed(found['no_longer_ignored'])}. Move it away first.")
    if found["merge"]:
        lines.append(f"The work is on the branch {found['branch']}. Bring it into your files with:")
        lines.append(f"  {found['merge']}")
    minutes, seconds = divmod(found["seconds"], 60)
    tokens = f"{found['tokens']:,} tokens" if found["tokens"] else "tokens not known"
    lines.append(f"{count(found['rounds'], 'round')}, {minutes} min {seconds} s, {tokens}")
    return "\n".join(line.translate(CONTROLS) for line in lines)


def _done(rows: list[Row]) -> list[str]:
    lines = []
    for row in rows:
        lines.append(f"{row['commit'][:7]} {row['id']}: {row['title']}")
        if row["rests_on"]:
            lines.append(f"  The judge passes only with its changes to {some(row['rests_on'])}")
        if row["changed_tests"]:
            lines.append(f"  It also changed these tests: {some(row['changed_tests'])}")
        if row["warnings"]:
            lines.append(f"  Warning: {some(row['warnings'])}")
        for one in row["waived"]:
            lines.append(f"  [#{one['rule']}] was waived: {one['reason']}")
    return lines


def _unfinished(rows: list[Row]) -> list[str]:
    lines = []
    for row in rows:
        line = f"{row['id']}: {row['title']}"
        if row.get("why"):
            line += f": {row['why']}"
        if row.get("after"):
            line += f" (after {some(row['after'])})"
        lines.append(line)
        for place in row.get("set_aside", ()):
            if os.path.isabs(place):
                lines.append(f"  Its versions of the files are in {place}")
        if row["last_words"]:
            lines.append("  The agent's last words:")
            lines += [f"  | {said}" for said in _ends(row["last_words"].split("\n"))]
        if row["output"]:
            lines.append(f"  What the commands printed: {row['output']}")
    return lines


def _ends(lines: list[str]) -> list[str]:
    """The first line holds the agent's reason if it said that it is blocked."""
    if len(lines) <= _LINES_OF_LAST_WORDS:
        return lines
    return [lines[0], "...", *lines[2 - _LINES_OF_LAST_WORDS :]]
