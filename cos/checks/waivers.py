"""Someone's word that a rule does not fit one case."""

from __future__ import annotations

import json
import os
import time

from cos.model import normal_id
from cos.project import Project, git
from cos.record import Record

SIGN = "cos-allow"
# The id may stand in brackets or backticks, as it does where people copy it from.
_WAIVER = r"(?i)cos-allow\s*:\s*[`\[#]*([^\s`\]]+:[^\s`\],:]+)[`\],:]*((?:(?!cos-allow).)*)"
_COMMENT_ENDS = ("-->", "*/", "#}", "%>", "--}}", "}")
_LONGEST_REASON = 300


class Everything(Record):
    """The whole of the change that is being judged."""


class SomeFiles(Record):
    paths: frozenset[str]


class OneChange(Record):
    """One commit of several."""

    paths: frozenset[str]
    lines: frozenset[int]  # The keys of those that it added.
    changed_again: frozenset[str]  # By a later one.


class Waiver(Record):
    rule: str
    reason: str
    extent: Everything | SomeFiles | OneChange = Everything()


class Declared(Record):
    """One that `cos waive` has recorded."""

    rule: str
    reason: str
    root: str  # Of the checkout.
    head: str  # It holds until the next commit.
    session: str  # Empty for a person's.
    at: float


def in_text(text: str) -> list[Waiver]:
    """One without a reason is none."""
    if SIGN not in text.lower():
        return []
    import re

    found = []
    for rule, reason in re.findall(_WAIVER, text):
        for end in _COMMENT_ENDS:
            reason = reason.strip().removesuffix(end).removesuffix("*/")
        reason = reason.strip(" \t-–—\"'")
        if any(map(str.isalnum, reason)):
            found.append(Waiver(normal_id(rule), reason[:_LONGEST_REASON]))
    return found


def _record(project: Project) -> str:
    return os.path.join(project.state, "waivers.jsonl")


def head_of(project: Project) -> str:
    if not project.git_top:
        return time.strftime("%F")  # With no commits to go by, a waiver holds for the day.
    return git(project.root, "rev-parse", "--verify", "-q", "HEAD", check=False).strip()


def declare(project: Project, rule: str, reason: str, session: str) -> None:
    reason = " ".join(reason.split())[:_LONGEST_REASON]
    waiver = Declared(rule, reason, project.root, head_of(project), session, time.time())
    project.prepare(project.state)
    # Several agents may append at once, and one short write is never torn.
    with open(_record(project), "a", encoding="utf-8") as file:
        file.write(json.dumps(waiver.fields()) + "\n")


def declared(project: Project) -> list[Declared]:
    """All that were ever declared in this checkout."""
    if not os.path.exists(_record(project)):
        return []
    from cos.hosts import log

    rows = [log.row_of(line) for _, line in log.forward(_record(project))]
    return [Declared(**row) for row in rows if row.get("root") == project.root]


def of_this_commit(project: Project, waivers: list[Declared]) -> list[Declared]:
    """Those of them that still hold."""
    head = head_of(project) if waivers else ""
    return [one for one in waivers if one.head == head]


def until_the_next_commit(project: Project, waivers: list[Declared]) -> list[Waiver]:
    return [Waiver(one.rule, one.reason) for one in of_this_commit(project, waivers)]
