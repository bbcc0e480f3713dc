"""A Markdown file as a sequence of headed sections."""

from __future__ import annotations

from markdown_it.token import Token

from cos.corpus import header
from cos.corpus.grammar import Document, Label, span, title_of
from cos.record import Record


class Section(Record):
    """A heading and the lines up to the next one. Level 0 is what comes before the first."""

    level: int
    start: int
    body: int  # The line after the heading.
    end: int
    heading: Token | None
    labels: list[Label]
    tokens: list[Token]  # Of the body.
    given_id: str = ""  # In an agent file, where every section is a rule.

    @property
    def title(self) -> str:
        if self.heading is None:
            return "Introduction" if self.given_id else ""
        return title_of(self.heading.content, self.labels)

    @property
    def anchor(self) -> str:
        if self.given_id:
            return self.given_id
        for label in self.labels:
            if label.kind == "anchor":
                return label.value
        return ""


class Outline(Record):
    block: header.Block
    document: Document  # Its front matter is blanked out, so that line numbers are the file's.
    sections: list[Section]


def outline(text: str, has_front_matter: bool = True) -> Outline:
    block = header.find(text) if has_front_matter else header.Block()
    document = Document("\n" * text.count("\n", 0, block.end) + text[block.end :])
    tokens = document.tokens
    opens = []
    for at, token in enumerate(tokens):
        # A heading inside a list or a quote starts no section.
        if token.type == "heading_open" and token.level == 0:
            opens.append(at)
    # Each section ends where the next starts: at a line of the text, and at a token.
    ends = [*(span(tokens[at])[0] for at in opens), len(document.lines)]
    stops = [*opens, len(tokens)]
    sections = [Section(0, 0, 0, ends[0], None, [], tokens[: stops[0]])]
    for at, stop, end in zip(opens, stops[1:], ends[1:], strict=True):
        # A heading is three tokens: its opening, its text and its closing.
        opening = tokens[at]
        heading = tokens[at + 1]
        level = int(opening.tag.removeprefix("h"))
        start, body = span(opening)
        labels = document.labels(heading.content)
        sections.append(Section(level, start, body, end, heading, labels, tokens[at + 3 : stop]))
    return Outline(block, document, sections)


def trimmed(lines: list[str]) -> str:
    """Lines as text, without the blank ones around them."""
    start = 0
    end = len(lines)
    while start < end and not lines[start].strip():
        start += 1
    while start < end and not lines[end - 1].strip():
        end -= 1
    return "\n".join(lines[start:end])
