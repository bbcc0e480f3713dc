"""Reading a plain command line straight from a command's signature, since typer takes 16 bare starts."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any


# The parameters for which an empty value means something: no text, or a section to clear.
_MAY_BE_BLANK = (
    *("intent", "target", "title"),
    *("goal", "next_", "stop", "approval", "note"),
    *("setup", "host_arguments"),
)


def is_wrongly_blank(parameter: str, value: object) -> bool:
    """An unset shell variable must not read as "everything", or as an option that was left out."""
    return isinstance(value, str) and not value.strip() and parameter not in _MAY_BE_BLANK


def read(
    command: Callable[..., int], words: Sequence[str]
) -> tuple[list[Any], dict[str, Any]] | None:
    """Arguments for `WORD... --name value --flag`. None leaves help and mistakes to typer.

    An option's default gives its type: False a flag, 0 a number, "" text and None a list.
    """
    defaults = command.__kwdefaults__ or {}
    names = {"--" + name.rstrip("_").replace("_", "-"): name for name in defaults}
    arguments: list[str] = []
    options: dict[str, Any] = {}
    remaining = iter(words)
    for word in remaining:
        if not word.startswith("-"):
            if not word.strip():
                return None
            arguments.append(word)
            continue
        flag, equals, inline = word.partition("=")
        name = names.get(flag)
        if name is None or (defaults[name] is False and equals):
            return None
        if defaults[name] is False:
            options[name] = True
            continue
        value = inline if equals else next(remaining, None)
        if value is None or (
            defaults[name] == 0 and not (value.isascii() and value.isdigit() and len(value) < 19)
        ):
            return None
        if is_wrongly_blank(name, value):
            return None
        if defaults[name] is None:
            options.setdefault(name, []).append(value)
        else:
            options[name] = int(value) if defaults[name] == 0 else value
    if arguments and not command.__code__.co_argcount:
        return None
    return [arguments] if arguments else [], options
