"""Copies of all uncommitted work, from `cos away` to `cos back`. Any script may destroy some."""

from __future__ import annotations

import filecmp
import os
import shutil
import time
from pathlib import Path

from cos.project import Project, git

LARGEST = 20_000_000  # Bytes. A larger file is hardly somebody's own writing.


def _folder(project: Project) -> Path:
    return Path(project.state, "before", "away")


def keep(project: Project) -> list[str]:
    """Returns the files that are too large. A second call replaces no copy."""
    too_large = []
    for name in _uncommitted(project):
        source = Path(project.root, name)
        # By its whole path, since the worktrees of a repository share this folder.
        copy = _folder(project) / source.relative_to(source.anchor)
        if source.is_symlink() or not source.is_file() or copy.exists():
            continue
        if source.stat().st_size > LARGEST:
            too_large.append(name)
            continue
        _folder(project).mkdir(mode=0o700, parents=True, exist_ok=True)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, copy)
    return too_large


def _uncommitted(project: Project) -> list[str]:
    if not project.git_top:
        return []
    in_the_tree = ("ls-files", "-z", "--modified", "--others", "--exclude-standard")
    staged = ("diff", "--cached", "--name-only", "--relative", "-z")
    names = git(project.root, *in_the_tree) + git(project.root, *staged)
    return sorted(set(names.split("\0")) - {""})


def settle(project: Project) -> dict[str, str]:
    """Each file that has changed or gone since, with its copy. The other copies are deleted."""
    folder = _folder(project)
    if not folder.is_dir():
        return {}
    lasting = folder.with_name(f"{time.strftime('%Y-%m-%d-%H%M%S')}-{os.getpid()}")
    found = {}
    for copy in sorted(path for path in folder.rglob("*") if path.is_file()):
        below = copy.relative_to(folder)
        source = Path(folder.anchor, below)
        if not (source.is_file() and filecmp.cmp(source, copy, shallow=False)):
            (lasting / below).parent.mkdir(parents=True, exist_ok=True)
            lasting.chmod(0o700)
            found[os.path.relpath(source, project.root)] = str(copy.rename(lasting / below))
    shutil.rmtree(folder)
    return found
