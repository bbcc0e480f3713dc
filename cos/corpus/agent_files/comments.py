"""The comments that Claude Code drops: those that begin a block. One inside a sentence stays."""

from __future__ import annotations

from collections.abc import Iterator

from cos.corpus.grammar import Document, span

COMMENT = r"(?s)<!--.*?-->"


def blocks(document: Document) -> Iterator[tuple[int, int]]:
    """The first line of each block that loses its comments, and the line after it."""
    for token in document.tokens:
        if token.type != "html_block" or token.level:
            continue
        if token.content.lstrip().startswith("<!--") and "-->" in token.content:
            yield span(token)
