"""Front matter. Real headers are often not YAML as a whole, so each key is read on its own."""

from __future__ import annotations

import re
from typing import Any

from cos.corpus import globs
from cos.record import Record

_BLOCK = re.compile(
    r"(?P<lead>(?:\s*<!--(?:(?!-->).)*-->)?\s*?)^---[ \t]*\n(?P<body>.*?)^(?:---|\.\.\.)[ \t]*(?:\n|\Z)",
    re.DOTALL | re.MULTILINE,
)
_KEY = re.compile(r"""["']?([A-Za-z_][\w-]*)["']?[ \t]*:(.*)""")
_PROSE = r"(?m)^#+ \S.*\n\n|^(?![\w\"'-]+[ \t]*:)[^\s#{}\]-]"
_KNOWN_KEY = r"(?im)^\s*(paths|always|description|globs|applyTo|alwaysApply|trigger|inclusion|title|name)\s*:"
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
    faults: tuple[
        tuple[int, bool, str], ...
    ] = ()  # Line within the body, whether it is an error, message.


def find(text: str) -> Block:
    found = _BLOCK.match(text)
    if found is None or _ANCHORED_HEADING.search(found["body"]):
        return Block()
    lines = (line.strip() for line in found["body"].split("\n"))
    first = next((line for line in lines if line and not line.startswith("#")), "{}")
    if not (first.startswith("{") or _KEY.match(first)):
        return Block()  # Prose between two horizontal rules.
    if re.search(_PROSE, found["body"]) and not re.search(_KNOWN_KEY, found["body"]):
        return Block()
    return Block(
        found["body"], text.count("\n", 0, found.start("body")) + 1, found.end(), found["lead"]
    )


def unclosed(text: str) -> bool:
    return (
        re.match(r"\s*---[ \t]*\n\s*[A-Za-z_][\w-]*[ \t]*:", text) is not None
        and not find(text).end
    )


def entries(body: str) -> list[Entry]:
    lines = body.split("\n")[:-1]
    indent = next(
        (len(line) - len(line.lstrip()) for line in lines if _KEY.match(line.lstrip())), 0
    )
    found: list[Entry] = []
    for number, line in enumerate(lines):
        line = line[indent:] if line[:indent].isspace() else line
        if key := _KEY.match(line):
            found.append(Entry(key[1].lower(), number, line + "\n", key[2]))
        elif found:
            found[-1] = found[-1].but(
                text=f"{found[-1].text}{line}\n", raw=f"{found[-1].raw}\n{line}"
            )
        else:
            found.append(Entry("", number, line + "\n", ""))
    return found


def value(entry: Entry) -> object:
    """YAML where the entry is YAML, with every scalar a string; else what was typed."""
    import yaml

    raw = entry.raw.expandtabs(2)
    try:
        if not re.search(
            r"(?:^|[\[,-])\s*[!&*{]", raw
        ):  # These start globs here, never tags, aliases or maps.
            return yaml.load(f"key: {raw}", yaml.BaseLoader)["key"]
    except (yaml.YAMLError, RecursionError):
        pass
    lines = [bare for line in raw.split("\n") if (bare := re.sub(r"(^|\s)#.*", "", line).strip())]
    if lines and all(line.startswith("-") for line in lines):
        return [line[1:].strip() for line in lines]
    typed = " ".join(lines[1:] if lines and re.fullmatch(r"[|>][+-]?", lines[0]) else lines)
    if typed.startswith("[") and "]" not in typed:
        raise ValueError("the list has no closing ]")
    return typed


def patterns(given: object) -> object:
    """Globs from a string, a comma list, a bracketed list or a list of those."""
    if isinstance(given, str):
        if given.startswith("[") and given.endswith("]"):
            given = given[1:-1]
        return [] if given in ("null", "~") else globs.split(given.strip().replace("\n", ","))
    if isinstance(given, list) and all(isinstance(item, str) for item in given):
        return [pattern for item in given for pattern in globs.split(item)]
    return given


def read(body: str) -> Header:
    """Check the keys that cos knows. Other tools' keys may stay."""
    from pydantic import TypeAdapter, ValidationError

    kinds: dict[str, Any] = {"paths": tuple[str, ...], "always": bool, "description": str}
    values: dict[str, Any] = {}
    faults = []
    for entry in entries(body):
        if entry.key in ("path", "glob", "alway", "allways"):
            meant = "always" if entry.key.startswith("a") else "paths"
            faults.append(
                (entry.line, False, f"cos does not read `{entry.key}`; did you mean `{meant}`?")
            )
        if not entry.key and entry.text.lstrip().startswith("{") and entry.text.strip() != "{}":
            faults.append(
                (entry.line, True, "cos reads one `key: value` per line, not a {...} mapping")
            )
        if entry.key not in kinds:
            continue
        try:
            if entry.key in values:
                raise ValueError("the key is given twice")
            given = patterns(value(entry)) if entry.key == "paths" else value(entry)
            values["paths_line"] = (
                entry.line if entry.key == "paths" else values.get("paths_line", 0)
            )
            if given:
                values[entry.key] = TypeAdapter(kinds[entry.key]).validate_python(given)
        except ValidationError as error:
            faults.append((entry.line, True, f"`{entry.key}`: {error.errors()[0]['msg'].lower()}"))
        except ValueError as error:
            faults.append((entry.line, True, f"`{entry.key}`: {error}"))
    return Header(**values, faults=tuple(faults))
