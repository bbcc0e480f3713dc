"""Where a loop works: in place if the tree is clean and its own, else in a worktree. Nothing here discards work."""

from __future__ import annotations

import os
import shutil
import time
from collections.abc import Callable, Collection, Iterable
from itertools import count

from filelock import BaseFileLock

from cos import project as projects
from cos.authoring.adopt.manifest import digest
from cos.loop.journal import Journal, loops_folder, try_lock
from cos.model import CosError
from cos.project import Project, git

MOVER = "cos loop"  # As GIT_REFLOG_ACTION, it tells what the loop and its agents do in git from what a person does.
_LISTED = ("--pathspec-from-file=-", "--pathspec-file-nul")


class Workspace:
    """Paths are relative to the project's root, which may lie below the top of the checkout."""

    def __init__(self, project: Project, lock: BaseFileLock) -> None:
        self.project, self.root, self.lock = project, project.root, lock

    def git(self, *arguments: str, check: bool = True) -> str:
        return git(self.root, *arguments, check=check).strip()

    def _with(self, paths: Iterable[str], *arguments: str) -> None:
        if listed := "\0".join(paths):
            git(self.root, *arguments, *_LISTED, stdin=listed)

    @property
    def head(self) -> str:
        return self.git("rev-parse", "HEAD")

    @property
    def branch(self) -> str:
        return self.git("symbolic-ref", "-q", "HEAD", check=False)

    def moves(self) -> list[str]:
        """Why HEAD has moved, each time, oldest first."""
        return git(self.root, "reflog", "--format=%gs").splitlines()[::-1]

    def has(self, commit: str) -> bool:
        return self.git("merge-base", commit, "HEAD", check=False) == commit

    def dirt(self) -> dict[str, str]:
        """Each changed path with its two status letters."""
        printed = git(self.root, "status", "--porcelain", "-z", "-uall", "--no-renames")
        top = self.project.git_top
        return {
            os.path.relpath(os.path.join(top, one[3:]), self.root): one[:2]
            for one in printed.split("\0")
            if one
        }

    def committed_since(self, base: str) -> list[str]:
        printed = git(self.root, "diff", "--name-only", "--no-renames", "-z", base, "HEAD")
        return [
            os.path.relpath(os.path.join(self.project.git_top, one), self.root)
            for one in printed.split("\0")
            if one
        ]

    def return_to(self, branch: str) -> None:
        """An agent may have switched branches. The files stay as it left them."""
        if branch and self.branch != branch:
            self.git("symbolic-ref", "HEAD", branch)

    def commit(
        self, paths: Collection[str], message: str, run: Callable[[list[str], bytes], None]
    ) -> str:
        """Only these paths, whatever else is staged. The repository's own commit hooks run, so `run` bounds it."""
        self._stage(paths)
        dirty = self.dirt()
        if staged := [path for path in paths if path in dirty]:
            words = [
                "git",
                "--literal-pathspecs",
                "-c",
                "maintenance.auto=false",
                "commit",
                "-qm",
                message,
                "--only",
            ]
            run([*words, *_LISTED], os.fsencode("\0".join(staged)))
        return self.head

    def unstage(self, paths: Collection[str]) -> None:
        dirty = self.dirt()
        self._with([path for path in paths if path in dirty], "reset", "-q")

    def _stage(self, paths: Collection[str]) -> None:
        dirty = self.dirt()
        self._with([path for path in paths if dirty.get(path, "  ")[1] != " "], "add", "-A")

    def set_aside(self, paths: Collection[str], base: str, name: str) -> str:
        """Move the work since `base` to a branch of its own, and return that branch; empty if there was none."""
        if not paths and self.head == base:
            return ""
        self._stage(paths)
        commit = self.git(
            "commit-tree", self.git("write-tree"), "-p", "HEAD", "-m", f"Set aside: {name}"
        )
        branch = f"cos/aside/{name}-{commit[:7]}"
        self.git("branch", "-f", branch, commit)
        self.git("reset", "-q", "--soft", base)
        dirty = self.dirt()
        self._with(
            [path for path in paths if dirty.get(path, "??") != "??"],
            "restore",
            "--staged",
            "--worktree",
            f"--source={base}",
        )
        return branch

    def unlock_git(self, before: float) -> None:
        """A git that died with the loop leaves its lock files. Younger ones are somebody's who is alive."""
        for name in ("index", "HEAD", self.branch or "HEAD"):
            lock = os.path.join(self.root, self.git("rev-parse", "--git-path", f"{name}.lock"))
            if os.path.exists(lock) and os.path.getmtime(lock) <= before:
                time.sleep(1)  # Unless it outlived the loop, and is about to finish.
                if os.path.exists(lock):
                    os.unlink(lock)

    def borrow(self, home: Project, names: Iterable[str], overwrite: bool = False) -> None:
        """Copy in what the loop needs and git has not brought along."""
        for name in names if self.root != home.root else ():
            source, target = home.path(name), os.path.join(self.root, name)
            if (
                os.path.exists(source)
                and home.relative(source)
                and (overwrite or not os.path.exists(target))
            ):
                os.makedirs(os.path.dirname(target), exist_ok=True)
                if os.path.isdir(source):
                    shutil.copytree(source, target, symlinks=True, dirs_exist_ok=True)
                else:
                    shutil.copy2(source, target)


def _locked(home: Project, root: str) -> BaseFileLock | None:
    return try_lock(os.path.join(loops_folder(home), f"{digest(root)}.lock"))


def in_place(home: Project) -> Workspace | None:
    """None while another loop works there."""
    if not home.git_top or not git(home.root, "rev-parse", "-q", "--verify", "HEAD", check=False):
        raise CosError(
            "the loop commits its work, so it needs a git repository with a commit",
            "run git init, and commit",
        )
    git(home.root, "var", "GIT_COMMITTER_IDENT")
    os.makedirs(loops_folder(home), exist_ok=True)
    lock = _locked(home, home.root)
    return Workspace(home, lock) if lock else None


def worktree(
    home: Project, journal: Journal, base: str, only_begun: bool = False
) -> Workspace | None:
    """The list's first free worktree. With `only_begun`, only one whose work is unfinished or unmerged."""
    below = os.path.relpath(home.root, home.git_top)
    for number in count(1):
        name = f"{journal.name}-{number}"
        top, branch = os.path.join(home.cache, "worktrees", name), f"cos/loop/{name}"
        root = os.path.normpath(os.path.join(top, below))
        exists = bool(git(home.root, "branch", "--list", branch))
        is_begun = exists and (
            root in journal.read().attempts
            or bool(git(home.root, "rev-list", "-1", f"HEAD..{branch}"))
        )
        if only_begun and not exists:
            return None
        if (is_begun or not only_begun) and (lock := _locked(home, root)):
            ready = os.path.join(journal.folder, f"{name}.ready")
            if not (os.path.exists(ready) and os.path.exists(os.path.join(top, ".git"))):
                home.prepare(home.cache)
                if not os.path.exists(ready):
                    shutil.rmtree(
                        top, ignore_errors=True
                    )  # A checkout that was killed; nothing ever ran in it.
                git(
                    home.root,
                    "worktree",
                    "add",
                    "-q",
                    "-f",
                    "-f",
                    *((top, branch) if exists else ("-b", branch, top, base)),
                )
                open(ready, "w").close()
            if exists and not is_begun:
                git(top, "merge", "-q", "--ff-only", base)
            os.makedirs(
                os.path.join(root, ".codex"), exist_ok=True
            )  # Else Codex loads no hook here.
            return Workspace(projects.find(root).but(root=root), lock)
    raise AssertionError
