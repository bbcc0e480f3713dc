"""Which hook files Codex discards whole. It reads them more strictly than Claude Code does."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from typing import Any

from cos.files import BOM
from cos.hosts.installing.settings_file import SettingsFile

# Each type of handler, with the fields that it needs.
_HANDLERS = {"command": ("command",), "mcp_tool": ("server", "tool"), "prompt": (), "agent": ()}
_COMMAND_FIELDS = {"timeout": int, "async": bool, "statusMessage": str}


def repairs(file: SettingsFile, events: Iterable[str]) -> list[str]:
    """What a person has to change before Codex reads the file. Empty if it reads it now.

    Codex skips the events that it does not know, so only the known `events` are checked.
    """
    return list(dict.fromkeys(_repairs(file, events)))


def _repairs(file: SettingsFile, events: Iterable[str]) -> Iterator[str]:
    if file.text.startswith(BOM):
        yield "save it without a byte order mark"
    for key in sorted(file.data.keys() - {"hooks", "description"}):
        yield f"remove the key {key}"
    if not isinstance(file.data.get("description"), str | None):
        yield "make `description` a string"
    for event in events:
        for group in file.data.get("hooks", {}).get(event, ()):
            if not isinstance(group.get("matcher"), str | None):
                yield f"make the `matcher` under {event} a string"
            for handler in group.get("hooks", ()):
                yield from _handler_repairs(handler, f"the hook under {event}")


def _handler_repairs(handler: Any, name: str) -> Iterator[str]:
    if not isinstance(handler, dict) or str(handler.get("type")) not in _HANDLERS:
        yield f"give {name} one of the types {', '.join(_HANDLERS)}"
        return
    try:
        json.dumps(handler, ensure_ascii=False, allow_nan=False).encode()
    except ValueError:
        yield f"remove the half of a surrogate pair, or the NaN, from {name}"
    for field in _HANDLERS[handler["type"]]:
        if not isinstance(handler.get(field), str):
            yield f"give {name} a `{field}`"
    if handler["type"] != "command":
        return
    for field, kind in _COMMAND_FIELDS.items():
        value = handler.get(field)
        is_negative = isinstance(value, int) and value < 0
        if value is not None and (type(value) is not kind or is_negative):
            yield f"correct the `{field}` of {name}"
