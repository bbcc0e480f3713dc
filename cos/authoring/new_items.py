"""Admitting a candidate as a tagged list item, in a file whose rules are written that way."""

from __future__ import annotations

import re

from cos.authoring.similar import similar
from cos.corpus import fields
from cos.corpus.grammar import span
from cos.corpus.outline import outline
from cos.model import Rule, TaggedItem
from cos.store import items
from cos.store.index import Index

_MOST_COMPARED = 200


def fits(text: str) -> bool:
    """A field, such as `Paths:`, or a heading has no effect inside a list item."""
    lines = text.split("\n")
    has_headings = len(outline(text, has_front_matter=False).sections) > 1
    return not (has_headings or fields.read(lines, 0, len(lines)))


def lists_in(index: Index, file: str) -> dict[str, list[TaggedItem]]:
    """The file's current rules that have tagged items, each with those."""
    retired = index.replacements()
    found = {}
    for rule, own in items.by_rule(index).items():
        if own[0].file == file and rule not in retired:
            found[rule] = own
    return found


def most_alike(index: Index, lists: dict[str, list[TaggedItem]], text: str) -> Rule:
    """The rule that is nearest to a text, or the last if none shares a word with it."""
    for rule in similar(index, text, _MOST_COMPARED):
        if rule.id in lists:
            return rule
    return index.rules([list(lists)[-1]])[0]


def appended(file_text: str, own: list[TaggedItem], text: str) -> tuple[str, int]:
    """The file with one more item in a rule's last tagged list, and that item's line."""
    lines = file_text.split("\n")
    start, end = _last_outer_item(file_text, own[-1].line - 1)
    while not lines[end - 1].strip(" \t>"):
        end -= 1
    marker = _next_marker(lines[start])
    first, *rest = text.split("\n")
    written = [f"{marker}[try] {first}"]
    inside = "".join(sign if sign in ">\t" else " " for sign in marker)
    written += [f"{inside}{line}".rstrip() for line in rest]
    if end < len(lines) and lines[end].strip():
        written.append("")  # Or the next line would run on from the item, and be withheld with it.
    lines[end:end] = written
    return "\n".join(lines), end + 1


def _last_outer_item(file_text: str, line: int) -> tuple[int, int]:
    """Of the list around a line. Inside another item, a rule would hold only in its case."""
    tokens = [token for token in outline(file_text).document.tokens if token.map]
    around = [token for token in tokens if span(token)[0] <= line < span(token)[1]]
    whole = next(token for token in around if token.type.endswith("_list_open"))
    start, end = span(whole)
    outer = [token for token in tokens if token.level == whole.level + 1]
    return [span(token) for token in outer if start <= span(token)[0] < end][-1]


def _next_marker(line: str) -> str:
    """What stands before an item's text, such as `- ` or `  3. `, for the item after it."""
    found = re.match(r"([\s>]*)(?:([-*+])|(\d+)([.)]))", line)
    assert found
    indent, bullet, number, ending = found.groups()
    if bullet:
        return f"{indent}{bullet} "
    return f"{indent}{int(number) + 1}{ending} "
