"""Reading a `Forbid:` or a `Require:` line."""

from __future__ import annotations

import re
import warnings
from collections.abc import Callable, Iterator

from cos.corpus import globs
from cos.corpus.demands import (
    Demand,
    ForbidChange,
    ForbidRegex,
    ForbidText,
    RequireChange,
    RequireRun,
)
from cos.corpus.fields import Field

REQUIRE_FORMS = "write `Require: change GLOB` or `Require: run COMMAND`, with that in backticks"
_CODE_SPAN = re.compile(r"(?<!`)(`+)(?!`)(.+?)(?<!`)\1(?!`)")
_REGEX = re.compile(r"/(.+)/(i?)", re.DOTALL)
_REQUIREMENT = re.compile(r"(change|run)\b[\s:,]*(.+?)(\s+if\s+new)?[.\s]*", re.I)
_REMARK = re.compile(r"(?<=\0)\s*\([^()]*\)")


class BadCheck(Exception):
    """The message says what is wrong."""


def demands(field: Field, rooted: Callable[[str], list[str]]) -> Iterator[Demand | BadCheck]:
    """`rooted` gives a glob as those that start at the project's root.

    A fault takes only its own item away. A line that asks for nothing known yields nothing.
    """
    if field.name == "forbid":
        yield from _forbidden(field.value)
    elif found := _REQUIREMENT.fullmatch(field.value):
        yield from _required(found, rooted)


def _spans(value: str) -> list[str]:
    found = []
    for _, content in _CODE_SPAN.findall(value):
        # As in CommonMark, one space on both sides only keeps the backticks apart.
        is_padded = content.startswith(" ") and content.endswith(" ") and "`" in content
        found.append(content[1:-1] if is_padded else content)
    return found


def _forbidden(value: str) -> Iterator[Demand | BadCheck]:
    patterns = _spans(value)
    # What stands in brackets after a pattern is a remark, and may name the remedy.
    outside = _CODE_SPAN.sub("\0", value)
    for remark in reversed(list(_REMARK.finditer(outside))):
        first = outside.count("\0", 0, remark.start())
        del patterns[first : first + remark[0].count("\0")]
    bare = [item.strip(" .") for item in _REMARK.sub("", outside).split(",")]
    if any(item.lower() in ("change", "changes") for item in bare):
        yield ForbidChange()
    elif "`" in outside:
        yield BadCheck("a backtick is not closed")
    elif not patterns:
        patterns = [value] if _REGEX.fullmatch(value) else list(map(str.strip, value.split(",")))
    yield from map(_pattern, filter(None, patterns))


def _pattern(written: str) -> Demand | BadCheck:
    found = _REGEX.fullmatch(written)
    if found is None:
        return ForbidText(written)
    regex = f"(?i){found[1]}" if found[2] else found[1]
    try:
        with warnings.catch_warnings():
            # Python warns of `[[:alpha:]]`, which it would read as something else.
            warnings.simplefilter("error")
            compiled = re.compile(regex)
    except (re.error, Warning, RecursionError, OverflowError) as error:
        return BadCheck(f"`{written}` is no regular expression: {error}")
    if not regex.startswith("^") and compiled.search("") and not regex.endswith("$"):
        return BadCheck(f"`{written}` matches every line")
    return ForbidRegex(written, regex)


def _required(
    found: re.Match[str], rooted: Callable[[str], list[str]]
) -> Iterator[Demand | BadCheck]:
    verb, subject, if_new = found.groups()
    items = _spans(subject) or [subject]
    if verb.lower() == "run":
        if if_new:
            yield BadCheck("`if new` goes only with `Require: change`")
            return
        for item in items:
            yield from (RequireRun(" ".join(part.split())) for part in item.split("&&") if part)
        return
    patterns = [pattern for item in items for pattern in globs.split(item)]
    try:
        compiled = globs.compile_all(one for pattern in patterns for one in rooted(pattern))
    except ValueError as error:
        yield BadCheck(f"`{', '.join(patterns)}`: {error}")
        return
    if not compiled:
        yield BadCheck("it names no file that could change")
        return
    regex = "|".join(f"(?:{glob.regex})" for glob in compiled)
    yield RequireChange(", ".join(patterns), regex, bool(if_new))
