"""The front matter of an adopted rule file."""

from __future__ import annotations

import json
import re

from cos.authoring.adopt.source import Source
from cos.corpus import header
from cos.corpus.agent_files.scope import Scope
from cos.store.manifest import Adopted, digest

_OWN_SCOPE = ("paths", "always")
_FOREIGN_SCOPE = ("globs", "applyto", "alwaysapply", "trigger", "inclusion", "filematchpattern")


def front_matter(source: Source) -> str:
    """The source's own front matter, with its scope in cos's keys.

    What cos would ignore or could misread becomes a comment, so that nothing is lost.
    """
    kept: list[str] = []
    for entry in header.entries(header.find(source.text).body):
        is_overruled = source.scope is not None and entry.key in (*_OWN_SCOPE, *_FOREIGN_SCOPE)
        is_read = entry.key in ("", "description", *_OWN_SCOPE)
        is_faulty = is_read and _has_errors("".join(kept) + entry.text)
        is_empty = entry.text.strip() == "{}"  # No key could follow it.
        if is_overruled or is_faulty or is_empty:
            kept.append(re.sub(r"(?m)^(?=.)", "# ", entry.text))
        else:
            kept.append(entry.text)
    return _with_scope(kept, source.scope)


def _with_scope(entries: list[str], scope: Scope | None) -> str:
    body = "".join(entries)
    if scope and scope.always:
        body += "always: true\n"
    elif scope and scope.paths:
        body += f"paths: {json.dumps(scope.paths, ensure_ascii=False)}\n"
    if not body:
        return ""
    return f"---\n{body}---\n"


def _has_errors(body: str) -> bool:
    return any(is_error for _, is_error, _ in header.read(body).faults)


def merged(text: str, former: Adopted, source: Source) -> str | None:
    """Front matter that a person has edited stays, but follows the source's scope.

    None if the person and the source have both changed the scope.
    """
    block = header.find(text)
    present = text[: block.end]
    if digest(present) == former.header:
        return front_matter(source)
    read = header.read(block.body)
    present_scope = Scope(read.always, read.paths)
    former_scope = Scope.stored(former.scope)
    if source.scope in (former_scope, present_scope):
        return present
    if present_scope != former_scope:
        return None
    others = [entry.text for entry in header.entries(block.body) if entry.key not in _OWN_SCOPE]
    return _with_scope(others, source.scope)
