"""The folder in which a loop works: made at its start, and cleared away at its end or after it."""

from __future__ import annotations

import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock

from cos.files import read_text, write_raw
from cos.loop import commits
from cos.loop.branch import Branch
from cos.loop.ignoring import IgnoreRules
from cos.loop.journal import loops_folder, try_lock
from cos.loop.processes import end_all
from cos.loop.snapshots import Changes, Files, remove_folder
from cos.loop.workspace import Workspace
from cos.model import CosError
from cos.project import HOME_POINTER, within

_ROUND = "round.json"  # How the copy stood when the latest agent began.


def _all_folders() -> str:
    """Not below the checkout: Node, cargo and pytest would walk up and find the person's files."""
    base = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")
    return os.path.realpath(os.path.join(base, "cos", "loops"))


def _lock_path(branch: Branch, folder: str) -> str:
    return os.path.join(loops_folder(branch.home), f"{os.path.basename(folder)}.lock")


@contextmanager
def new_folder(branch: Branch) -> Iterator[str]:
    if within(_all_folders(), branch.home.git_top):
        raise CosError(
            f"the loop works in {_all_folders()}, which lies in this repository",
            "set XDG_STATE_HOME to a folder outside it",
        )
    os.makedirs(_all_folders(), exist_ok=True)
    folder = tempfile.mkdtemp(prefix="", dir=_all_folders())  # Only its owner can read it.
    with FileLock(_lock_path(branch, folder)):
        with branch.journal.change() as entries:
            entries.workspaces.append(folder)
        try:
            yield folder
        finally:
            _remove(branch, folder)


def note_round(workspace: Workspace, stamps: dict[str, int], work: Changes) -> None:
    """Write down what the next run needs to keep this round's work, should this one be killed."""
    unchanged = {path: stamp for path, stamp in stamps.items() if path not in work}
    noted = {"top": workspace.top, "stamps": unchanged}
    write_raw(os.path.join(workspace.folder, _ROUND), json.dumps(noted))


def note_end_of_task(workspace: Workspace) -> None:
    path = os.path.join(workspace.folder, _ROUND)
    if os.path.exists(path):
        os.unlink(path)


def clear_killed(branch: Branch) -> list[str]:
    """Clear up after the loops that were killed. Returns where their unjudged work is kept."""
    places = []
    for folder in branch.journal.read().workspaces:
        lock = try_lock(_lock_path(branch, folder))
        if lock is None:
            continue
        # A copy of the repository has the journal too, but the folder is not its own.
        if not _belongs_elsewhere(branch, folder):
            end_all(os.path.basename(folder), (), 0)
            places += _keep_work(branch, folder)
            _remove(branch, folder)
        lock.release()
    return places


def _belongs_elsewhere(branch: Branch, folder: str) -> bool:
    trees = os.path.join(folder, "tree")
    for name in os.listdir(trees) if os.path.isdir(trees) else []:
        pointer = os.path.join(trees, name, ".git", HOME_POINTER)
        if os.path.isfile(pointer):
            owner = read_text(pointer).rstrip("\n")
            return os.path.isdir(owner) and not os.path.samefile(owner, branch.home.git_common)
    return False


def _keep_work(branch: Branch, folder: str) -> list[str]:
    path = os.path.join(folder, _ROUND)
    if not os.path.exists(path):
        return []
    noted = json.loads(read_text(path, limit=None))
    if not os.path.isdir(noted["top"]):
        return []
    files = Files(noted["top"], os.path.join(folder, "store"))
    files.note_caches(noted["stamps"])
    stamps, _ = files.scan()
    touched = {path for path, stamp in stamps.items() if noted["stamps"].get(path) != stamp}
    rules = IgnoreRules(branch.home.git_common, noted["top"], os.path.join(folder, "ignored"))
    work: Changes = {path: files.save(path) for path in touched - rules.ignored(touched)}
    if not work:
        return []
    return [commits.keep_files(branch, files, "killed", work)]


def _remove(branch: Branch, folder: str) -> None:
    remove_folder(folder)
    with branch.journal.change() as entries:
        entries.workspaces = [one for one in entries.workspaces if one != folder]
    if os.path.exists(_lock_path(branch, folder)):
        os.unlink(_lock_path(branch, folder))
