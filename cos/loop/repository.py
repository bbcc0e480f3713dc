"""A git repository for the loop's copy, so that nothing done with git there reaches the person's.

It borrows their objects, which git only reads, and has copies of their refs and settings.
"""

from __future__ import annotations

import os
import shutil

from cos import project as projects
from cos.files import write_raw
from cos.loop.git import Git
from cos.loop.snapshots import remove_folder

_HOOKS = "core.hookspath"
_COPIED_FILES = ("info/exclude", "info/attributes", "info/grafts", "shallow", "git-crypt")
# These say how the person's repository is stored, or would lead back to it.
_UNCOPIED_SETTINGS = (
    "core.bare",
    "core.repositoryformatversion",
    "core.sparsecheckout",
    "core.worktree",
    "extensions.",
    "include.",
    "includeif.",
    "index.sparse",
    "lfs.storage",
)


class OwnRepository:
    """The `.git` folder of the loop's copy. A spare one takes its place before every command."""

    def __init__(self, persons: Git, top: str, spare: str) -> None:
        self._folder = os.path.join(top, ".git")
        self._spare = spare
        self.git = Git(top)
        make_like(persons, top)
        common = _common_folder(persons)
        write_raw(os.path.join(self._folder, projects.HOME_POINTER), f"{common}\n")
        self.persons_hooks = _hooks_folder(persons)
        self._global_settings = os.path.join(self._folder, "global")
        self._global_files = _global_files()

    def keep(self) -> None:
        """Later resets come back to this state, such as the submodules that a set-up fetched."""
        remove_folder(self._spare)
        shutil.copytree(self._folder, self._spare, symlinks=True)

    def reset(self, commit: str) -> None:
        """Forget what was done with git since `keep`, and detach HEAD at a commit."""
        if os.path.islink(self._folder) or os.path.isfile(self._folder):
            os.unlink(self._folder)
        remove_folder(self._folder)
        shutil.copytree(self._spare, self._folder, symlinks=True)
        _stand_on(self.git, commit)

    def agents_environment(self) -> dict[str, str]:
        """With this, `git config --global` too writes to a file that the next reset removes."""
        for path in self._global_files:
            self.git.output(
                "config", "--file", self._global_settings, "--add", "include.path", path
            )
        return {"GIT_CONFIG_GLOBAL": self._global_settings}

    def send(self, commit: str, persons: Git) -> None:
        """Give the person's repository a commit whose parent it has, and no other object."""
        wanted = f"{commit}\n^{commit}^\n".encode()
        pack = self.git.output("pack-objects", "--revs", "--local", "--stdout", given=wanted)
        persons.output("unpack-objects", "-q", given=pack)


def make_like(persons: Git, top: str) -> None:
    """Make a repository at `top`, with no files yet, that answers as the person's does."""
    os.makedirs(top, exist_ok=True)
    git = Git(top)
    common = _common_folder(persons)
    folder = os.path.join(top, ".git")
    object_format = persons.line("rev-parse", "--show-object-format")
    git.output("init", "--quiet", "--template=", f"--object-format={object_format}")
    os.mkdir(os.path.join(folder, "hooks"))
    os.mkdir(os.path.join(folder, "info"))
    # Git LFS too follows this file, to the large files that lie beside those objects.
    write_raw(os.path.join(folder, "objects", "info", "alternates"), f"{common}/objects\n")
    for name in _COPIED_FILES:
        source = os.path.join(common, name)
        if os.path.isdir(source):
            shutil.copytree(source, os.path.join(folder, name))
        elif os.path.exists(source):
            shutil.copyfile(source, os.path.join(folder, name))
    _copy_settings(persons, git)
    _copy_refs(persons, git)
    _stand_on(git, persons.resolve("HEAD"))


def _stand_on(git: Git, commit: str) -> None:
    git.output("update-ref", "--no-deref", "HEAD", commit)
    git.output("read-tree", commit)


def _common_folder(git: Git) -> str:
    return os.path.realpath(os.path.join(git.folder, git.line("rev-parse", "--git-common-dir")))


def _copy_refs(persons: Git, git: Git) -> None:
    """All but the stash, whose files an agent could take for its own work."""
    listed = persons.output("for-each-ref", "--format=create %(refname) %(objectname)")
    commands = [line for line in listed.splitlines(True) if line.split()[1] != b"refs/stash"]
    git.output("update-ref", "--stdin", given=b"".join(commands))
    # One file is copied faster than one for each ref and each reflog.
    git.output("pack-refs", "--all")
    remove_folder(os.path.join(git.folder, ".git", "logs"))


def _copy_settings(persons: Git, git: Git) -> None:
    """Including the person's file would miss what `includeIf` gives their folder or branch."""
    present = _settings(git)
    for key, values in _settings(persons).items():
        if values != present.get(key) and not key.startswith(_UNCOPIED_SETTINGS):
            git.call("config", "--local", "--unset-all", key)
            for value in values:
                git.output("config", "--local", "--add", key, value)
    if _HOOKS in _settings(git) and os.path.isabs(_hooks_folder(persons)):
        # Tools that install a hook write to this folder.
        own_hooks = os.path.join(git.folder, ".git", "hooks")
        git.output("config", "--local", "--replace-all", _HOOKS, own_hooks)


def _settings(git: Git) -> dict[str, list[str]]:
    """Each key that a file sets, with its values in the order in which git reads them."""
    fields = git.names("config", "--list", "--show-scope", "-z")
    found: dict[str, list[str]] = {}
    for scope, entry in zip(fields[::2], fields[1::2], strict=True):
        key, has_value, value = entry.partition("\n")
        if scope != "command":
            found.setdefault(key, []).append(value if has_value else "true")
    return found


def _hooks_folder(persons: Git) -> str:
    """A relative one lies in whichever checkout a commit is made in."""
    usual = os.path.join(_common_folder(persons), "hooks")
    return os.path.expanduser(_settings(persons).get(_HOOKS, [usual])[-1])


def _global_files() -> list[str]:
    """Those that git reads, in its order; see FILES in git-config(1)."""
    if "GIT_CONFIG_GLOBAL" in os.environ:
        return [os.path.abspath(os.environ["GIT_CONFIG_GLOBAL"] or os.devnull)]
    base = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    return [os.path.join(base, "git", "config"), os.path.expanduser("~/.gitconfig")]
