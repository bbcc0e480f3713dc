"""Catching a judge that reads the person's checkout, by whatever way it gets there."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import AbstractContextManager

from cos.loop import handover, reads
from cos.loop.environment import NEW_VENV
from cos.loop.plan import SETUP, Stop
from cos.loop.workspace import Workspace
from cos.model import some
from cos.project import within

_TRIALS = 2
_EXTRA_PAUSE = 0.5  # Seconds.


class StrayReads:
    """The system tells that a file was read, but not by whom, and the person may be at work.

    So a file counts only if it is read again whenever the judge runs, and never in between.
    """

    def __init__(self, workspace: Workspace, governing: list[str]) -> None:
        """cos itself may read the `governing` paths in the person's checkout."""
        self._workspace = workspace
        self._no_work = [*governing, workspace.merger.tasks, workspace.merger.progress]
        self._no_work += map(workspace.from_root, handover.STEERING)

    def watching(self) -> AbstractContextManager[set[str]]:
        paths = set()
        for path in self._workspace.sources:
            if not any(within(path, one) for one in self._no_work):
                paths.add(path)
        return reads.watching(self._workspace.home.git_top, paths)

    def stop_if_the_judges(self, suspects: set[str], run_again: Callable[[], object]) -> None:
        """`suspects` were read while the judge ran."""
        top = self._workspace.home.git_top
        for _ in range(_TRIALS):
            if not suspects:
                return
            start = time.monotonic()
            with reads.watching(top, suspects) as read_again:
                run_again()
            if not read_again:
                return
            with reads.watching(top, read_again) as read_by_others:
                time.sleep(time.monotonic() - start + _EXTRA_PAUSE)
            suspects = read_again - read_by_others
        if suspects:
            raise Stop(
                f"the judge reads {some(sorted(suspects))} in your own checkout, so it would not "
                f"see an agent's work\n  {_remedy(suspects)}"
            )


def _remedy(paths: set[str]) -> str:
    if any(path.endswith(".py") for path in paths):
        return (
            "Let it use .venv in place of its present environment, and put this line in "
            f"{SETUP}, with the packages that the tests need at its end: {NEW_VENV}"
        )
    return (
        "A path, a link or a global install leads it there. Let it name the project by a "
        f"relative path, or let {SETUP} install the project in its own folder."
    )
