"""What git ignored when the loop began. An agent that rewrites `.gitignore` does not change it."""

from __future__ import annotations

import os
import shutil
from collections.abc import Collection, Iterable

from cos.loop.git import Git, split_names
from cos.model import CosError

_NEVER_WORK = {".git", "__pycache__"}


def is_ignore_file(path: str) -> bool:
    return os.path.basename(path) == ".gitignore"


class IgnoreRules:
    """`frozen` is a folder that holds only the `.gitignore` files, as they were at the start."""

    def __init__(self, git_folder: str, top: str, frozen: str) -> None:
        self._git_folder = git_folder
        self._top = top
        self._frozen = frozen

    def freeze(self, paths: Iterable[str]) -> None:
        os.makedirs(self._frozen)
        for path in paths:
            if is_ignore_file(path):
                copy = os.path.join(self._frozen, path)
                os.makedirs(os.path.dirname(copy), exist_ok=True)
                shutil.copy2(os.path.join(self._top, path), copy, follow_symlinks=False)

    def ignored_at_start(self, paths: Collection[str]) -> set[str]:
        return ignored_in(self._git_folder, self._frozen, paths)

    def ignored(self, paths: Collection[str]) -> set[str]:
        """Those that git ignored at the start, or ignores now."""
        found = {path for path in paths if _NEVER_WORK.intersection(path.split("/"))}
        found |= self.ignored_at_start(set(paths) - found)
        return found | ignored_in(self._git_folder, self._top, set(paths) - found)


def ignored_in(git_folder: str, folder: str, paths: Collection[str]) -> set[str]:
    """Those that git would ignore with the `.gitignore` files below `folder`."""
    if not paths:
        return set()
    git = Git(folder, {"GIT_DIR": git_folder, "GIT_WORK_TREE": folder})
    # The leading `./` keeps git from reading a name that starts with a colon as a pattern.
    given = b"".join(os.fsencode(f"./{path}\0") for path in paths)
    answer = git.call("check-ignore", "--no-index", "--stdin", "-z", given=given)
    if answer.returncode > 1:
        raise CosError(f"git check-ignore failed: {os.fsdecode(answer.stderr).strip()}")
    return {path.removeprefix("./") for path in split_names(answer.stdout)}
