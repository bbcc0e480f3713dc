"""Reading the `Forbid:` and `Require:` lines of a rule."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterator, Sequence

from cos.corpus import globs
from cos.corpus.demands import (
    Check,
    Demand,
    ForbidChange,
    ForbidRegex,
    ForbidText,
    RequireChange,
    RequireRun,
)
from cos.corpus.faults import CHECK_FORMS, Faults
from cos.corpus.fields import Field
from cos.model import Rule, withheld_when_unattended
from cos.record import Record

_CODE_SPAN = re.compile(r"(?<!`)(`+)(?!`)(.+?)(?<!`)\1(?!`)")
_REGEX = re.compile(r"/(.+)/g?(i?)g?", re.DOTALL)  # JavaScript's `g` changes nothing here.
_REQUIREMENT = re.compile(r"(change|run)\b[\s:,]*(.+?)(\s+if\s+(?:new|added))?[.\s]*", re.I)
_LIKE_A_REGEX = re.compile(r"^\\b|\\b$|\\[sdw][*+]|^[\w-]+(\|[\w-]+)+$")
_REMARK = re.compile(r"(?<=\0)\s*\([^()]*\)")


class BadCheck(Exception):
    """The message says what is wrong."""


class Surroundings(Record):
    """What decides where a rule's checks hold."""

    scopes: list[Field]  # The `Paths:` and `Commands:` of the rule, or of the nearest ancestor.
    file_patterns: list[Sequence[str]]
    folders: Sequence[str]  # Where the file's globs start.


def checks(rule: Rule, found: list[Field], around: Surroundings, faults: Faults) -> list[Check]:
    """A fault takes only its own item away."""
    if rule.replaced_by or rule.file_class in ("drift", "projection"):
        return []
    commands = []
    patterns = []
    for field in around.scopes:
        if field.name == "commands":
            commands += [" ".join(item.split()) for item in field.items]
        else:
            patterns += field.items
    try:
        covered = _covered(patterns, bool(commands), around)
    except ValueError:
        return []  # The glob is reported where it stands.
    is_error = not withheld_when_unattended(rule.tags)
    covers_files = bool(patterns or not commands)
    shared = rule.id, rule.title, rule.text, rule.file, is_error, covered, covers_files
    read = []
    for field in found:
        demands = list(_demands(field, around.folders))
        if not demands:
            message = f"this `{field.name.capitalize()}:` line is no check"
            faults.warning("mistyped-field", field.line, message, CHECK_FORMS, rule=rule.id)
        for demand in demands:
            if isinstance(demand, ForbidText) and (doubt := _doubt(demand.written, field)):
                faults.warning("mistyped-field", field.line, *doubt, rule=rule.id)
            if isinstance(demand, ForbidChange | RequireChange) and not covers_files:
                demand = BadCheck("it speaks of files, but its rule has only `Commands:`")
            if isinstance(demand, BadCheck):
                faults.error("bad-check", field.line, str(demand), "mend that line", rule=rule.id)
            else:
                read.append(Check(*shared, tuple(commands), field.line + 1, demand))
    return read


def _doubt(text: str, field: Field) -> tuple[str, str] | None:
    """The fault and the remedy, for a plain pattern that was hardly meant as it stands."""
    if _LIKE_A_REGEX.search(text):
        return f"`{text}` is taken letter for letter", "put a regular expression between slashes"
    if "`" not in field.value and text[0] == text[-1] and text[0] in "\"'":
        return f"the quotes in {text} count as part of the pattern", "put it in backticks"
    return None


def _covered(
    patterns: list[str], has_commands: bool, around: Surroundings
) -> tuple[tuple[str, str, str, str], ...]:
    lists = around.file_patterns
    if patterns:
        if all(pattern.startswith("!") for pattern in patterns):
            patterns = ["**", *patterns]
        lists = [[globs.below(folder, one) for one in patterns] for folder in around.folders]
    elif has_commands or not lists:
        # Even so, nothing reaches outside the folder of a nested file.
        lists = [[globs.below(folder, "**")] for folder in around.folders if all(around.folders)]
    compiled = [glob for patterns_of_one in lists for glob in globs.compile_all(patterns_of_one)]
    return tuple((glob.folder, glob.suffix, glob.regex, glob.alternative) for glob in compiled)


def _demands(field: Field, folders: Sequence[str]) -> Iterator[Demand | BadCheck]:
    if field.name == "forbid":
        yield from _forbidden(field.value)
    elif found := _REQUIREMENT.fullmatch(field.value):
        yield from _required(found, folders)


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


def _required(found: re.Match[str], folders: Sequence[str]) -> Iterator[Demand | BadCheck]:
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
        compiled = globs.compile_all(
            globs.below(*_climbed(at, one)) for at in folders for one in patterns
        )
    except ValueError as error:
        yield BadCheck(f"`{', '.join(patterns)}`: {error}")
        return
    if not compiled:
        yield BadCheck("it names no file that could change")
        return
    regex = "|".join(f"(?:{glob.regex})" for glob in compiled)
    # A violation is read far from the file in which its glob stands.
    shown = []
    for pattern in patterns:
        folder, rest = _climbed(folders[0], pattern)
        shown.append(f"{folder}{rest.removeprefix('/')}" if folders[0] else pattern)
    yield RequireChange(", ".join(shown), regex, bool(if_new))


def _climbed(folder: str, pattern: str) -> tuple[str, str]:
    """A folder's rule may ask for a file further up, as with `../CHANGES.md`."""
    rest = pattern
    while folder and rest.startswith("../"):
        folder = folder[: folder.rfind("/", 0, -1) + 1]
        rest = rest.removeprefix("../")
    return folder, pattern if rest == pattern else f"/{rest}"
