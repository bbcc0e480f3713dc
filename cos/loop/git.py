"""git's plumbing commands. No display setting of the user's changes what they print."""

from __future__ import annotations

import os
import re
import stat
import subprocess
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass

from cos.model import CosError

SUBMODULE = 0o160000
# The loop runs the user's commit hooks once, on purpose. Its other calls must not set off any.
_QUIET = ("-c", f"core.hooksPath={os.devnull}", "-c", "core.fsmonitor=false")
# git sets these for its hooks and aliases. They would lead from the loop's copy to the person's.
LOCATIONS = ("GIT_COMMON_DIR", "GIT_DIR", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_WORK_TREE")


@dataclass(frozen=True)
class Blob:
    """A file in a commit."""

    mode: int
    id: str


@dataclass(frozen=True)
class Version:
    """A file's contents, or a link's target, with its mode as git writes it."""

    mode: int
    data: bytes

    @property
    def is_link(self) -> bool:
        return stat.S_ISLNK(self.mode)


class Git:
    """All paths are relative to `folder`, which is the top of a checkout."""

    def __init__(self, folder: str, env: Mapping[str, str] | None = None) -> None:
        self.folder = folder
        self._env = dict(env or {})

    def call(self, *arguments: str, given: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        env = {name: value for name, value in os.environ.items() if name not in LOCATIONS}
        # In a session of its own, git finishes what it began even if the loop is interrupted.
        return subprocess.run(
            ["git", "--no-optional-locks", *_QUIET, *arguments],
            cwd=self.folder,
            env=env | self._env,
            input=given,
            capture_output=True,
            start_new_session=True,
        )

    def output(self, *arguments: str, given: bytes = b"") -> bytes:
        done = self.call(*arguments, given=given)
        if done.returncode:
            complaint = os.fsdecode(done.stderr or done.stdout).strip()
            raise CosError(f"git {arguments[0]} failed: {complaint}")
        return done.stdout

    def line(self, *arguments: str, given: bytes = b"") -> str:
        return os.fsdecode(self.output(*arguments, given=given)).strip()

    def names(self, *arguments: str) -> list[str]:
        """What a command prints with `-z`."""
        return split_names(self.output(*arguments))

    def resolve(self, name: str) -> str:
        """The commit that a name stands for; empty if there is none."""
        done = self.call("rev-parse", "--quiet", "--verify", f"{name}^{{commit}}")
        return done.stdout.decode().strip()

    def current_branch(self) -> str:
        """The full name of the branch that is checked out; empty if HEAD is detached."""
        return os.fsdecode(self.call("symbolic-ref", "--quiet", "HEAD").stdout).strip()

    def former_names(self, branch: str) -> list[str]:
        """Those that a branch had before `git branch -m`, and that no other branch has taken."""
        if not branch:
            return []
        options = ("--walk-reflogs", "--no-show-signature", "--format=%gs")
        reflog = os.fsdecode(self.call("log", *options, branch, "--").stdout)
        names = re.findall(r"(?m)^Branch: renamed (\S+) to ", reflog)
        return [name for name in names if not self.resolve(name)]

    def branches(self, pattern: str = "") -> list[str]:
        return self.line("for-each-ref", "--format=%(refname)", f"refs/heads/{pattern}").split()

    def contains(self, tip: str, commit: str) -> bool:
        return self.call("merge-base", "--is-ancestor", commit, tip).returncode == 0

    def message(self, commit: str) -> str:
        return self.line("cat-file", "commit", commit).partition("\n\n")[2] + "\n"

    def uncommitted(self) -> list[str]:
        """The paths that are staged, changed or untracked."""
        options = ("--porcelain", "-z", "-uall", "--no-renames", "--ignore-submodules=none")
        return [entry[3:].rstrip("/") for entry in self.names("status", *options)]

    def blobs(self, commit: str) -> dict[str, Blob]:
        found = {}
        for entry in self.names("ls-tree", "-r", "-z", "--full-tree", commit):
            description, path = entry.split("\t", 1)
            mode, _, blob_id = description.split()
            found[path] = Blob(int(mode, 8), blob_id)
        return found

    def read(self, blob: Blob | None, path: str = "") -> Version | None:
        """A blob as it is stored. With `path`, as git would check it out there."""
        if blob is None:
            return None
        if blob.mode == SUBMODULE:
            return Version(blob.mode, blob.id.encode())
        if path and stat.S_ISREG(blob.mode):
            data = self.output("cat-file", "--filters", f"--path={path}", blob.id)
        else:
            data = self.output("cat-file", "blob", blob.id)
        return Version(blob.mode, data)

    def store(self, version: Version | None, path: str = "") -> Blob | None:
        """The reverse of `read`."""
        if version is None:
            return None
        if version.mode == SUBMODULE:
            return Blob(version.mode, version.data.decode())
        filters = "--no-filters"
        if path and not version.is_link:
            filters = f"--path={path}"
        blob_id = self.line("hash-object", "-w", "--stdin", filters, given=version.data)
        return Blob(version.mode, blob_id)

    def stage(self, changes: Mapping[str, Blob | None]) -> None:
        """Put blobs into the index. None takes a path out."""
        no_blob = Blob(0, "0" * len(self.resolve("HEAD")))
        lines = []
        # Removals come first, since a folder may take the place of a file.
        for path in sorted(changes, key=lambda path: changes[path] is not None):
            blob = changes[path] or no_blob
            lines.append(os.fsencode(f"{blob.mode:o} {blob.id}\t{path}\0"))
        self.output("update-index", "-z", "--index-info", given=b"".join(lines))

    def tree(self, commit: str, changes: Mapping[str, Blob | None]) -> str:
        """A commit's tree with some changes. No checkout's index is touched."""
        with tempfile.TemporaryDirectory() as folder:
            scratch = Git(self.folder, {"GIT_INDEX_FILE": os.path.join(folder, "index")})
            scratch.output("read-tree", commit)
            scratch.stage(changes)
            return scratch.line("write-tree")

    def commit(self, tree: str, parents: list[str], message: str) -> str:
        """A commit that is on no branch yet. No hook runs."""
        options = [word for parent in parents for word in ("-p", parent)]
        if self.call("config", "--bool", "commit.gpgSign").stdout.strip() == b"true":
            options.append("--gpg-sign")
        return self.line("commit-tree", tree, *options, given=message.encode(errors="replace"))


def split_names(printed: bytes) -> list[str]:
    return [os.fsdecode(name) for name in printed.split(b"\0") if name]


def differing(old: Mapping[str, object], new: Mapping[str, object]) -> list[str]:
    """The paths that are added, changed or removed."""
    return sorted(path for path in old.keys() | new.keys() if old.get(path) != new.get(path))


def holders(path: str) -> list[str]:
    """The folders in which a path lies, the innermost first."""
    found = []
    while path := os.path.dirname(path):
        found.append(path)
    return found
