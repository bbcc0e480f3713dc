"""Front matter. Real headers are often not YAML as a whole, so each key is read on its own."""

from __future__ import annotations

import re
from typing import Any

from cos.corpus import globs
from cos.record import Record

_BLOCK = re.compile(
    r"(?P<lead>(?:\s*<!--(?:(?!-->).)*-->)?\s*?)"
    r"^---[ \t]*\n(?P<body>.*?)^(?:---|\.\.\.)[ \t]*(?:\n|\Z)",
    re.DOTALL | re.MULTILINE,
)
_KEY = re.compile(r"""["']?([A-Za-z_][\w-]*)["']?[ \t]*:(.*)""")
# A heading, or a line that is neither key, comment, list item nor indented.
_PROSE = r"(?m)^#+ \S.*\n\n|^(?![\w\"'-]+[ \t]*:)[^\s#{}\]-]"
_KNOWN_KEY = (
    r"(?im)^\s*(paths|always|description|globs|applyTo|alwaysApply|trigger|inclusion|title|name)"
    r"\s*:"
)
# Here these signs start globs. YAML would take them for tags, aliases or maps.
_GLOB_SIGN = r"(?:^|[\[,-])\s*[!&*{]"
_TYPES: dict[str, Any] = {"paths": tuple[str, ...], "always": bool, "description": str}
_NEAR_MISSES = {"path": "paths", "glob": "paths", "alway": "always", "allways": "always"}
_ANCHORED_HEADING = re.compile(r"^#+ .*\[#", re.MULTILINE)


class Block(Record):
    """A file's front matter, not yet read."""

    body: str = ""
    line: int = 1  # Of the body's first line.
    end: int = 0  # The offset at which the Markdown starts.
    lead: str = ""  # A generated comment above the opening dashes.


class Entry(Record):
    key: str  # In lower case; empty for lines under no key.
    line: int  # Within the body, from 0.
    text: str  # As written, key included.
    raw: str  # What follows the colon.


class Header(Record):
    paths: tuple[str, ...] = ()
    always: bool = False
    description: str = ""
    paths_line: int = 0
    # The line within the body, whether it is an error, and the message.
    faults: tuple[tuple[int, bool, str], ...] = ()


def find(text: str) -> Block:
    found = _BLOCK.match(text)
    if found is None or _is_markdown(found["body"]):
        return Block()
    line = text.count("\n", 0, found.start("body")) + 1
    return Block(found["body"], line, found.end(), found["lead"])


def _is_markdown(body: str) -> bool:
    """Whether the dashes around this text are two horizontal rules."""
    if _ANCHORED_HEADING.search(body):
        return True
    if re.search(_PROSE, body) and not re.search(_KNOWN_KEY, body):
        return True
    for line in map(str.strip, body.split("\n")):
        if line and not line.startswith("#"):
            return not (line.startswith("{") or _KEY.match(line))
    return False


def unclosed(text: str) -> bool:
    opening = re.match(r"\s*---[ \t]*\n\s*[A-Za-z_][\w-]*[ \t]*:", text)
    return opening is not None and not find(text).end


def entries(body: str) -> list[Entry]:
    lines = body.split("\n")[:-1]
    indent = _indent_of_first_key(lines)
    found: list[Entry] = []
    for number, line in enumerate(lines):
        if line[:indent].isspace():
            line = line[indent:]
        key = _KEY.match(line)
        if key:
            found.append(Entry(key[1].lower(), number, line + "\n", key[2]))
        elif found:
            last = found[-1]
            found[-1] = last.but(text=f"{last.text}{line}\n", raw=f"{last.raw}\n{line}")
        else:
            found.append(Entry("", number, line + "\n", ""))
    return found


def _indent_of_first_key(lines: list[str]) -> int:
    for line in lines:
        if _KEY.match(line.lstrip()):
            return len(line) - len(line.lstrip())
    return 0


def value(entry: Entry) -> object:
    """YAML where the entry is YAML, with every scalar a string; else what was typed."""
    import yaml

    raw = entry.raw.expandtabs(2)
    if not re.search(_GLOB_SIGN, raw):
        try:
            return yaml.load(f"key: {raw}", yaml.BaseLoader)["key"]
        except (yaml.YAMLError, RecursionError):
            pass
    return _as_typed(raw)


def _as_typed(raw: str) -> str | list[str]:
    lines = []
    for line in raw.split("\n"):
        without_comment = re.sub(r"(^|\s)#.*", "", line).strip()
        if without_comment:
            lines.append(without_comment)
    if not lines:
        return ""
    if all(line.startswith("-") for line in lines):
        return [line[1:].strip() for line in lines]
    if re.fullmatch(r"[|>][+-]?", lines[0]):
        del lines[0]  # It only announces a block of text.
    typed = " ".join(lines)
    if typed.startswith("[") and "]" not in typed:
        raise ValueError("the list has no closing ]")
    return typed


def patterns(given: object) -> object:
    """Globs from a string, a comma list, a bracketed list or a list of those."""
    if isinstance(given, str):
        if given.startswith("[") and given.endswith("]"):
            given = given[1:-1]
        if given in ("null", "~"):
            return []
        return globs.split(given.strip().replace("\n", ","))
    if isinstance(given, list) and all(isinstance(item, str) for item in given):
        found = []
        for item in given:
            found += globs.split(item)
        return found
    return given  # Whoever checks its type will refuse it.


def read(body: str) -> Header:
    """Check the keys that cos knows. Other tools' keys may stay."""
    from pydantic import TypeAdapter, ValidationError

    values: dict[str, Any] = {}
    faults = []
    for entry in entries(body):
        if entry.key in _NEAR_MISSES:
            message = f"cos does not read `{entry.key}`; did you mean `{_NEAR_MISSES[entry.key]}`?"
            faults.append((entry.line, False, message))
        if not entry.key and entry.text.lstrip().startswith("{") and entry.text.strip() != "{}":
            message = "cos reads one `key: value` per line, not a {...} mapping"
            faults.append((entry.line, True, message))
        if entry.key not in _TYPES:
            continue
        try:
            if entry.key in values:
                raise ValueError("the key is given twice")
            given = value(entry)
            if entry.key == "paths":
                given = patterns(given)
                values["paths_line"] = entry.line
            if given:
                values[entry.key] = TypeAdapter(_TYPES[entry.key]).validate_python(given)
        except ValidationError as error:
            faults.append((entry.line, True, f"`{entry.key}`: {error.errors()[0]['msg'].lower()}"))
        except ValueError as error:
            faults.append((entry.line, True, f"`{entry.key}`: {error}"))
    return Header(**values, faults=tuple(faults))
