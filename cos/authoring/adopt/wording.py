"""Making a rule file say to a model just what the agent file said: no more, and no less."""

from __future__ import annotations

import re

from cos.corpus import header
from cos.corpus.agent_files import comments
from cos.corpus.outline import outline

_BANNER = re.compile(r"\s*^---[ \t]*\n(?:.*\S.*\n)+?(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.MULTILINE)


def without_front_matter(text: str) -> str:
    """For a format that has none: lines between dashes at the top are text like any other."""
    end = header.find(text).end
    if not end and (banner := _BANNER.match(text)):
        end = banner.end()
    if not end:
        return text
    above, _, closing = text[:end].rstrip("\n").rpartition("\n")
    # Indented dashes open no front matter, and those after a blank line underline no heading.
    above = re.sub(r"(?m)^---", " ---", above, count=1)
    return f"{above.rstrip()}\n\n{closing}\n{text[end:]}"


def without_comments(text: str) -> tuple[str, tuple[str, ...]]:
    """The text as Claude Code sends it, and the comments that it drops."""
    if "<!--" not in text:
        return text, ()
    lead = header.find(text).lead
    dropped = re.findall(comments.COMMENT, lead)
    text = text.removeprefix(lead)

    lines = text.split("\n")
    kept: list[str] = []
    done = 0
    for start, end in comments.blocks(outline(text).document):
        block = "\n".join(lines[start:end])
        dropped += re.findall(comments.COMMENT, block)
        kept += lines[done:start]
        done = end
        rest = re.sub(comments.COMMENT, "", block)
        if rest.strip():
            kept.append(rest)
        elif kept and kept[-1].strip() and "".join(lines[end : end + 1]).strip():
            kept.append("")  # The blocks around it must not run together.
    return "\n".join(kept + lines[done:]), tuple(dropped)
