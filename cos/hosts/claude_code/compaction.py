"""When the client compacts by itself. No event says so, and it is long before the window ends."""

from __future__ import annotations

import os

from cos.hosts import log

_DEFAULT = 400_000  # Tokens, for a model whose window is larger.
_LEAST = 100_000  # The client raises a smaller setting to this.
_FOR_THE_SUMMARY = 20_000
_BUFFER = 13_000
_KEY = "autoCompactWindow"


def point(settings_files: list[str], model: str, window: int, tokens: int) -> int:
    """In tokens. 0 once the context has outgrown it, for then the client goes by something else."""
    chosen = _of_the_environment() or _of_the_settings(settings_files, model) or _DEFAULT
    room = min(max(chosen, _LEAST), window or chosen)
    if tokens > room:
        return 0
    found = room - _FOR_THE_SUMMARY - _BUFFER
    percent = os.environ.get("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE", "").strip()
    if percent.replace(".", "", 1).isdecimal() and float(percent):
        found = min(found, int((room - _FOR_THE_SUMMARY) * float(percent) / 100))
    return max(found, 0)


def _of_the_environment() -> int:
    """It is written as 200000 or 200k."""
    size = os.environ.get("CLAUDE_CODE_AUTO_COMPACT_WINDOW", "").strip().lower()
    digits = size.replace("k", "000").replace("m", "000000")
    return int(digits) if digits.isdecimal() else 0


def _of_the_settings(files: list[str], model: str) -> int:
    """The first file that has it counts. `/autocompact` stores it for one model."""
    for path in files:
        if not (os.path.isfile(path) and os.access(path, os.R_OK)):
            continue
        with open(path, "rb") as file:
            settings = log.row_of(file.read())
        of_the_model = log.dig(settings, "modelSettings", model)
        if size := log.number(of_the_model, _KEY) or log.number(settings, _KEY):
            return size
    return 0
