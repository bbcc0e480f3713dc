"""Printing: data on standard output, messages and progress on standard error."""

from __future__ import annotations

import io
import os
import sys
import time

from cos.model import count

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator, Sequence
    from typing import TypeVar

    from _typeshed import ReadableBuffer

    Item = TypeVar("Item")

LONG_WORK = 300  # Items. Less is done before a progress bar could be loaded.
# Text from files and agents must not steer the terminal.
CONTROLS = dict.fromkeys([*range(32), *range(127, 160)], " ")


class _Output(io.FileIO):
    """A standard stream that drops what nobody reads any more.

    So `cos check | head -1` does all its work, and exits as it would have without the pipe.
    """

    def write(self, data: ReadableBuffer, /) -> int:
        try:
            return super().write(data)
        except OSError as error:
            # Data lost to a full disk is a failure. A lost message has nowhere to be reported.
            if isinstance(error, BrokenPipeError) or self.fileno() == 2:
                return memoryview(data).nbytes
            raise


def open_streams() -> None:
    """Make the standard streams safe to use: UTF-8, never closed, and never a broken pipe."""
    for number, stream in enumerate((sys.stdin, sys.stdout, sys.stderr)):
        if stream is None:
            # This also keeps the next file that is opened from taking the stream's number.
            os.dup2(os.open(os.devnull, os.O_RDWR), number)
            os.set_inheritable(number, True)
    if sys.stdin is None:
        sys.stdin = io.TextIOWrapper(io.BufferedReader(io.FileIO(0, closefd=False)))
    is_watched = os.isatty(1) or bool(os.environ.get("PYTHONUNBUFFERED"))
    sys.stdout = _text_stream(1, "replace", line_buffering=is_watched)
    sys.stderr = _text_stream(2, "backslashreplace", line_buffering=True)


def _text_stream(number: int, errors: str, line_buffering: bool) -> io.TextIOWrapper:
    buffer = io.BufferedWriter(_Output(number, "w", closefd=False))
    return io.TextIOWrapper(buffer, "utf-8", errors, line_buffering=line_buffering)


def say(message: object) -> None:
    sys.stdout.flush()  # Where both streams go to one place, they keep their order.
    print(message, file=sys.stderr)


def can_ask() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def print_json(value: object) -> None:
    import json

    if sys.stdout.isatty():
        print(json.dumps(value, ensure_ascii=False, indent=2))
    else:
        sys.stdout.writelines(_in_pieces(value, json.JSONEncoder(ensure_ascii=False).encode))
        print()


def _in_pieces(value: object, encode: Callable[[object], str]) -> Iterator[str]:
    """As one string, a large report would double the memory. `json.dump` skips the C encoder."""
    if isinstance(value, dict):
        yield "{"
        for number, (key, item) in enumerate(value.items()):
            yield f"{', ' if number else ''}{encode(str(key))}: "
            yield from _in_pieces(item, encode)
        yield "}"
    elif isinstance(value, list):
        yield "["
        for number, item in enumerate(value):
            yield f"{', ' if number else ''}{encode(item)}"
        yield "]"
    else:
        yield encode(value)


def print_table(title: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A fitted table on a terminal; in a pipe, one whole row per line with tabs between cells."""
    rows = list(rows)
    cells = [[str(cell).translate(CONTROLS) for cell in row] for row in rows]
    if not sys.stdout.isatty():
        if title:
            print(f"# {title}")
        print("\n".join(map("\t".join, [columns, *cells])))
        return
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(title_justify="left", box=None, pad_edge=False)
    if title:
        table.title = Text(title, "bold")
    for at, name in enumerate(columns):
        numeric = bool(rows) and isinstance(rows[0][at], int)
        # A short word such as an id must stay whole, so that it can be copied.
        longest = max((len(word) for row in cells for word in row[at].split()), default=0)
        table.add_column(
            name,
            justify="right" if numeric else "left",
            header_style="cyan",
            overflow="fold",
            min_width=min(longest, 24),
        )
    for row in cells:
        table.add_row(*map(Text, row))
    Console().print(table, "", crop=False)


def progress(items: Sequence[Item], label: str, least: int = LONG_WORK) -> Iterable[Item]:
    if len(items) < least or not sys.stderr.isatty():
        return items
    from rich.console import Console
    from rich.progress import track

    return track(items, label, console=Console(stderr=True), transient=True)


def ago(at: float) -> str:
    seconds = max(0, int(time.time() - at))
    for unit, length in (("day", 86_400), ("hour", 3_600), ("minute", 60)):
        if seconds >= length:
            return f"{count(seconds // length, unit)} ago"
    return "just now"
