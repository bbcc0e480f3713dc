"""Keeping a source's text from being read as cos's syntax where its author meant none."""

from __future__ import annotations

import re
from collections.abc import Container, Iterator

from cos.corpus import fields, globs
from cos.corpus.grammar import EVIDENCE, FORCE, Label
from cos.corpus.outline import Outline, Section
from cos.corpus.parse import meant_as_anchor, prose

_NOT_A_FIELD = "<!-- The next lines are text, not fields. -->"
_ONLY_ITEMS = re.compile(r"\s*(?:[-*+] +)?(?:`[^`]+`[\s,]*)+")


def escaped_lines(parsed: Outline, anchored: Container[int], defined: Container[str]) -> list[str]:
    """The source's lines, with a backslash before each bracket that must stay text.

    `anchored` has the positions of the sections that keep an anchor of their own, and `defined`
    the ids that a reference may name.
    """
    document = parsed.document
    places = set()
    for position, section in enumerate(parsed.sections):
        if section.heading:
            for label in _strays_in_heading(section, keeps_anchor=position in anchored):
                places.add(document.place(section.heading, label))
        for _, token in prose(section.tokens):
            # Most paragraphs can hold no label, and need no closer look.
            if "#" in token.content or token.content.startswith("["):
                for label in _strays_in_text(document.labels(token.content), defined):
                    places.add(document.place(token, label))
    lines = list(document.lines)
    # From the end, so that no backslash shifts a place that is still to come.
    for line, column in sorted(places, reverse=True):
        lines[line] = f"{lines[line][:column]}\\{lines[line][column:]}"
    return lines


def _strays_in_heading(section: Section, keeps_anchor: bool) -> Iterator[Label]:
    for label in section.labels:
        if label.kind == "anchor" and keeps_anchor:
            keeps_anchor = False  # Only the first one names the section.
        elif label.kind in ("anchor", "malformed"):
            yield label
    yield from _clashing_tags(section.labels)


def _strays_in_text(labels: list[Label], defined: Container[str]) -> Iterator[Label]:
    for label in labels:
        is_dangling = label.kind == "anchor" and label.value not in defined
        if is_dangling or meant_as_anchor(label):
            yield label
    yield from _clashing_tags(labels)


def _clashing_tags(labels: list[Label]) -> list[Label]:
    """All the tags, if two of them contradict each other, as [try] and [tested] do."""
    tags = [label for label in labels if label.kind == "tag"]
    values = {tag.value for tag in tags}
    if values.issuperset(EVIDENCE) or values.issuperset(FORCE):
        return tags
    return []


def guarded(body: list[str], folders: tuple[str, ...]) -> list[str]:
    """Prose that starts with `Commands:` must not begin to govern commands.

    An agent file, which has `folders`, keeps the fields that it had in place. A guide has none.
    """
    found = fields.read(body, 0, len(body))
    if not all(_may_stand(field, folders) for field in found):
        # Fields count only directly under a heading, so a comment above them disarms them.
        return ["", _NOT_A_FIELD, *body]
    lines = list(body)
    for field in found:
        if field.name == "paths" and any(folders):
            for number in _lines_of_a_list(lines, field.line):
                lines[number] = _from_the_root(lines[number], folders)
    return lines


def _may_stand(field: fields.Field, folders: tuple[str, ...]) -> bool:
    if not field.is_plainly_meant:
        return False
    if not folders:
        return not (field.name in ("paths", "commands") and field.line)
    # A nested file's rule comes with its folder, and not with a command run anywhere.
    return field.name != "commands" or "" in folders


def _lines_of_a_list(lines: list[str], start: int) -> Iterator[int]:
    yield start
    for number in range(start + 1, len(lines)):
        if not _ONLY_ITEMS.fullmatch(lines[number]):
            return
        yield number


def _from_the_root(line: str, folders: tuple[str, ...]) -> str:
    """In a nested agent file, globs start at its folder."""

    def rewritten(item: re.Match[str]) -> str:
        patterns = []
        for folder in folders:
            patterns += [globs.below(folder, pattern) for pattern in globs.split(item[1])]
        return ", ".join(f"`{pattern}`" for pattern in patterns)

    return re.sub(r"`([^`]+)`", rewritten, line)
