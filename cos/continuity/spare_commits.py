"""Copies of the commits that only this repository has, since a `git gc` can clear them away.

They are kept as git's packs. A reference would hold them too, but it would show in
`git log --all`, and `git push --mirror` would publish it.
"""

from __future__ import annotations

import os
import time

from cos.continuity import safekeeping
from cos.model import CosError
from cos.project import Project, git

_MOST_COMMITS = 1_000
_MOST_BYTES = 100_000_000
_PACK = "pack-"
_TIPS = "packed-"  # Notes of the commits that need no further copy.


def keep(project: Project, tips: list[str]) -> None:
    """All that these lead to, but for what a remote or an earlier copy has."""
    earlier = set()
    for note in safekeeping.notes(project, _TIPS).values():
        earlier.update(note.split())
    new = set(tips) - earlier
    if not new:
        return
    folder = safekeeping.folder_of(project)
    unique = f"{time.time_ns()}-{os.getpid()}"
    objects = _objects(project, [*new, *(f"^{tip}" for tip in earlier)])
    if objects and _size(project, objects) <= _MOST_BYTES:
        pack = git(project.root, "pack-objects", "-q", "--stdout", stdin=_lines(objects))
        safekeeping.write_note(project, os.path.join(folder, _PACK + unique), pack)
    safekeeping.write_note(project, os.path.join(folder, _TIPS + unique), _lines(sorted(new)))


def _lines(words: list[str]) -> str:
    return "".join(f"{word}\n" for word in words)


def _objects(project: Project, revisions: list[str]) -> list[str]:
    has_a_remote = git(project.root, "for-each-ref", "--count=1", "refs/remotes")
    # With no remote, the copy would hold the whole history.
    elsewhere = "--remotes" if has_a_remote else "HEAD"
    options = (
        "--objects",
        "--no-object-names",
        f"--max-count={_MOST_COMMITS}",
        "--ignore-missing",
        "--missing=allow-any",  # A partial clone would fetch what it lacks.
    )
    words = ("rev-list", *options, "--stdin", "--not", elsewhere, "--")
    return git(project.root, *words, stdin=_lines(revisions)).split()


def _size(project: Project, objects: list[str]) -> int:
    words = ("cat-file", "--batch-check=%(objectsize:disk)")
    return sum(map(int, git(project.root, *words, stdin=_lines(objects)).split()))


def bring_back(project: Project, commits: list[str]) -> set[str]:
    """Gives git those that it has cleared away. Returns those that are lost all the same."""
    if not commits:
        return set()
    answers = git(project.root, "cat-file", "--batch-check", stdin=_lines(commits)).split("\n")
    cleared = {answer.split()[0] for answer in answers if answer.endswith(" missing")}
    if not cleared:
        return set()
    for pack in safekeeping.notes(project, _PACK).values():
        git(project.root, "unpack-objects", "-q", stdin=pack)
    return {commit for commit in cleared if not _is_whole(project, commit)}


def _is_whole(project: Project, commit: str) -> bool:
    try:
        git(project.root, "rev-list", "--objects", "--quiet", commit, "--not", "--all", "--")
    except CosError:
        return False  # git has no other way to say that something is missing.
    return True
