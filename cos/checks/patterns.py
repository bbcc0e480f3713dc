"""Looking for forbidden text, so that no pattern can hang its caller."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import re

from cos.corpus.demands import ForbidRegex, Pattern

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import NoReturn

# Seconds of CPU time, so that a busy machine gives the same verdict.
_FIRST_PATIENCE = 0.5
_LEAST_PATIENCE = 0.02
_FOR_EACH_CHARACTER = 1e-6


class _TooSlow(Exception):
    pass


def _interrupt(*_: object) -> NoReturn:
    raise _TooSlow


class Matcher:
    """It uses a timer's signal, which Python's regexes heed. So it runs in the main thread only."""

    def __init__(self) -> None:
        self.too_slow: set[Pattern] = set()  # They are not tried again.
        self._patience = _FIRST_PATIENCE

    def lines_with(self, pattern: Pattern, lines: Sequence[str], whole: str) -> list[int]:
        """The positions of the lines that hold a pattern. `whole` is those lines, joined."""
        if not isinstance(pattern, ForbidRegex):
            if pattern.written not in whole:
                return []
            return [at for at, line in enumerate(lines) if pattern.written in line]
        if pattern in self.too_slow:
            return []
        search = re.compile(pattern.regex).search
        _signal.signal(_signal.SIGVTALRM, _interrupt)
        try:
            limit = self._patience + len(whole) * _FOR_EACH_CHARACTER
            _signal.setitimer(_signal.ITIMER_VIRTUAL, limit)
            found = set(filter(search, lines))
            _signal.setitimer(_signal.ITIMER_VIRTUAL, 0)
        except _TooSlow:
            self.too_slow.add(pattern)
            # So even a hundred such patterns take only a few seconds.
            self._patience = max(self._patience / 2, _LEAST_PATIENCE)
            return []
        if not found:
            return []
        return [at for at, line in enumerate(lines) if line in found]
