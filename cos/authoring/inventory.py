"""The project's files, without those that git ignores."""

from __future__ import annotations

import os
from bisect import bisect_left
from functools import cached_property

from cos.project import Project, git, git_in_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cos.corpus.globs import Glob

_FEW = 200  # So many files are tried one by one, before the table of names is worth making.
_LIST_FILES = ("ls-files", "-z", "--cached", "--others", "--exclude-standard")


class Inventory:
    """Answers many questions about the files from one listing, made when it is first needed."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._holders: dict[str, list[str]] = {}

    @cached_property
    def files(self) -> list[str]:
        return project_files(self._project)

    def any_matches(self, glob: Glob) -> bool:
        # The files are sorted, so those in the glob's folder stand together.
        start = bisect_left(self.files, glob.folder)
        end = bisect_left(self.files, glob.folder + "\U0010ffff")
        if any(map(glob.matches, self.files[start : min(end, start + _FEW)])):
            return True
        if end - start <= _FEW:
            return False
        # A match holds each literal piece of the glob, so try only the paths with the rarest.
        choices = [self._holding(piece) for piece in glob.literals()]
        fewest = min([self.files, *choices], key=len)
        return any(map(glob.matches, fewest))

    def ending_in(self, tail: str) -> list[str]:
        """The files whose last names are those of `tail`."""
        named = self._by_name.get(os.path.basename(tail), [])
        return [path for path in named if f"/{path}".endswith(f"/{tail}")]

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        """Each name of a file or folder, with the paths that it is part of."""
        paths: dict[str, list[str]] = {}
        for path in self.files:
            for name in path.split("/"):
                paths.setdefault(name, []).append(path)
        return paths

    @cached_property
    def _names(self) -> str:
        """All names in one string, which is much faster to search than a list."""
        return f"/{'/'.join(self._by_name)}/"

    def _holding(self, piece: str) -> list[str]:
        """The paths with a name that holds `piece`. A slash stands for the name's start or end."""
        if piece.startswith("/") and piece.endswith("/"):
            return self._by_name.get(piece.strip("/"), [])
        if piece not in self._holders:
            paths = []
            at = self._names.find(piece)
            while at >= 0:
                start = self._names.rfind("/", 0, at + 1) + 1
                end = self._names.index("/", start)
                paths += self._by_name[self._names[start:end]]
                at = self._names.find(piece, end)
            self._holders[piece] = paths
        return self._holders[piece]


def project_files(project: Project) -> list[str]:
    names = set(git_in_folder(project, *_LIST_FILES).split("\0"))
    if project.git_top:
        if os.path.exists(os.path.join(project.git_top, ".gitmodules")):
            names.update(git(project.root, "ls-files", "-z", "--recurse-submodules").split("\0"))
        names.difference_update(git(project.root, "ls-files", "-z", "--deleted").split("\0"))
    # git lists a repository within the project as one name that ends in a slash.
    return sorted(name for name in names if name and not name.endswith(os.sep))
