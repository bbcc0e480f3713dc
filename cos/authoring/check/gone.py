"""Evidence that a path which is not there is a fault: git once had it, and does not ignore it."""

from __future__ import annotations

import json
import os
from zlib import crc32

from cos.corpus.agent_files.places import folders_above
from cos.project import Project, git
from cos.store.index import Index

# Along the first parents, a file that came and went within one branch was never the project's.
_ADDED = ("--first-parent", "-m", "--root", "--no-renames", "--diff-filter=A")
_ONLY_NAMES = ("-z", "--format=", "--name-only", "--relative", "--no-show-signature")
_SUBMODULE = "160000"  # Its mode in git.


def once_tracked(index: Index, paths: set[str]) -> set[str]:
    """Those that some commit has added. A folder ends in a slash."""
    project = index.project
    if not (paths and project.git_top):
        return set()
    asked = sorted(paths)
    head = git(project.root, "rev-parse", "--verify", "--quiet", "HEAD", check=False).strip()
    if not head:
        return set()
    # The whole history is read once. After that only the newer commits are.
    key = f"once tracked {crc32(json.dumps(asked).encode())}"
    read_at, found = index.derived(key, lambda: (head, _added(project, asked, head)))
    if read_at != head:
        found += _added(project, asked, head, f"^{read_at}")
    return set(found)


def _added(project: Project, paths: list[str], *commits: str) -> list[str]:
    options = (*_ADDED, *_ONLY_NAMES, "--no-follow", "--ignore-missing", "--stdin")
    request = "\n".join([*commits, "--", *paths, ""])
    # A clone may lack some of its history, and then gives no evidence from that part.
    printed = git(project.root, "log", *options, stdin=request, check=False)
    added = set()
    for name in printed.split("\0"):
        added.update([name, *folders_above(name)])
    return [path for path in paths if path in added]


def may_be_elsewhere(project: Project, path: str) -> bool:
    """Whether another checkout may well have it: git ignores it, or it lies in a submodule."""
    if "/node_modules/" in f"/{path}":
        return True
    if not project.git_top:
        return False
    if any(_is_an_absent_submodule(project, folder) for folder in folders_above(path)[1:]):
        return True
    # check-ignore refuses the literal pathspecs that `git` asks for by default.
    command = ("--no-literal-pathspecs", "check-ignore", "--no-index", "--", f"./{path}")
    return bool(git(project.root, *command, check=False))


def _is_an_absent_submodule(project: Project, folder: str) -> bool:
    """Until a submodule is fetched, its folder is empty."""
    path = project.path(folder)
    if not os.path.isdir(path) or os.listdir(path):
        return False
    return git(project.root, "ls-files", "--stage", "--", folder).startswith(_SUBMODULE)
