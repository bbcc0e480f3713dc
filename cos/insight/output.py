"""Writing a command's result to the file that a person named."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable

from cos.files import write_pieces
from cos.model import CosError, UsageError

_START = 4096  # Characters that are enough to tell a file's kind.


def is_standard_output(path: str) -> bool:
    return path in ("-", "/dev/stdout")


def write(path: str, pieces: Iterable[str], kind: str, is_of_kind: Callable[[str], bool]) -> None:
    """Write a new file, or replace an empty one or one whose start passes `is_of_kind`."""
    if is_standard_output(path):
        sys.stdout.writelines(pieces)
        return
    if os.path.isdir(path) or not os.path.isdir(os.path.dirname(path) or "."):
        raise UsageError(f"cannot write to {path}", "name a file in a folder that exists")
    if os.path.exists(path) and not os.path.isfile(path):
        # A device or a pipe is written to. Replacing it would destroy it.
        with open(path, "w", encoding="utf-8") as stream:
            stream.writelines(pieces)
        return
    if os.path.exists(path):
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            start = file.read(_START)
        if start and not is_of_kind(start):
            raise CosError(
                f"{path} exists and is not {kind}, so it was left as it is",
                "name another file, or remove that one first",
            )
    write_pieces(path, pieces)
