"""Where a project starts, how it names its files, and where its state lives."""

from __future__ import annotations

import os
import sys

from cos.model import CosError
from cos.record import Record

CONFIG = "cos.toml"
CURRENT = "context/current.md"
NEW_FILE = "\x01"  # A name that only a wildcard matches.
SPARE_FOLDER = "agent-rules"  # For rules, where `rules/` is someone else's.
# In the git folder of the loop's copy, this file names the git folder that holds cos's state.
HOME_POINTER = "cos-home"

_case_folding: dict[str, bool] = {}  # By folder.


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
        """Shared by all worktrees, and out of the reach of `git clean`."""
        if not self.git_common:
            return self.cache
        folder = os.path.join(self.git_common, "cos")
        if self.root == self.git_top or not within(self.root, self.git_top):
            return folder
        # A repository may hold several projects.
        return os.path.join(folder, "projects") + self.root[len(self.git_top) :]

    @property
    def ledger(self) -> str:
        return os.path.join(self.state, "ledger.db")

    @property
    def away_mark(self) -> str:
        """This file is there from `cos away` to `cos back`."""
        return os.path.join(self.state, "away")

    @property
    def crash_log(self) -> str:
        return os.path.join(self.state, "crash.log")

    @property
    def folds_case(self) -> bool:
        return _folds_case(self.root)

    def composed(self, name: str) -> str:
        """A name with its accents composed, if the file system takes both forms for one."""
        if name.isascii() or not _folds_form(self.root):
            return name
        return _composed(name)

    def comparable(self, name: str) -> str:
        """The same text for all the spellings that the file system takes for one name."""
        if self.folds_case:
            return folded(name)
        return self.composed(name)

    def relative(self, path: str) -> str | None:
        """An absolute path as the project names it, or None if it lies outside.

        What exists is spelled as it is on disk, and the rest as it was given.
        """
        real = os.path.realpath(path)
        if _may_be_misspelled(real, self.root):
            real = os.path.join(*_as_on_disk(real, self.root))
        if not within(real, self.root):
            return None
        return os.path.relpath(real, self.root)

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


def folded(name: str) -> str:
    """A name without the differences of letter case and Unicode form."""
    if name.isascii():
        return name.lower()
    return _composed(_composed(name).casefold())


def true_spelling(path: str) -> str:
    """A real path that is the same for all the spellings of one file, for comparing paths.

    The names that exist are spelled as they are on disk. On a file system that folds names, those
    that do not exist yet are folded, so pass both sides of a comparison through here.
    """
    real = os.path.realpath(path)
    folder = os.path.dirname(real)
    while not os.path.isdir(folder):
        folder = os.path.dirname(folder)
    if not _may_be_misspelled(real, folder):
        return real
    existing, *missing = _as_on_disk(real)
    if _folds_case(folder):
        return os.path.join(existing, *map(folded, missing))
    return os.path.join(existing, *map(_composed, missing))


def _composed(name: str) -> str:
    import unicodedata

    return unicodedata.normalize("NFC", name)


def _may_be_misspelled(path: str, folder: str) -> bool:
    return _folds_case(folder) or (not path.isascii() and _folds_form(folder))


def _folds_form(folder: str) -> bool:
    # On macOS even a volume that tells letter cases apart takes `é` and `e` + accent for one.
    return sys.platform == "darwin" or _folds_case(folder)


def _folds_case(folder: str) -> bool:
    if folder not in _case_folding:
        _case_folding[folder] = _finds_swapped_case(folder)
    return _case_folding[folder]


def _finds_swapped_case(folder: str) -> bool:
    """Try a name inside the folder, since a mounted volume may differ from what is around it."""
    try:
        with os.scandir(folder) as entries:
            for entry in entries:
                swapped = entry.name.swapcase()
                if swapped.isascii() and swapped != entry.name:
                    # Where letter case counts, both spellings can exist as two files.
                    is_found = os.path.lexists(os.path.join(folder, swapped))
                    return is_found and swapped not in os.listdir(folder)
    except OSError:
        pass
    parent = os.path.dirname(folder)
    return parent != folder and _folds_case(parent)


def _as_on_disk(real: str, known: str = os.sep) -> list[str]:
    """The part of a real path that exists, as it is spelled on disk, then the names that do not.

    The folder `known` is spelled truly, so what lies around it need not be listed.
    """
    existing = known if within(real, known) else os.sep
    names = list(filter(None, real[len(existing) :].split(os.sep)))
    while names and os.path.lexists(os.path.join(existing, names[0])):
        existing = os.path.join(existing, _listed_name(existing, names.pop(0)))
    return [existing, *names]


def _listed_name(folder: str, name: str) -> str:
    try:
        listed = os.listdir(folder)
    except OSError:
        return name  # A folder may be entered, and yet not be listed.
    if name in listed:
        return name
    wanted = folded(name)
    alike = [one for one in listed if folded(one) == wanted]
    # Where only the Unicode form is folded, several names may be alike but for their case.
    for one in alike:
        if _composed(one) == _composed(name):
            return one
    return alike[0] if alike else name


class User(Record):
    """Whose own settings and personal corpus apply."""

    config: str  # The path of their cos.toml; empty if none is to be read.
    home: str  # What `~` stands for.


