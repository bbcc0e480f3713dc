"""Whether a change of globs, or of files' names, leaves some file without a check that it had."""

from __future__ import annotations

import os
from functools import cached_property

from cos.checks.losses import is_as_strong
from cos.checks.scopes import is_rule_text
from cos.corpus.demands import Check
from cos.project import git
from cos.store import matching
from cos.store.index import Index

Glob = tuple[str, str, str, str]


class Coverage:
    def __init__(self, index: Index, present: list[Check], base: str) -> None:
        self._index = index
        self._present = present
        self._base = base

    def still_holds(self, old: Check) -> bool:
        """Whether each file that it covered has such a check now, also under a new name."""
        heirs = [new for new in self._present if is_as_strong(new, old)]
        if not (heirs and old.covers_files):
            return False
        files = [path for path in self._files if self._covers(old, path)]
        files += [new for former, new in self._renames.items() if self._covers(old, former)]
        files = [path for path in files if not is_rule_text(self._index, path)]
        return bool(files) and all(self._any_covers(heirs, path) for path in files)

    def left_behind(self, changed: list[str]) -> list[Check]:
        """Those with a glob whose files have all gone, some of them by moving elsewhere."""
        gone = [path for path in changed if not os.path.lexists(self._index.project.path(path))]
        found = []
        for check in self._present if gone else ():
            if any(self._was_left(check, glob, gone) for glob in check.globs):
                found.append(check)
        return found

    def partly_left(self, changed: list[str]) -> dict[Check, list[str]]:
        """Each with the new names of the files that have moved out of its reach."""
        found: dict[Check, list[str]] = {}
        if all(os.path.lexists(self._index.project.path(path)) for path in changed):
            return found
        for check in self._present:
            moved = [new for former, new in self._renames.items() if self._covers(check, former)]
            if not (moved and check.covers_files):
                continue
            alike = [one for one in self._present if is_as_strong(one, check)]
            if unreached := [path for path in moved if not self._any_covers(alike, path)]:
                found[check] = unreached
        return found

    def _was_left(self, check: Check, glob: Glob, gone: list[str]) -> bool:
        former = [path for path in gone if self._matches(glob, path)]
        moved = [self._renames[path] for path in former if path in self._renames]
        alike = [one for one in self._present if is_as_strong(one, check)]
        if all(self._any_covers(alike, path) for path in moved):
            return False
        return not any(self._matches(glob, path) for path in self._files)

    def _any_covers(self, checks: list[Check], path: str) -> bool:
        return any(self._covers(check, path) for check in checks)

    def _covers(self, check: Check, path: str) -> bool:
        return not check.globs or any(self._matches(glob, path) for glob in check.globs)

    def _matches(self, glob: Glob, path: str) -> bool:
        return matching.glob_matches(self._index, path, *glob)

    @cached_property
    def _files(self) -> list[str]:
        project = self._index.project
        names = git(project.root, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
        return [name for name in names.split("\0") if name and os.path.lexists(project.path(name))]

    @cached_property
    def _renames(self) -> dict[str, str]:
        """Each former name with the new one."""
        options = ("-z", "--name-status", "--relative", "--find-renames", "--diff-filter=R")
        fields = git(self._index.project.root, "diff", *options, self._base, "--").split("\0")
        return dict(zip(fields[1::3], fields[2::3], strict=True))
