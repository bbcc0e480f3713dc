"""The front matter of an adopted rule file."""

from __future__ import annotations

import json
import re

from cos.authoring.adopt.manifest import Adopted, digest
from cos.authoring.adopt.source import Scope, Source
from cos.corpus import header

_OWN = ("paths", "always")
_FOREIGN_SCOPE = ("globs", "applyto", "alwaysapply", "trigger", "inclusion", "filematchpattern")


def front_matter(source: Source) -> str:
    """The source's own header, with its scope in cos's keys. What cos ignores or could misread becomes a comment."""
    kept: list[str] = []
    for entry in header.entries(header.find(source.text).body):
        overruled = source.scope is not None and entry.key in (*_OWN, *_FOREIGN_SCOPE)
        faulty = entry.key in ("", "description", *_OWN) and not _sound(
            "".join([*kept, entry.text])
        )
        empty = entry.text.strip() == "{}"
        kept.append(
            re.sub(r"(?m)^(?=.)", "# ", entry.text) if overruled or faulty or empty else entry.text
        )
    return _with_scope(kept, source.scope)


def _with_scope(lines: list[str], scope: Scope | None) -> str:
    if scope and scope.always:
        lines = [*lines, "always: true\n"]
    elif scope and scope.paths:
        lines = [*lines, f"paths: {json.dumps(scope.paths, ensure_ascii=False)}\n"]
    return f"---\n{''.join(lines)}---\n" if lines else ""


def _sound(body: str) -> bool:
    return not any(is_error for _, is_error, _ in header.read(body).faults)


def merged(text: str, former: Adopted, source: Source) -> str | None:
    """A header that a person has edited stays, but follows the source's scope. None if both changed the scope."""
    block = header.find(text)
    own, was = text[: block.end], Scope.stored(former.scope)
    if digest(own) == former.header:
        return front_matter(source)
    read = header.read(block.body)
    if source.scope in (was, Scope(read.always, read.paths)):
        return own
    if was != Scope(read.always, read.paths):
        return None
    return _with_scope(
        [entry.text for entry in header.entries(block.body) if entry.key not in _OWN], source.scope
    )
