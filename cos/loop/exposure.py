"""Keeping the person's ignored files ignored when the loop's work changes a `.gitignore`."""

from __future__ import annotations

import os
import tempfile
from contextlib import suppress
from dataclasses import dataclass, field

from cos.loop.branch import Branch
from cos.loop.git import Version, holders
from cos.loop.ignoring import ignored_in, is_ignore_file
from cos.loop.merging import Conflict
from cos.loop.snapshots import read_version
from cos.model import some
from cos.setup import git_exclude


@dataclass
class Exposure:
    """What git ignores now, and would not after a merge. A folder's name ends with a slash."""

    excluded: list[str] = field(default_factory=list)  # These are now in `.git/info/exclude`.
    exposed: list[str] = field(default_factory=list)  # A `!` line outranks that file.


def keep_ignored(branch: Branch) -> Exposure:
    """It asks the person's checkout, since the copy lacks caches, large files and later ones."""
    merged = _merged_ignore_files(branch)
    if not merged:
        return Exposure()
    status = branch.git.names(
        "status", "--porcelain", "-z", "-unormal", "--no-renames", "--ignored=matching"
    )
    ignored = [entry[3:] for entry in status if entry.startswith("!!")]
    with tempfile.TemporaryDirectory() as folder:
        _lay_out(branch.home.git_top, folder, ignored, merged)
        at_risk = _not_ignored(branch, folder, ignored)
        git_exclude.add_names(branch.home, at_risk)
        exposed = _not_ignored(branch, folder, at_risk)
    return Exposure([name for name in at_risk if name not in exposed], exposed)


def about_excluded(names: list[str]) -> str:
    return (
        f"After the loop's work .gitignore no longer covers {some(names)}, "
        "so .git/info/exclude now does. To undo that, delete each name's line there."
    )


def about_exposed(names: list[str]) -> str:
    return f"{some(names)}: a `!` line in the loop's .gitignore would let git commit this"


def _merged_ignore_files(branch: Branch) -> dict[str, Version | None]:
    """Those that the work changes, as they will be in the person's checkout."""
    git = branch.git
    merged = {}
    for path, (before, after) in branch.unmerged(branch.tip()).items():
        if is_ignore_file(path):
            on_disk = read_version(os.path.join(branch.home.git_top, path))
            version = git.read(after, path)
            # The person may settle a conflict by taking the loop's version.
            with suppress(Conflict):
                version = branch.merger.file(path, git.read(before, path), version, on_disk)
            merged[path] = version
    return merged


def _lay_out(top: str, folder: str, ignored: list[str], merged: dict[str, Version | None]) -> None:
    """Git needs only the folders and their `.gitignore` files to answer."""
    for holder in {"", *(holder for name in ignored for holder in holders(name))}:
        os.makedirs(os.path.join(folder, holder), exist_ok=True)
        path = os.path.join(holder, ".gitignore")
        version = merged.get(path, read_version(os.path.join(top, path)))
        if version and not version.is_link:
            with open(os.path.join(folder, path), "wb") as file:
                file.write(version.data)


def _not_ignored(branch: Branch, folder: str, names: list[str]) -> list[str]:
    # With its slash, a folder would count as ignored by `folder/*`, which allows exceptions.
    paths = {name.rstrip("/"): name for name in names}
    ignored = ignored_in(branch.home.git_common, folder, paths)
    return [name for path, name in paths.items() if path not in ignored]
