"""The links to files in a Markdown text, each with its place, so that it can be rewritten."""

from __future__ import annotations

import re
from urllib.parse import unquote

from cos.corpus.grammar import Document, span
from cos.record import Record

_TITLE = r"""(?:\s+(?:"[^"\n]*"|'[^'\n]*'|\([^()\n]*\)))?"""
_DEFINITION = r"^[ \t>]*\[(?![#^]|(?:tested|try|required|useful)\])[^\[\]\n]+\]:[ \t]*"
# markdown-it gives a link's target but not its place. Each pattern's only group is the target.
_TARGETS = (
    re.compile(rf"(?<!\\)\]\(\s*<([^<>\n]+)>{_TITLE}\s*\)"),
    re.compile(rf"(?<!\\)\]\(\s*((?:[^\s()<]|\([^\s()]*\))++){_TITLE}\s*\)"),
    re.compile(rf"{_DEFINITION}<([^<>\n]+)>{_TITLE}[ \t]*$", re.MULTILINE),
    re.compile(rf"{_DEFINITION}([^\s<]+){_TITLE}[ \t]*$", re.MULTILINE),
    re.compile(r"""<(?:a|img|source)\s[^<>]*?\b(?:href|src)=["']([^"'\n]+)""", re.IGNORECASE),
)
_CURSOR_SCHEME = "mdc:"  # Cursor's links start at the project root.
_NO_FILE = re.compile(r"[A-Za-z][\w+.-]*:|//|~|www\.|.*[{$*]")
_CODE_OR_COMMENT = re.compile(r"(?<![`\\])(`+)(?!`).*?(?<!`)\1(?!`)|<!--.*?-->", re.DOTALL)


class Link(Record):
    """`start` and `end` are the offsets of the path, without its `#fragment` or `?query`."""

    path: str  # With its escapes undone.
    from_root: bool
    start: int
    end: int
    has_a_slash: bool  # At its start.


def find(text: str, document: Document) -> list[Link]:
    """`document` is `text`, parsed. What stands in code, comments or front matter is no link."""
    # Every pattern needs one of these signs, and looking for them is far cheaper.
    has_sign = "](" in text or "]:" in text or "<" in text
    if not has_sign or not _matches(text):
        return []
    return _matches(_prose(text, document))


def _matches(text: str) -> list[Link]:
    found = []
    for pattern in _TARGETS:
        for match in pattern.finditer(text):
            target = match[1].removeprefix(_CURSOR_SCHEME)
            written = re.split(r"[#?]|:\d+(?:-\d+)?$", target)[0]
            if not written or _NO_FILE.match(written):
                continue
            start = match.end(1) - len(target)
            path = unquote(re.sub(r"\\(?=[^\w\s.])|\\(?=_)", "", written))
            from_root = target != match[1] or path.startswith("/")
            end = start + len(written)
            found.append(Link(path.lstrip("/"), from_root, start, end, path.startswith("/")))
    return sorted(found, key=lambda link: link.start)


def _prose(text: str, document: Document) -> str:
    """The text with spaces in place of all that holds no links."""
    lines = text.split("\n")
    for number, line in enumerate(document.lines):
        if not line:  # The document has blanked the front matter.
            lines[number] = _blank(lines[number])
    for token in document.tokens:
        if token.type not in ("fence", "code_block", "inline", "html_block"):
            continue
        start, end = span(token)
        block = "\n".join(lines[start:end])
        if token.type in ("fence", "code_block"):
            block = _blank(block)
        else:
            block = _CODE_OR_COMMENT.sub(lambda match: _blank(match[0]), block)
        lines[start:end] = block.split("\n")
    return "\n".join(lines)


def _blank(text: str) -> str:
    return re.sub(r".", " ", text)
