"""The pieces of a section that can move by themselves: paragraphs, list items, tables, samples."""

from __future__ import annotations

import re
from dataclasses import dataclass

from cos.corpus import fields
from cos.corpus.grammar import Document, span
from cos.model import UsageError, size_of, some

_LISTS = ("bullet_list_open", "ordered_list_open")
_OPENING_WORDS = 6


@dataclass(frozen=True)
class Passage:
    start: int  # Its first line in the section's text, from 0.
    end: int
    text: str
    lead_in: Passage | None = None  # The paragraph with a colon above its list.

    @property
    def size(self) -> int:
        return size_of(self.text)

    @property
    def opening(self) -> str:
        """Enough to name it, and nothing that a shell would take for its own."""
        return " ".join(_words(self.text).split()[:_OPENING_WORDS])


def find(lines: list[str]) -> list[Passage]:
    """A field is none, since it belongs to the heading."""
    taken_by_fields = {field.line for field in fields.read(lines, 0, len(lines))}
    found: list[Passage] = []
    lead_in = None
    for token in Document("\n".join(lines)).tokens:
        if token.level == 0 and token.map:
            is_introduced = found and found[-1].text.rstrip("* ").endswith(":")
            lead_in = found[-1] if is_introduced else None
        is_a_block = token.level == 0 and token.type not in _LISTS
        is_an_item = token.level == 1 and token.type == "list_item_open"
        if token.map and (is_a_block or is_an_item):
            start, end = span(token)
            while not lines[end - 1].strip():
                end -= 1
            if taken_by_fields.isdisjoint(range(start, end)):
                found.append(Passage(start, end, "\n".join(lines[start:end]), lead_in))
    return found


def take(lines: list[str], quotes: tuple[str, ...], rule: str) -> list[str]:
    """Remove the passages that hold the quoted words, and return their lines."""
    every = find(lines)
    chosen = {_holding(every, quote, rule) for quote in quotes}
    taken: list[str] = []
    previous_end = -1
    # Without "Never do any of these:", an item would say the opposite. So that line is copied.
    lead_ins = {one.lead_in for one in chosen if one.lead_in}
    for passage in sorted(chosen | lead_ins, key=lambda one: one.start):
        if passage.start != previous_end:
            taken.append("")
        taken += lines[passage.start : passage.end]
        previous_end = passage.end
    needed = {one.lead_in for one in every if one not in chosen}
    for passage in sorted((chosen | lead_ins) - needed, key=lambda one: -one.start):
        _remove(lines, passage)
    return taken


def _remove(lines: list[str], passage: Passage) -> None:
    at = passage.start
    del lines[at : passage.end]
    if 0 < at < len(lines) and not lines[at - 1].strip() and not lines[at].strip():
        del lines[at]


def _holding(every: list[Passage], quote: str, rule: str) -> Passage:
    wanted = _words(quote).casefold()
    holders = [one for one in every if wanted and wanted in _words(one.text).casefold()]
    starters = [one for one in holders if _words(one.text).casefold().startswith(wanted)]
    fitting = starters or holders
    if not fitting:
        openings = some(f'"{one.opening}"' for one in every) or "nothing"
        raise UsageError(f'no passage of {rule} says "{quote}"', f"they start with {openings}")
    if len(fitting) > 1:
        raise UsageError(f'{len(fitting)} passages of {rule} say "{quote}"', "quote more words")
    return fitting[0]


def _words(text: str) -> str:
    """Nobody should have to copy the Markdown marks, or know where a line wraps."""
    return " ".join(re.findall(r"[^\W_]+", text))