def current_user() -> User:
    return User(user_config(), os.path.expanduser("~"))


def user_config() -> str:
    base = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    return os.path.join(base, "cos", CONFIG)


def user_state() -> str:
    """The folder for what belongs to no one project."""
    base = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")
    return os.path.join(base, "cos")


def find(start: str = ".") -> Project:
    """The nearest folder upward with a cos.toml, else the git top level, else `start`."""
    start = os.path.realpath(start)
    root = ""
    top = ""
    common = ""
    folder = start
    while True:
        if not root and os.path.lexists(os.path.join(folder, CONFIG)):
            root = folder
        git_folders = None if top else _git_folders(folder)
        if git_folders:
            top = folder
            own, common = git_folders
            if own != common:
                break  # A linked worktree inside another checkout never takes that one's rules.
        parent = os.path.dirname(folder)
        if (root and top) or parent == folder:
            break
        folder = parent
    root = root or top or start
    if not _may_be_misspelled(root, root):
        return Project(root, top, common)
    if not top:
        return Project(true_spelling(root), "", "")
    return Project(true_spelling(root), true_spelling(top), true_spelling(common))


def submodules(project: Project) -> list[str]:
    """The folders that .gitmodules names, from the project's root. Hooks cannot wait for git."""
    path = os.path.join(project.git_top, ".gitmodules")
    if not (project.git_top and os.path.isfile(path)):
        return []
    with open(path, "rb") as file:
        lines = os.fsdecode(file.read()).split("\n")
    found = []
    for line in lines:
        key, _, value = line.partition("=")
        if key.strip().lower() == "path":
            folder = os.path.join(project.git_top, value.strip().strip('"'))
            found.append(os.path.relpath(folder, project.root))
    return found


def _git_folders(folder: str) -> tuple[str, str] | None:
    """A checkout's own git folder and the common one; see gitrepository-layout(5)."""
    own = os.path.join(folder, ".git")
    if os.path.isfile(own):
        own = _follow(own, "gitdir:")
    if not os.path.exists(os.path.join(own, "HEAD")):
        return None
    for name in ("commondir", HOME_POINTER):
        pointer = os.path.join(own, name)
        if os.path.isfile(pointer):
            return own, _follow(pointer, "")
    return own, own


def _follow(pointer: str, prefix: str) -> str:
    with open(pointer, "rb") as file:
        target = os.fsdecode(file.readline()).removeprefix(prefix).strip()
    return os.path.realpath(os.path.join(os.path.dirname(pointer), target))


def git(
    folder: str, *arguments: str, check: bool = True, stdin: str = "", index_file: str = ""
) -> str:
    """Run git and return what it printed."""
    printed = git_bytes(folder, *arguments, check=check, stdin=stdin, index_file=index_file)
    return os.fsdecode(printed)


def git_bytes(
    folder: str, *arguments: str, check: bool = True, stdin: str = "", index_file: str = ""
) -> bytes:
    import subprocess

    command = ["git", "--no-optional-locks", "--literal-pathspecs", "-C", folder, *arguments]
    # git sets these for its hooks and aliases, and they would lead away from `folder`.
    elsewhere = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
    env = {name: value for name, value in os.environ.items() if name not in elsewhere}
    if index_file:
        env["GIT_INDEX_FILE"] = index_file
    done = subprocess.run(command, capture_output=True, input=os.fsencode(stdin), env=env)
    if check and done.returncode:
        raise CosError(
            f"git {arguments[0]} failed: {os.fsdecode(done.stderr or done.stdout).strip()}"
        )
    return done.stdout


def git_status(folder: str, *arguments: str) -> dict[str, str]:
    """The two letters that `git status` gives each file, by its path from the checkout's top."""
    words = ("--no-literal-pathspecs", "status", "--porcelain", "-z", "--no-renames")
    entries = git(folder, *words, *arguments, check=False).split("\0")
    return {entry[3:]: entry[:2] for entry in entries if entry}


def uncommitted(project: Project, *options: str) -> list[str]:
    """The whole paths of the files that are changed, staged, new or gone."""
    if not project.git_top:
        return []
    names = git_status(project.root, "-uall", *options, ".")
    return [os.path.join(project.git_top, name) for name in names]


def ignored_by_git(project: Project, paths: list[str] | set[str]) -> set[str]:
    """Those that git would not track. `./` keeps a name from being read as a pathspec's magic."""
    if not project.git_top:
        return set()
    asked = "".join(f"./{path}\0" for path in paths)
    words = ("--no-literal-pathspecs", "check-ignore", "-z", "--stdin")
    printed = git(project.root, *words, stdin=asked, check=False)
    return {path.removeprefix("./") for path in printed.split("\0") if path}


def git_in_folder(project: Project, *arguments: str) -> str:
    """A .gitignore holds without a repository too, so there git is lent an empty one."""
    if project.git_top:
        return git(project.root, *arguments)
    import tempfile

    with tempfile.TemporaryDirectory() as scratch:
        # Without the folder as an argument, git would make the one in $GIT_DIR bare.
        git(scratch, "init", "-q", "--bare", ".")
        return git(project.root, f"--git-dir={scratch}", "--work-tree=.", *arguments)
