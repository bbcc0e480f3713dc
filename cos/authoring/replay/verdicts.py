"""What `cos verify` would have said of each past commit."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from functools import partial

from cos.authoring.replay.history import Commit, messages
from cos.checks import diffs, waivers
from cos.checks.changes import Change, with_renames
from cos.checks.diffs import Diff, MissingObject
from cos.checks.engine import Engine, Terms, Verdict
from cos.checks.scopes import Scopes
from cos.corpus.demands import Pattern

# To start git for each commit would take most of the time, and to read all at once the memory.
_FILES_AT_ONCE = 400
_MOST_TIMEOUTS = 20
_LEAST_FOR_A_BAR = 20  # Commits.


def of_each(scopes: Scopes, commits: list[Commit]) -> Iterator[tuple[Commit, Verdict | None]]:
    """Only the commits that touch a covered file. None if the clone lacks such a file."""
    index = scopes.index
    covered = [commit for commit in commits if any(map(scopes.covering, commit.paths))]
    message_of = messages(index.project, covered)
    engine = Engine(scopes)
    timeouts: Counter[Pattern] = Counter()
    shown = index.progress(covered, "Trying checks", least=_LEAST_FOR_A_BAR)
    for commit, changes in zip(shown, _changes(scopes, covered), strict=True):
        if changes is None:
            yield commit, None
            continue
        given = waivers.in_text(message_of[commit.id])
        terms = Terms(given, also_changed=partial(list, commit.paths))
        yield commit, engine.judge(with_renames(changes), terms)
        # A pattern that hangs on one commit's lines may do well on the next. But each try costs.
        timeouts.update(engine.matcher.too_slow)
        for pattern, number in timeouts.items():
            if number < _MOST_TIMEOUTS:
                engine.matcher.too_slow.discard(pattern)


def _changes(scopes: Scopes, commits: list[Commit]) -> Iterator[list[Change] | None]:
    batch: list[Diff] = []
    files = 0
    for commit in commits:
        blobs = dict(zip(commit.paths, map(diffs.sides, commit.details), strict=True))
        batch.append(Diff(scopes.index.project, blobs))
        files += len(blobs)
        if files >= _FILES_AT_ONCE:
            yield from _read(scopes, batch)
            batch = []
            files = 0
    yield from _read(scopes, batch)


def _read(scopes: Scopes, batch: list[Diff]) -> Iterator[list[Change] | None]:
    try:
        yield from diffs.changes_of_each(scopes.index.project, batch, scopes.covering)
    except MissingObject:
        if len(batch) == 1:
            yield None
            return
        # The other commits can still be judged.
        middle = len(batch) // 2
        yield from _read(scopes, batch[:middle])
        yield from _read(scopes, batch[middle:])
