"""What a file will hold after an edit tool has run."""

from __future__ import annotations

import json

from cos.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cos.model import Json

# The names that tools give to the two sides of a replacement.
_PAIRS = (
    ("old_string", "new_string"),
    ("oldText", "newText"),
    ("old_str", "new_str"),
    ("oldString", "newString"),
)
_WHOLE_TEXT = ("content", "file_text")


class Whole(Record):
    text: str


class Removal(Record):
    pass


class Replacement(Record):
    old: str
    new: str
    is_everywhere: bool = False


class Replacements(Record):
    parts: tuple[Replacement, ...]


class Hunk(Record):
    """Lines that take the place of others. Both sides have the lines around the change."""

    heading: str  # A line that stands above them. It may be empty.
    old: tuple[str, ...]
    new: tuple[str, ...]


class Hunks(Record):
    parts: tuple[Hunk, ...]


class Cell(Record):
    """New text for a notebook."""

    source: str
    replaces: str  # A cell's id. Empty if the cell is added.


How = Whole | Removal | Replacements | Hunks | Cell


class Draft(Record):
    path: str  # As the call names it.
    how: How
    moves_to: str = ""


class Result(Record):
    text: str | None  # None if the file goes.
    # If not, the old text was not found as it was given, and the new lines stand at the end.
    # Hosts forgive such things as other quotes, so the edit may well go through.
    is_exact: bool = True


def by_arguments(path: str, tool: str, arguments: Json) -> list[Draft]:
    """None at all if the arguments do not show what will be written."""
    if "new_source" in arguments:
        replaces = "" if arguments.get("edit_mode") == "insert" else arguments.get("cell_id")
        source = "" if arguments.get("edit_mode") == "delete" else arguments["new_source"]
        return [Draft(path, Cell(str(source), str(replaces or "")))]
    edits = arguments.get("edits")
    parts = [_replacement(edit) for edit in (edits if isinstance(edits, list) else [arguments])]
    if parts and all(parts):
        return [Draft(path, Replacements(tuple(filter(None, parts))))]
    writes_it_whole = any(word in tool.lower() for word in ("write", "create"))
    for key in _WHOLE_TEXT:
        if writes_it_whole and isinstance(arguments.get(key), str):
            return [Draft(path, Whole(arguments[key]))]
    return []


def _replacement(edit: object) -> Replacement | None:
    if not isinstance(edit, dict):
        return None
    for old, new in _PAIRS:
        if isinstance(edit.get(old), str) and isinstance(edit.get(new), str):
            is_everywhere = any(map(edit.get, ("replace_all", "replaceAll", "allow_multiple")))
            sides = [edit[key].replace("\r\n", "\n") for key in (old, new)]
            return Replacement(sides[0], sides[1], is_everywhere)
    return None


def applied(how: How, text: str) -> Result:
    """`text` is what the file holds now, with plain line ends. It is empty if there is no file."""
    match how:
        case Whole(new):
            return Result(new)
        case Removal():
            return Result(None)
        case Replacements(parts):
            return _replaced(parts, text)
        case Hunks(hunks):
            return _patched(hunks, text)
        case Cell():
            return _with_a_cell(how, text)


def _replaced(parts: tuple[Replacement, ...], text: str) -> Result:
    strays: list[str] = []
    for part in parts:
        if part.old in text and (part.old or not text):
            text = text.replace(part.old, part.new, -1 if part.is_everywhere else 1)
        else:
            strays += _only_new(part.old.split("\n"), part.new.split("\n"))
    return _with_strays(text, strays)


def _patched(hunks: tuple[Hunk, ...], text: str) -> Result:
    lines = text.removesuffix("\n").split("\n") if text else []
    strays: list[str] = []
    start = 0
    for hunk in hunks:
        if hunk.heading and (below := _position((hunk.heading,), lines, start)) is not None:
            start = below + 1
        at = _position(hunk.old, lines, start) if hunk.old else len(lines)
        if at is None:
            strays += _only_new(list(hunk.old), list(hunk.new))
        else:
            lines[at : at + len(hunk.old)] = hunk.new
            start = at + len(hunk.new)
    return _with_strays("".join(f"{line}\n" for line in lines), strays)


def _position(wanted: tuple[str, ...], lines: list[str], start: int) -> int | None:
    """As Codex seeks them: as they are, and then without the spaces around them."""
    for form in (str, str.strip):
        sought = list(map(form, wanted))
        present = list(map(form, lines))
        for at in range(start, len(present)):
            if present[at] == sought[0] and present[at : at + len(sought)] == sought:
                return at
    return None


def _only_new(old: list[str], new: list[str]) -> list[str]:
    known = set(map(str.strip, old))
    return [line for line in new if line.strip() not in known]


def _with_strays(text: str, strays: list[str]) -> Result:
    if not strays:
        return Result(text)
    return Result("\n".join([text, *strays]), is_exact=False)


def _with_a_cell(cell: Cell, text: str) -> Result:
    try:
        cells = json.loads(text)["cells"]
        # A cell with no id of its own is known by its position.
        names = [(one.get("id"), f"cell-{at}") for at, one in enumerate(cells)]
    except (ValueError, LookupError, TypeError, AttributeError):
        return Result(text)  # The tool refuses such a file.
    kept = [one for one, known in zip(cells, names, strict=True) if cell.replaces not in known]
    return Result(json.dumps({"cells": [*kept, {"source": cell.source}]}), is_exact=False)
