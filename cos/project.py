"""Where a project starts, and where its state lives."""

from __future__ import annotations

import os

from cos.model import CosError
from cos.record import Record

CONFIG = "cos.toml"


class Project(Record):
    root: str
    git_top: str  # Both are empty without git.
    git_common: str

    def path(self, *parts: str) -> str:
        return os.path.join(self.root, *parts)

    @property
    def cache(self) -> str:
        """Per worktree, since rules differ by branch."""
        return self.path(".cos")

    @property
    def state(self) -> str:
        """Shared by all worktrees, and out of the reach of `git clean`. A repository may hold several projects."""
        if not self.git_common:
            return self.cache
        below = self.root[len(self.git_top) :] if within(self.root, self.git_top) else ""
        return os.path.join(self.git_common, "cos") + (below and f"{os.sep}projects{below}")

    @property
    def ledger(self) -> str:
        return os.path.join(self.state, "ledger.db")

    @property
    def crash_log(self) -> str:
        return os.path.join(self.state, "crash.log")

    def relative(self, path: str) -> str | None:
        """An absolute path as the project names it, or None if it lies outside."""
        real = os.path.realpath(path)
        return os.path.relpath(real, self.root) if within(real, self.root) else None

    def inside(self, name: str) -> str:
        """The path of a file that the repository names, which may not lead out of it."""
        path = self.path(name)
        if self.relative(path) is None:
            raise CosError(
                f"{name} leads outside the project, so cos does not read it", "copy it in instead"
            )
        return path

    def prepare(self, folder: str) -> None:
        """Create a folder of cos's own, which git ignores."""
        if os.path.islink(folder):
            raise PermissionError(f"{folder} is a link")
        marker = os.path.join(folder, ".gitignore")
        if not os.path.lexists(marker):
            os.makedirs(folder, exist_ok=True)
            with open(marker, "w") as file:
                file.write("*\n")


def within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


def user_config() -> str:
    base = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    return os.path.join(base, "cos", CONFIG)


def user_state() -> str:
    """The folder for what belongs to no one project."""
    base = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")
    return os.path.join(base, "cos")


def find(start: str = ".") -> Project:
    """The nearest folder upward with a cos.toml, else the git top level, else `start`."""
    start = folder = os.path.realpath(start)
    root = top = common = ""
    while True:
        if not root and os.path.lexists(os.path.join(folder, CONFIG)):
            root = folder
        if not top and (found := _git_folders(folder)):
            top, (own, common) = folder, found
            if own != common:
                break  # A linked worktree inside another checkout never takes that one's rules.
        parent = os.path.dirname(folder)
        if (root and top) or parent == folder:
            break
        folder = parent
    return Project(root or top or start, top, common)


def _git_folders(folder: str) -> tuple[str, str] | None:
    """A checkout's own git folder and the common one, as gitrepository-layout(5) describes them."""
    own = os.path.join(folder, ".git")
    if os.path.isfile(own):
        own = _follow(own, "gitdir:")
    if not os.path.exists(os.path.join(own, "HEAD")):
        return None
    pointer = os.path.join(own, "commondir")
    return own, _follow(pointer, "") if os.path.isfile(pointer) else own


def _follow(pointer: str, prefix: str) -> str:
    with open(pointer, "rb") as file:
        target = os.fsdecode(file.readline()).removeprefix(prefix).strip()
    return os.path.realpath(os.path.join(os.path.dirname(pointer), target))


def git(folder: str, *arguments: str, check: bool = True, stdin: str = "") -> str:
    """Run git and return what it printed."""
    import subprocess

    command = ["git", "--no-optional-locks", "--literal-pathspecs", "-C", folder, *arguments]
    done = subprocess.run(command, capture_output=True, input=os.fsencode(stdin))
    if check and done.returncode:
        raise CosError(
            f"git {arguments[0]} failed: {os.fsdecode(done.stderr or done.stdout).strip()}"
        )
    return os.fsdecode(done.stdout)
