"""Comments such as `<!-- toc:start -->`, between which some tool writes, and `<details>`."""

from __future__ import annotations

import re

from cos.authoring.move.pages import Part, text_of

_OPENING = re.compile(
    r"(?i)<!--.*\b(start|begin)\b.*-->"
    r"|<details[^>]*>(\s*<summary>.*</summary>)?|<summary>.*</summary>"
)
_CLOSING = re.compile(r"(?i)<!--\s*/.*-->|<!--.*\bend\b.*-->|</details>")


def take_those_of_others(parts: list[Part]) -> list[str]:
    """Remove the last lines that open the next block, or close one that began further up."""
    body = parts[-1].body
    taken: list[str] = []
    while filled := [at for at, line in enumerate(body) if line.strip()]:
        line = body[filled[-1]].strip()
        closes_another = _CLOSING.fullmatch(line) and not _OPENING.search(text_of(parts))
        if not (_OPENING.fullmatch(line) or closes_another):
            break
        taken.insert(0, body.pop(filled[-1]))
    return taken
