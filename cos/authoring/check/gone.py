"""Evidence that a path which is not there is a fault: git once had it, and does not ignore it."""

from __future__ import annotations

import json
import os

from cos.corpus.agent_files.places import folders_above
from cos.project import Project, git
from cos.store.index import Index

# Along the first parents, a file that came and went within one branch was never the project's.
_ADDED = ("--first-parent", "-m", "--root", "--no-renames", "--diff-filter=A")
_ONLY_NAMES = ("-z", "--format=", "--name-only", "--relative", "--no-show-signature")
# check-ignore refuses the literal pathspecs that `git` asks for by default.
_IGNORED = ("--no-literal-pathspecs", "check-ignore", "--no-index", "-z", "--stdin")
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
    from zlib import crc32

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


def perhaps_elsewhere(project: Project, paths: set[str]) -> set[str]:
    """Those that another checkout may well have: git ignores them, or they lie in a submodule."""
    found = {path for path in paths if "/node_modules/" in f"/{path}"}
    if not project.git_top:
        return found
    asked = {}
    for path in paths:
        # git gives up at a path that leads through a link, so it is asked about the real one.
        real = project.relative(project.path(path))
        folders = folders_above(path)[1:]
        if real is None or any(_is_an_absent_submodule(project, folder) for folder in folders):
            found.add(path)
        else:
            asked[path] = f"./{real}"
    if asked:
        printed = git(project.root, *_IGNORED, stdin="\0".join(asked.values()), check=False)
        ignored = set(printed.split("\0"))
        found.update(path for path, real in asked.items() if real in ignored)
    return found


def _is_an_absent_submodule(project: Project, folder: str) -> bool:
    """Until a submodule is fetched, its folder is empty."""
    path = project.path(folder)
    if not os.path.isdir(path) or os.listdir(path):
        return False
    return git(project.root, "ls-files", "--stage", "--", folder).startswith(_SUBMODULE)
