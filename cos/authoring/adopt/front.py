"""The front matter of an adopted rule file."""

from __future__ import annotations

import json
import re

from cos.authoring.adopt.source import Source
from cos.corpus import header
from cos.corpus.agent_files.scope import ON_REQUEST, Scope
from cos.store.manifest import Adopted, digest

_OWN_SCOPE = ("paths", "always")
_FOREIGN_SCOPE = ("globs", "applyto", "alwaysapply", "trigger", "inclusion", "filematchpattern")
FOREIGN_SCOPE_UNUSED = "on request, whatever its header tells another tool"
# A comment in YAML. With a space after the hash, the line could be taken for a heading.
_ASIDE = "#| "


def front_matter(source: Source) -> str:
    """The source's own front matter, with its scope in cos's keys.

    What cos would ignore or could misread becomes a comment, so that nothing is lost.
    """
    kept = _asides(source)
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


def scope_in_words(source: Source) -> str:
    if source.scope:
        return str(source.scope)
    body = header.find(source.text).body
    own = header.read(body) if body else header.Header()
    scope = Scope(own.always, own.paths)
    keys = {entry.key for entry in header.entries(body)}
    if scope == ON_REQUEST and keys.intersection(_FOREIGN_SCOPE):
        return FOREIGN_SCOPE_UNUSED
    return str(scope)


def _asides(source: Source) -> list[str]:
    """In the front matter, the source's comments reach its readers but no model."""
    lines = []
    for comment in source.comments:
        lines += [f"{_ASIDE}{line}".rstrip() + "\n" for line in comment.split("\n")]
    return lines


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
    former_scope = _in_front_matter(Scope.stored(former.scope))
    new_asides = [line for line in _asides(source) if line not in present]
    if _in_front_matter(source.scope) in (former_scope, present_scope):
        if new_asides:
            return f"---\n{''.join(new_asides)}{block.body}---\n"
        return present
    if present_scope != former_scope:
        return None
    others = [entry.text for entry in header.entries(block.body) if entry.key not in _OWN_SCOPE]
    return _with_scope(new_asides + others, source.scope)


def _in_front_matter(scope: Scope | None) -> Scope | None:
    if scope is None:
        return None
    return scope.but(also=())
