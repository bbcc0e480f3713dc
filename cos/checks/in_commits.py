"""The waivers in the messages of a branch's commits. Each holds for what its commit changed."""

from __future__ import annotations

from cos.checks import diffs, waivers
from cos.checks.changes import Change, added_lines
from cos.checks.scopes import Scopes
from cos.checks.waivers import OneChange, Waiver
from cos.model import CosError
from cos.project import git


def since(scopes: Scopes, base: str, whole: list[Change]) -> list[Waiver]:
    """`whole` has the changes of the branch as they now stand."""
    project = scopes.index.project
    words = ("log", "-z", "--no-show-signature", "--format=%H%n%B", "-i", f"--grep={waivers.SIGN}")
    final = {change.path: change.after and change.after.digest for change in whole}
    found = []
    for entry in filter(None, git(project.root, *words, f"{base}..HEAD", "--").split("\0")):
        commit, _, message = entry.partition("\n")
        given = waivers.in_text(message)
        if not diffs.commit_of(project, f"{commit}^"):
            raise CosError(
                f"{commit[:7]} waives a rule, but git lacks the commit before it",
                "fetch more of the history; in CI, set `fetch-depth: 0`",
            )
        diff = diffs.between(project, f"{commit}^", commit)
        if not diff.blobs:
            # A commit that changes nothing can only be meant for those before it.
            diff = diffs.between(project, base, commit)
        keys: set[int] = set()
        changed_again = set()
        for change in diff.changes(scopes.covering):
            if change.after:
                keys.update(change.after.keys[at] for at in added_lines(change))
            if final.get(change.path) != (change.after and change.after.digest):
                changed_again.add(change.path)
        extent = OneChange(frozenset(diff.blobs), frozenset(keys), frozenset(changed_again))
        found += [waiver.but(extent=extent) for waiver in given]
    return found
