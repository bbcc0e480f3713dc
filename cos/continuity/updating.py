"""Changing a state file. Whatever else a person has written in it stays."""

from __future__ import annotations

import os
import re
import time
from dataclasses import dataclass

from cos.continuity import state
from cos.corpus.outline import outline
from cos.files import read_text, write_text
from cos.masking import masked
from cos.model import CosError, UsageError
from cos.project import CURRENT, Project

# Each section's heading, its hint in a new file, and a word that still tells a reworded heading.
SECTIONS = {
    "goal": ("Goal", "What is true when the work is done.", "goal"),
    "decisions": ("Decisions in force", "One list item for each.", "decision"),
    "questions": ("Open questions", "One list item for each.", "question"),
    "next": ("Next step", "The very next thing to do.", "next"),
    "stop": ("When to stop", "The condition on which an agent stops and reports.", "stop"),
    "approval": ("Needs approval", "What only a person may allow.", "approv"),
    "note": ("Note to self", "", "note to self"),
}
_PERSONS_OWN = ("goal", "stop", "approval")
_NEW_TASK = "# State of this task\n"
_MAP = (
    "# Map\n\n<!-- Where things are: one line for each, with its path in backticks. "
    "`cos check` finds dead paths. -->\n"
)


@dataclass(frozen=True)
class Change:
    values: dict[str, str]  # Sections to overwrite.
    decide: str = ""
    replaces: str = ""
    because: str = ""
    question: str = ""
    answered: str = ""


def create(project: Project) -> None:
    current = "# Current state\n"
    for title, hint, _ in SECTIONS.values():
        if hint:
            current += f"\n## {title}\n<!-- {hint} -->\n"
    for name, text in ((state.MAP, _MAP), (CURRENT, current)):
        if not os.path.lexists(project.path(name)):
            write_text(project.inside(name), text)


def update(project: Project, name: str, change: Change, unattended: bool) -> None:
    for key in _PERSONS_OWN:
        if unattended and key in change.values:
            raise CosError(
                f"an unattended agent cannot change its --{key}",
                "leave a --question for the person",
            )
    if change.replaces and not (change.decide and change.because):
        raise UsageError(
            "--replaces needs both the new decision (--decide) and the reason (--because)"
        )
    if name != CURRENT:
        project.prepare(project.inside(state.TASKS))
    text = _read(project, name, _NEW_TASK)
    for key, value in change.values.items():
        text = _with_body(text, key, _lines(_as_text(value)))
    if change.replaces:
        text, old = _without_item(text, name, "decisions", change.replaces)
        _record_replacement(project, old, change)
    if change.answered:
        text, _ = _without_item(text, name, "questions", change.answered)
    for key, item in (("decisions", change.decide), ("questions", change.question)):
        if item:
            text = _with_body(text, key, [*_body(text, key), f"- {_one_line(item)}"])
    write_text(project.inside(name), text)


def _record_replacement(project: Project, old: str, change: Change) -> None:
    history = _read(project, state.DECISIONS, "# Replaced decisions\n\n")
    history += f"- {time.strftime('%Y-%m-%d')}: {old}\n"
    history += f"  Replaced by: {_one_line(change.decide)}\n"
    history += f"  Because: {_one_line(change.because)}\n"
    write_text(project.inside(state.DECISIONS), history)


def carry(project: Project, old: str, new: str, whole: bool) -> None:
    """Copy a task's state to another file: all of it, or only what a person decides."""
    text = _read(project, new, _NEW_TASK)
    for key, body in sections(_read(project, old, "")).items():
        if body and (whole or key in _PERSONS_OWN):
            text = _with_body(text, key, _lines(masked(body)))
    write_text(project.inside(new), text)


def sections(text: str) -> dict[str, str]:
    return {key: "\n".join(_body(text, key)) for key in SECTIONS}


def items(text: str, key: str) -> list[str]:
    """The list items of a section, each as one masked line."""
    return [_plain(item) for item in _items(text, key) if item]


def _items(text: str, key: str) -> list[str]:
    return re.split(r"\n(?=[-*+] |\d+[.)] )", "\n".join(_body(text, key)))


def _plain(item: str) -> str:
    return " ".join(masked(item).lstrip("-*+ ").split())


def _read(project: Project, name: str, if_missing: str) -> str:
    path = project.inside(name)
    text = if_missing
    if os.path.exists(path):
        text = read_text(path, name)
    return text.removesuffix("\n") + "\n"


def _lines(text: str) -> list[str]:
    if not text:
        return []
    return text.split("\n")


def _as_text(value: str) -> str:
    """A value as it is stored: masked, and unable to open a section, a fence or a comment."""
    escaped = re.sub(r"(?m)^(\s*)(#|```|~~~|=+$|-+$)", r"\1\\\2", masked(value).strip())
    return escaped.replace("<!--", "<\\!--")


def _one_line(value: str) -> str:
    # Some credentials are known by the end of their line, so they are masked before lines join.
    return _as_text(" ".join(masked(value).split()))


def _span(text: str, key: str) -> tuple[int, int] | None:
    """The lines of a section's body, with its subsections."""
    found = outline(text).sections
    title, _, word = SECTIONS[key]
    exact = [one for one in found if one.title.lower().rstrip(":") == title.lower()]
    reworded = [one for one in found if one.level > 1 and word in one.title.lower()]
    if not (exact or reworded):
        return None
    section = (exact or reworded)[0]
    for later in found:
        if later.start > section.start and later.level <= section.level:
            return section.body, later.start
    return section.body, found[-1].end


def _body(text: str, key: str) -> list[str]:
    span = _span(text, key)
    if span is None:
        return []
    start, end = span
    body = "\n".join(text.split("\n")[start:end])
    return _lines(re.sub(r"(?s)<!--.*?-->", "", body).strip())


def _with_body(text: str, key: str, body: list[str]) -> str:
    lines = text.split("\n")
    span = _span(text, key)
    if span is None:
        return "\n".join([*lines, f"## {SECTIONS[key][0]}", *body, ""])
    start, end = span
    return "\n".join([*lines[:start], *body, "", *lines[end:]])


def _without_item(text: str, name: str, key: str, words: str) -> tuple[str, str]:
    """The text without the one list item that holds the words, and that item."""
    items = _items(text, key)
    wanted = _one_line(words).lower()
    # An item that a person typed into the file may still hold a credential.
    found = [item for item in items if wanted in " ".join(masked(item).lower().split())]
    if len(found) != 1:
        remedy = "quote words of just one"
        if not found and name != CURRENT:
            remedy += f"; those that hold for everyone stand in {CURRENT}"
        raise CosError(f"{len(found)} of the {key} in {name} hold the words: {words}", remedy)
    rest = "\n".join(item for item in items if item is not found[0])
    return _with_body(text, key, _lines(rest)), _plain(found[0])
