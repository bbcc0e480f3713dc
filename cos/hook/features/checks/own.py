"""The changes that are the agent's own. Only those are laid to it at the end of its turn."""

from __future__ import annotations

from cos.checks import waivers
from cos.checks.changes import Change, Version, added_lines, on_disk, with_renames
from cos.checks.engine import Engine, Terms, Verdict, Violation
from cos.hook.context import Context
from cos.hook.features.checks.turn import Turn
from cos.project import Project, ignored_by_git
from cos.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping
    from typing import Any


class OwnChanges(Record):
    """Since the last end of a turn. It holds digests and keys, and no text."""

    # For each file, its digest before the first change, or None, and its path if that was another.
    files: dict[str, list[Any]] = {}  # noqa: RUF012
    # For each file, the keys of its added lines that a check may object to. With each stands how
    # often the file had that line before.
    lines: dict[str, dict[str, int]] = {}  # noqa: RUF012
    calls: tuple[str, ...] = ()  # Those that are running, and have left a snapshot.

    def plus(self, engine: Engine, changes: Iterable[Change], has_suspects: bool) -> OwnChanges:
        """Without `has_suspects`, the lines are known to be in order."""
        files = dict(self.files)
        lines = dict(self.lines)
        for change in changes:
            source = change.former_path or change.path
            first = [change.before.digest if change.before else None, change.former_path]
            digest, former_path = files.pop(source, first)
            if digest is not None and change.former_path:
                former_path = former_path or source
            files[change.path] = [digest, "" if former_path == change.path else former_path]
            suspects = lines.pop(source, {})
            if has_suspects:
                suspects = _suspects(engine, change) | suspects
            if suspects:
                lines[change.path] = suspects
        return self.but(files=files, lines=lines)

    def of_lines(self, root: str) -> list[Change]:
        """Each as if the file had held all but the agent's own lines before."""
        found = []
        for path, suspects in self.lines.items():
            if after := on_disk(root, path):
                found.append(Change(path, Version(0, _without(after, suspects)), after))
        return found

    def of_files(self, root: str) -> list[Change]:
        """With no lines."""
        found = []
        for path, (digest, former_path) in self.files.items():
            before = None if digest is None else Version(digest, ())
            now = on_disk(root, path)
            found.append(Change(path, before, now and Version(now.digest, ()), former_path))
        return [change for change in found if not change.is_none]


def _suspects(engine: Engine, change: Change) -> dict[str, int]:
    if change.after is None:
        return {}
    if _enters_a_scope(engine, change):
        change = change.but(before=None)
    assert change.after
    added = added_lines(change)
    positions = {at for _, at in engine.matching_lines(change, added)}
    # A waiver counts less if the agent wrote it.
    positions.update(at for at in added if waivers.SIGN in change.after.lines[at].lower())
    former = list(change.before.keys) if change.before else []
    keys = {change.after.keys[at] for at in positions}
    return {str(key): former.count(key) for key in keys}


def _enters_a_scope(engine: Engine, change: Change) -> bool:
    """Then no check has seen its lines yet. Only git can tell which of them are old."""
    if not (change.former_path and engine.scopes.index.project.git_top):
        return False
    before = engine.scopes.covering(change.former_path)
    return any(check not in before for check in engine.scopes.covering(change.path))


def _without(version: Version, suspects: Mapping[str, int]) -> list[int]:
    allowed = {int(key): number for key, number in suspects.items()}
    kept = []
    for key in version.keys:
        if allowed.get(key, 1):
            kept.append(key)
        if allowed.get(key):
            allowed[key] -= 1
    return kept


def without_old(
    context: Context,
    engine: Engine,
    verdict: Verdict,
    afters: Mapping[str, Version | None],
    base: str,
) -> Verdict:
    """Leave out what `cos verify` would not count, since the commit `base` has it already.

    That is a line that was moved in two steps, a file that was put back, one that git ignores,
    or what came with a merge.
    """
    project = context.project
    paths = {one.file for one in (*verdict.violations, *verdict.waived) if one.file}
    if not (paths and project.git_top):
        return verdict
    paths.update(afters)
    from cos.checks import diffs, merges

    others = merges.under_way(project)
    if base:
        others += merges.since(project, base, context.recall(Turn).time_of_head)
    elif not others and diffs.are_as_committed(project, paths):
        return verdict  # The usual case, for which one quick look is enough.
    changes = _changes_from(project, base or diffs.head_or_nothing(project), paths, afters)
    for commit in others:
        changes = diffs.new_to_both(changes, _changes_from(project, commit, paths, afters))
    in_the_diff = engine.judge(changes, Terms(also_changed=None))
    changed = {path for change in changes for path in change.paths}
    confirmed = set(map(_identity, [*in_the_diff.violations, *in_the_diff.waived]))
    ignored = ignored_by_git(project, paths)

    def is_new(violation: Violation) -> bool:
        is_confirmed = _identity(violation) in confirmed
        if violation.check.kind == "require":
            is_confirmed = not others or violation.file in changed
        return is_confirmed and violation.file not in ignored

    return verdict.but(
        violations=list(filter(is_new, verdict.violations)),
        waived=list(filter(is_new, verdict.waived)),
    )


def _changes_from(
    project: Project, commit: str, paths: set[str], afters: Mapping[str, Version | None]
) -> list[Change]:
    from cos.checks import diffs

    diff = diffs.working_tree(project, commit)
    changes = {change.path: change for change in diff.changes(paths.__contains__)}
    for path in paths - changes.keys():
        now = on_disk(project.root, path)
        changes[path] = Change(path, now, now)
    for path in afters:
        changes[path] = changes[path].but(after=afters[path])
    return with_renames(changes.values())


def _identity(violation: Violation) -> tuple[str, str, str]:
    return violation.check.rule, violation.file, " ".join(violation.excerpt.split())
