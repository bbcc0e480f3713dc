"""Code fences and HTML blocks that were left open, and so swallow the rules after them."""

from __future__ import annotations

import re

from markdown_it.token import Token

from cos.corpus.grammar import span

_ANCHORED_HEADING = re.compile(r"^ {0,3}#+ .*\[#|\[#.*\n {0,3}(?:=+|-+)[ \t]*$", re.MULTILINE)
# The HTML blocks that a blank line does not end, as CommonMark lists them.
_HTML_PAIRS = (
    (r"<!--", r"-->"),
    (r"<(?:pre|script|style|textarea)\b", r"</(?:pre|script|style|textarea)>"),
    (r"<\?", r"\?>"),
    (r"<!\[CDATA\[", r"\]\]>"),
    (r"<![A-Z]", r">"),
)


def open_blocks(tokens: list[Token]) -> list[Token]:
    """The blocks that hold an anchored heading because their end was forgotten."""
    if not tokens:
        return []
    # After a forgotten end, each bare fence does the opposite of what was meant, to the last.
    out_of_step = tokens[-1].type == "fence" and _never_ends(tokens[-1])
    found = []
    for token in tokens:
        if token.type not in ("fence", "html_block") or not _ANCHORED_HEADING.search(token.content):
            continue
        if token.type == "html_block":
            is_open = _html_is_open(token.content)
        else:
            is_open = _never_ends(token) or _holds_an_opening(token)
            is_open = is_open or (out_of_step and not _shows_markdown(token))
        if is_open:
            found.append(token)
    return found


def _never_ends(fence: Token) -> bool:
    start, end = span(fence)
    return len(fence.content.splitlines()) >= end - start - 1


def _shows_markdown(fence: Token) -> bool:
    return fence.info.strip().lower() in ("md", "markdown")


def _holds_an_opening(fence: Token) -> bool:
    """A line such as ```sh cannot close a fence, so the end of that later block closes this one."""
    opening = rf"^ {{0,3}}{fence.markup}[ \t]*\w"
    return re.search(opening, fence.content, re.MULTILINE) is not None


def _html_is_open(content: str) -> bool:
    for opening, closing in _HTML_PAIRS:
        if re.match(rf"\s*{opening}", content, re.IGNORECASE):
            opened = re.findall(opening, content, re.IGNORECASE)
            closed = re.findall(closing, content, re.IGNORECASE)
            return len(opened) > len(closed)
    return True  # Any other runs to the next blank line.
