"""The words that the terminal and the page have in common."""

from __future__ import annotations

import time
from typing import Any, NamedTuple

from cos.model import count, some
from cos.terminal import ago

Row = dict[str, Any]

IN_NEED = ("blocked", "waiting")
GROUPS = {"These need you": IN_NEED, "At work, or idle": ("working", "idle")}
NOBODY = "Nobody is here. Start an agent; `cos doctor` shows whether the hooks fire."
_ENDING = 140  # Characters of a message that are shown before it is opened.


class Table(NamedTuple):
    key: str  # As in the JSON.
    title: str
    columns: tuple[str, ...]
    rows: list[tuple[object, ...]]


def duration(seconds: float) -> str:
    hours, minutes = divmod(max(0, int(seconds)) // 60, 60)
    return f"{hours} h {minutes} min" if hours else f"{minutes} min"


def running_time(agent: Row) -> str:
    end = agent["seen"] if agent["ended"] else time.time()
    return duration(end - agent["started"])


def lease(claim: Row) -> str:
    return duration(claim["expires"] - time.time() + 30)


def task(agent: Row) -> str:
    """With nothing to choose there is no target, and the prompt stands for it."""
    return str(agent["target"] or agent["intent"])


def window(agent: Row) -> str:
    rules = f"{agent['window_share']:.1%}"
    if agent["context_share"] is None:
        return f"rules take {rules} of the window"
    return f"window {agent['context_share']:.0%} full, {rules} with rules"


def facts(agent: Row) -> list[str]:
    found = [agent["host"], running_time(agent), window(agent)]
    if agent["mode"] == "unattended":
        found.append("unattended")
    if agent["subagents"]:
        found.append(count(agent["subagents"], "subagent"))
    if agent["ended"]:
        found.append(f"ended {ago(agent['seen'])}")
    return found


def ending(message: str) -> str:
    """An agent ends with its result or its question."""
    text = " ".join(message.split())
    return text if len(text) <= _ENDING else f"…{text[-_ENDING:]}"


def changed(agent: Row) -> str:
    return f"{count(len(agent['changed']), 'file')} changed"


def violations(agent: Row) -> str:
    still = sum(one["outcome"] == "broken" for one in agent["violations"])
    return f"{count(len(agent['violations']), 'violation')}, {still or 'none'} left"


def each_violation(agent: Row) -> list[str]:
    lines = []
    for one in agent["violations"]:
        place = f" in {one['file']}" if one["file"] else ""
        lines.append(f"{one['rule']}{place}: {one['outcome']}")
    return lines


def slot(one: Row, names: dict[str, str]) -> str:
    sender, receiver = _ends_of(one, names)
    return f"Slot {one['id']} on {one['path']}, from {sender} to {receiver}"


def _ends_of(slot: Row, names: dict[str, str]) -> tuple[str, str]:
    return names[slot["from"]], names[slot["to"]] if slot["to"] else "its next owner"


def tables(found: Row) -> list[Table]:
    """All that stands below the agents."""
    names = found["names"]
    shared = Table("shared", "Files that several agents have changed", ("path", "agents"), [])
    for one in found["shared"]:
        shared.rows.append((one["path"], ", ".join(map(names.get, one["sessions"]))))
    claims = Table("claims", "Claims", ("agent", "pattern", "lease", "target"), [])
    for one in found["claims"]:
        claims.rows.append((names[one["session"]], one["pattern"], lease(one), one["target"]))
    slots = Table("slots", "Slots", ("id", "path", "from", "to", "note"), [])
    for one in found["slots"]:
        slots.rows.append((one["id"], one["path"], *_ends_of(one, names), one["note"]))
    night = Table("night", "What the loop has done", ("result", "task", "commit", "why"), [])
    for one in found["night"]:
        why = " ".join(filter(None, (one["why"], ending(one["last_words"]), one["remark"])))
        night.rows.append((one["result"], f"{one['id']} {one['title']}", one["commit"][:7], why))
    candidates = Table("candidates", "Candidates that wait for `cos review`", ("name", "text"), [])
    for one in found["candidates"]:
        where = "" if one["folder"] == "." else f" (in {one['folder']}; review it there)"
        candidates.rows.append((one["name"], one["text"] + where))
    questions = Table("questions", "Questions that agents have left", ("question", "file"), [])
    for one in found["questions"]:
        questions.rows.append((one["text"], one["file"]))
    return [questions, shared, claims, slots, night, candidates]


def last_change(last: Row) -> list[str]:
    author = f"{last['consumer']} session {last['name']} ({last['kind']})"
    if last["kind"] == "commit":
        author = f"the loop, in commit {last['commit'][:7]}: {last['verdict']}"
    lines = [f"{last['path']} was last changed {ago(last['at'])} by {author}."]
    if last["remark"]:
        lines.append(last["remark"])
    if last["intent"]:
        lines.append(f"Intent: {last['intent']}")
    if last["target"] or not last["intent"]:
        lines.append(f"Target: {last['target'] or 'none'}")
    lines.append(f"Rules: {some(last['rules'], 40) or 'none'}")
    return lines
