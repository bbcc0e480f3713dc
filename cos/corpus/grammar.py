"""The Markdown that cos adds to CommonMark: anchors and tags in square brackets."""

from __future__ import annotations

import re
import unicodedata
from bisect import bisect_right
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any, Literal

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, reference
from markdown_it.rules_inline import StateInline, link
from markdown_it.token import Token

from cos.model import normal_id
from cos.record import Record

EVIDENCE = ("tested", "try")
FORCE = ("required", "useful")
TAGS = (*EVIDENCE, *FORCE)
_DEEPEST = 100  # A quote takes one level, and a list two.

_BRACKETS = re.compile(r"\[([^\[\]\n`]{1,400})\]")
_PART = r"[^\W_](?:[\w.-]*[^\W_])?"
_ID = re.compile(f"{_PART}:{_PART}")


class Label(Record):
    """A pair of brackets that is neither code, comment, link nor escaped."""

    kind: Literal["anchor", "malformed", "tag", "words"]
    value: str
    start: int
    end: int


def is_id(text: str) -> bool:
    if not text.isascii():  # Many scripts write vowels as combining marks, which `\w` leaves out.
        text = "".join("a" if unicodedata.category(char).startswith("M") else char for char in text)
    return _ID.fullmatch(text) is not None


def _label(found: re.Match[str]) -> Label:
    inner = found[1]
    if inner.startswith("#") and is_id(inner[1:]):
        return Label("anchor", normal_id(inner[1:]), *found.span())
    if inner.lstrip().startswith("#"):
        return Label("malformed", inner, *found.span())
    if inner.strip().lower() in TAGS:
        return Label("tag", inner.strip().lower(), *found.span())
    return Label("words", inner, *found.span())


def _label_rule(state: StateInline, silent: bool) -> bool:
    # Silent calls look for the end of a link's text, and brackets in there belong to the link.
    if silent or state.linkLevel:
        return False
    found = _BRACKETS.match(state.src, state.pos, state.posMax)
    if found is None:
        return False
    label = _label(found)
    if label.kind == "words" or state.src[label.end : label.end + 1] in ("(", "["):
        is_link = link(state, True)
        state.pos = label.start  # The trial has moved it.
        if is_link:
            return False
    state.push("label", "", 0).meta = {"label": label}
    state.pos = label.end
    return True


def _reference_rule(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """`[#id]: words` is a dependency and `[try]: words` is tagged; neither defines a link."""
    found = _BRACKETS.match(state.src, state.bMarks[start] + state.tShift[start])
    if found is None or _label(found).kind in ("anchor", "tag"):
        return False
    return reference(state, start, end, silent)


def _too_deep_rule(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """At its own limit markdown-it drops the rest of the file. This takes one line, before that."""
    if state.level < _DEEPEST:
        return False
    state.push("too_deep", "", 0).map = [start, start + 1]
    state.line = start + 1
    return True


def _markdown() -> MarkdownIt:
    markdown = (
        MarkdownIt("commonmark", {"maxNesting": _DEEPEST + 2})
        .enable("table")
        .disable(["emphasis", "entity"])
    )
    markdown.block.ruler.before("table", "too_deep", _too_deep_rule)
    markdown.block.ruler.at("reference", _reference_rule)
    markdown.inline.ruler.before("link", "label", _label_rule)
    return markdown


_MARKDOWN = _markdown()


class Document:
    """Blocks are parsed at once; the inside of a block only on request, which most never need."""

    def __init__(self, text: str) -> None:
        self.lines = text.split("\n")
        self._env: dict[str, Any] = {}
        self.tokens: list[Token] = []
        _MARKDOWN.block.parse(text, _MARKDOWN, self._env, self.tokens)

    def inline(self, content: str) -> list[Token]:
        return _MARKDOWN.inline.parse(content, _MARKDOWN, self._env, [])

    def labels(self, content: str) -> list[Label]:
        if "[" not in content:
            return []
        return [token.meta["label"] for token in self.inline(content) if token.type == "label"]

    def place(self, token: Token, label: Label) -> tuple[int, int]:
        """The line and column of a label in a block, both from 0."""
        if "lines" not in token.meta:
            token.meta["lines"] = self._lines_of(token)
        starts, columns = token.meta["lines"]
        at = bisect_right(starts, label.start) - 1
        column = columns[at] + label.start - starts[at]
        if id(token) in self._cells:
            # Each bar in a cell's content was written with a backslash before it.
            column += token.content.count("|", 0, label.start)
        return span(token)[0] + at, max(0, column)

    def _lines_of(self, token: Token) -> tuple[list[int], list[int]]:
        """Where each line of a block's content starts: in the content, and in the file's line."""
        parts = token.content.split("\n")
        starts = [0, *accumulate(len(part) + 1 for part in parts)]
        if id(token) in self._cells:
            return starts, [self._cells[id(token)]]
        first = span(token)[0]
        columns = []
        for part, line in zip(parts, self.lines[first : first + len(parts)], strict=False):
            indent = len(part) - len(part.lstrip())
            columns.append(line.find(part.strip()) - indent)
        return starts, columns

    @cached_property
    def _cells(self) -> dict[int, int]:
        """The column of each table cell. A row's cells may hold the same text."""
        found = {}
        column = 0
        for opening, token in pairwise(self.tokens):
            if opening.type == "tr_open":
                column = 0
            elif opening.type in ("th_open", "td_open"):
                written = token.content.replace("|", "\\|")
                found[id(token)] = self.lines[span(token)[0]].find(written, column)
                column = found[id(token)] + len(written)
        return found


def span(token: Token) -> tuple[int, int]:
    """A block's first line and the line after its last, from 0."""
    assert token.map is not None
    return token.map[0], token.map[1]


def title_of(content: str, labels: list[Label]) -> str:
    """A heading without its anchor and tags."""
    for label in reversed(labels):
        if label.kind in ("anchor", "tag"):
            content = content[: label.start] + " " + content[label.end :]
    return " ".join(content.split())
