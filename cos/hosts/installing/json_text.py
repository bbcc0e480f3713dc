"""Changing a JSON text while keeping every byte that the change does not concern.

It may have comments. An item that is appended and later removed leaves the text exactly as it was.
"""

from __future__ import annotations

import json
import re
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any

_DECODER = json.JSONDecoder()
_AROUND = "\ufeff \t\r\n"
_GAP = re.compile(r"[ \t\r\n]*,?[ \t\r\n]*")
_COLON = re.compile(r"[ \t\r\n]*:[ \t\r\n]*")
# Strings are matched too, so that the slashes in one start no comment.
_STRING_OR_COMMENT = re.compile(r'"(?:[^"\\]|\\.)*"|(//[^\r\n]*|/\*.*?\*/)', re.S)


@dataclass(frozen=True)
class Verbatim:
    """A value that is to be written as exactly this text."""

    text: str


@dataclass(frozen=True)
class _Item:
    """An object's member or an array's element, as it is written."""

    gap: str  # What precedes it: white space, and a comma unless it is the first.
    key: str
    label: str  # A member's key and colon. An element has none.
    text: str


@dataclass(frozen=True)
class _Layout:
    newline: str
    step: str  # One level of indentation.

    def written(self, value: Any, gap: str) -> str:
        """A new value. It spreads over several lines only if it starts a line."""
        if "\n" not in gap:
            return json.dumps(value)
        indent = gap.rpartition("\n")[2]
        return json.dumps(value, indent=self.step).replace("\n", self.newline + indent)


def comments(text: str) -> list[str]:
    return list(filter(None, _STRING_OR_COMMENT.findall(text)))


def without_comments(text: str) -> str:
    """Spaces take their place, so that every position and line stays the same."""

    def blanked(found: re.Match[str]) -> str:
        return re.sub(r"[^\r\n]", " ", found[0]) if found[1] else found[0]

    return _STRING_OR_COMMENT.sub(blanked, text)


def _body_of(text: str) -> tuple[int, int]:
    """Where the value starts and ends."""
    bare = without_comments(text)
    return len(bare) - len(bare.lstrip(_AROUND)), len(bare.rstrip(_AROUND))


def rewritten(text: str, value: Any) -> str:
    """A valid JSON text, or a blank one, changed so that it holds `value`."""
    indented = re.search(r"\n([ \t]+)\S", text)
    layout = _Layout(
        newline="\r\n" if "\r\n" in text else "\n",
        step=indented[1] if indented else "  ",
    )
    start, end = _body_of(text)
    if start >= end:
        return text + layout.written(value, "\n") + layout.newline
    return text[:start] + _patched(text[start:end], value, "\n", layout) + text[end:]


def source_of(text: str, keys: list[str]) -> str:
    """How the value that some keys lead to is written."""
    start, end = _body_of(text)
    text = text[start:end]
    for key in keys:
        items, _ = _split(text)
        text = next(item.text for item in items if item.key == key)
    return text


def _patched(text: str, value: Any, gap: str, layout: _Layout) -> str:
    if isinstance(value, Verbatim):
        return value.text
    old = json.loads(without_comments(text))
    if _spelling(old) == _spelling(value):
        return text
    if not (old and value and isinstance(old, dict | list) and type(old) is type(value)):
        return layout.written(value, gap)

    items, closing = _split(text)
    separator = _separator(items)
    parts: list[str] = []
    for item, label, new in _paired(items, value):
        if not parts:
            gap = items[0].gap
        elif item is None or item is items[0]:
            gap = separator
        else:
            gap = item.gap
        if item is None:
            parts.append(gap + label + layout.written(new, gap))
        else:
            parts.append(gap + label + _patched(item.text, new, gap, layout))
    return text[0] + "".join(parts) + closing


def _split(text: str) -> tuple[list[_Item], str]:
    """An object's or an array's items, and the text after the last of them."""
    items: list[_Item] = []
    bare = without_comments(text)
    end = 1
    while True:
        start = _past(_GAP, bare, end)
        if start == len(text) - 1:
            return items, text[end:]
        gap = text[end:start]
        key = ""
        value_start = start
        if text[0] == "{":
            key, key_end = _DECODER.raw_decode(bare, start)
            value_start = _past(_COLON, bare, key_end)
        _, end = _DECODER.raw_decode(bare, value_start)
        items.append(_Item(gap, key, text[start:value_start], text[value_start:end]))


def _past(pattern: re.Pattern[str], text: str, start: int) -> int:
    found = pattern.match(text, start)
    assert found, "the text is valid JSON"
    return found.end()


def _separator(items: list[_Item]) -> str:
    if comments(items[-1].gap):
        # Only its last line break and the indentation after that are repeated.
        indented = re.findall(r"\r?\n[ \t]*", items[-1].gap)
        return "," + "".join(indented[-1:] or " ")
    if len(items) > 1:
        return items[-1].gap
    return "," + (items[0].gap or " ")


def _paired(items: list[_Item], value: Any) -> list[tuple[_Item | None, str, Any]]:
    """For each part of the new value: the item that it continues, its label, and the part."""
    pairs: list[tuple[_Item | None, str, Any]] = []
    if isinstance(value, dict):
        by_key = {item.key: item for item in items}
        for key, part in value.items():
            item = by_key.get(key)
            label = item.label if item else f"{json.dumps(key)}: "
            pairs.append((item, label, part))
        return pairs

    old = [_spelling(json.loads(without_comments(item.text))) for item in items]
    new = [_spelling(part) for part in value]
    for _, old_start, old_end, start, end in SequenceMatcher(None, old, new, False).get_opcodes():
        continued = iter(items[old_start:old_end])
        for part in value[start:end]:
            pairs.append((next(continued, None), "", part))
    return pairs


def _spelling(value: Any) -> str:
    """Values are compared by this, since Python takes 1 for true and NaN for unlike itself."""
    return json.dumps(value, default=repr)
