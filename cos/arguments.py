"""Reading a plain command line without typer, which takes many times as long as Python's start."""

from __future__ import annotations

from cos.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence
    from typing import Any

# The parameters for which an empty value means something: no text, or a section to clear.
_MAY_BE_BLANK = (
    "intent",
    "target",
    "title",
    "goal",
    "next_",
    "stop",
    "approval",
    "note",
    "setup",
    "host_arguments",
)
_MOST_DIGITS = 18  # SQLite stores no larger number.


class Parsed(Record):
    words: list[str]
    options: dict[str, Any]  # By the names of the command's parameters.


def is_wrongly_blank(parameter: str, value: object) -> bool:
    """An unset shell variable must not read as "everything", or as an option that was left out."""
    return isinstance(value, str) and not value.strip() and parameter not in _MAY_BE_BLANK


def read_for(command: Callable[..., int], words: Sequence[str]) -> Parsed | None:
    """The arguments for a function whose keyword-only parameters are a command's options."""
    parsed = read(command.__kwdefaults__ or {}, words)
    takes_words = command.__code__.co_argcount > 0
    if parsed and parsed.words and not takes_words:
        return None
    return parsed


def read(defaults: Mapping[str, object], words: Sequence[str]) -> Parsed | None:
    """Read `WORD... --name value --flag`. None leaves help and mistakes to typer.

    An option's default gives its type: False a flag, 0 a number, "" text and None a list.
    """
    names = {"--" + name.rstrip("_").replace("_", "-"): name for name in defaults}
    parsed = Parsed([], {})
    remaining = iter(words)
    for word in remaining:
        if not word.strip():
            return None
        if not word.startswith("-"):
            parsed.words.append(word)
            continue
        flag, equals, inline = word.partition("=")
        name = names.get(flag)
        if name is None:
            return None
        if defaults[name] is False:
            if equals:
                return None
            parsed.options[name] = True
            continue
        value = inline if equals else next(remaining, None)
        if value is None or is_wrongly_blank(name, value):
            return None
        if defaults[name] is None:
            parsed.options.setdefault(name, []).append(value)
        elif defaults[name] == "":
            parsed.options[name] = value
        elif value.isascii() and value.isdigit() and len(value) <= _MOST_DIGITS:
            parsed.options[name] = int(value)
        else:
            return None
    return parsed
