"""Finding the rule files, and noticing that they changed."""

from __future__ import annotations

import os
import time

from cos.files import settled_stamp
from cos.model import Problem, Settings
from cos.project import CONFIG, SPARE_FOLDER, Project, submodules, within

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cos.model import RuleSource


class Sources:
    """One walk over the rule folders. Names are relative to the project root."""

    def __init__(self, project: Project, settings: Settings) -> None:
        self.files: dict[str, int] = {}  # Each with its stamp, as are the folders.
        self.folders: dict[str, int] = {}
        self.problems: list[Problem] = []
        self._now = time.time_ns()
        self._walked: set[str] = set()
        self._pending: list[tuple[str, str, str]] = []  # Path, name, and the folder to stay in.
        for folder in settings.rules:
            self.folders[folder] = 0
            if os.path.lexists(project.path(folder)):
                self._pending.append((project.path(folder), folder, project.root))
        self._follow_pending()
        self._note_absent_submodules(project, settings)
        self._note_absent_folders(project, settings)
        own = set(self.files)
        for folder in settings.personal:
            self._pending.append((folder, os.path.relpath(folder, project.root), folder))
        self._follow_pending()
        self.personal = self.files.keys() - own

    def source_of(self, name: str) -> RuleSource:
        return "personal" if name in self.personal else "rule-folder"

    def _note_absent_submodules(self, project: Project, settings: Settings) -> None:
        """A clone or a new worktree has an empty folder there, and would lack rules unnoticed."""
        for name in submodules(project):
            if not any(_overlap(name, folder) for folder in settings.rules):
                continue
            path = project.path(name)
            if os.path.isdir(path) and not os.listdir(path):
                self.folders[name] = self._stamp(os.stat(path))
                message = "this submodule is not fetched, so its rules are missing"
                remedy = "run `git submodule update --init`"
                self.problems.append(Problem("unreadable-file", "error", name, 1, message, remedy))

    def _note_absent_folders(self, project: Project, settings: Settings) -> None:
        """cos makes the folders with its own names once it needs them. Any other is a slip."""
        told = [problem.file for problem in self.problems]
        for folder in settings.rules:
            is_awaited = folder in (*Settings().rules, SPARE_FOLDER)
            if is_awaited or any(within(folder, name) for name in told):
                continue
            if not os.path.lexists(project.path(folder)):
                message = "this rule folder does not exist, so its rules are missing"
                remedy = f"mend `rules` in {CONFIG}, or make the folder"
                problem = Problem("unreadable-file", "error", folder, 1, message, remedy)
                self.problems.append(problem)

    def _follow_pending(self) -> None:
        # A walk adds the links that it meets to the end of this list, so a file with two names
        # is known by its own.
        for path, name, bound in self._pending:
            self._follow(path, name, bound)
        self._pending.clear()

    def _follow(self, path: str, name: str, bound: str) -> None:
        real = os.path.realpath(path)
        if not within(real, bound):
            message = "this link leads outside the project, so cos does not read it"
            self._fault("outside-project", name, message)
        elif os.path.isdir(real):
            self._walk(real, name, bound)
        elif not os.path.exists(real):
            self._fault("unreadable-file", name, "this link or folder leads nowhere")
        elif not self._is_known(real):
            self._walked.add(real)
            self.files[name] = self._stamp(os.stat(real))

    def _is_known(self, file: str) -> bool:
        was_listed = os.path.dirname(file) in self._walked and _is_markdown(file)
        return was_listed or file in self._walked

    def _walk(self, folder: str, name: str, bound: str) -> None:
        if folder in self._walked:
            return
        self._walked.add(folder)
        prefix = "" if name == "." else name + "/"
        try:
            self.folders[name] = self._stamp(os.stat(folder))
            entries = list(os.scandir(folder))
        except OSError as error:
            self._fault("unreadable-file", name, f"cannot read the folder: {error.strerror}")
            return
        for entry in entries:
            leaf = entry.name
            if leaf[0] == ".":
                continue
            if not leaf.isprintable():
                self._fault(
                    "unreadable-file", prefix + ascii(leaf), "the name is not printable UTF-8"
                )
            elif entry.is_symlink():
                if _is_markdown(leaf) or os.path.isdir(entry.path):
                    self._pending.append((entry.path, prefix + leaf, bound))
            elif entry.is_dir():
                self._walk(entry.path, prefix + leaf, bound)
            elif _is_markdown(leaf):
                try:
                    self.files[prefix + leaf] = self._stamp(entry.stat())
                except FileNotFoundError:
                    pass  # Deleted since the listing, as when a branch is being switched.

    def _stamp(self, status: os.stat_result) -> int:
        return settled_stamp(status, self._now)

    def _fault(self, code: str, name: str, message: str) -> None:
        self.problems.append(
            Problem(code, "error", name, 1, message, "put the rules themselves there, or remove it")
        )


def _overlap(one: str, other: str) -> bool:
    return other == "." or within(one, other) or within(other, one)


def _is_markdown(name: str) -> bool:
    return name[-3:].lower() == ".md"
