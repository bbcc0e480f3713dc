"""A search of all the project's folders for agent files."""

from __future__ import annotations

import os
from collections.abc import Iterator

from cos.corpus.agent_files import places
from cos.project import CONFIG, Project, git_in_folder, submodules

_NEVER = (".git", ".cos", "node_modules")
_IGNORED = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")


def walk(project: Project, start: str = "") -> Iterator[tuple[str, list[str]]]:
    """Each folder from `start` down, with its entries.

    It leaves out the folders that git ignores, other checkouts and other projects. An ignored file
    in any other folder is found, since hosts read it.
    """
    if not is_searched(project, start):
        return
    ignored = _ignored_folders(project, start)
    waiting = [start]
    while waiting:
        folder = waiting.pop()
        try:
            with os.scandir(project.path(folder)) as listing:
                entries = list(listing)
        except OSError:
            continue  # No host could read a file in there either.
        names = [entry.name for entry in entries]
        if folder and _is_another_project(project, folder, names):
            continue
        yield folder, names
        for entry in entries:
            if entry.is_dir(follow_symlinks=False) and entry.name not in _NEVER:
                below = f"{folder}{entry.name}/"
                if below not in ignored and below.isprintable():
                    waiting.append(below)


def is_searched(project: Project, folder: str) -> bool:
    """Whether a walk from the root comes to this folder."""
    if not folder:
        return True
    for above in places.folders_above(folder)[1:]:
        path = project.path(above)
        present = [name for name in (".git", CONFIG) if os.path.lexists(path + name)]
        if above.split("/")[-2] in _NEVER or _is_another_project(project, above, present):
            return False
    return not any(map(folder.startswith, _ignored_folders(project, folder)))


def _ignored_folders(project: Project, start: str) -> set[str]:
    if not (project.git_top or os.path.exists(project.path(".gitignore"))):
        return set()
    # Asked about a folder inside an ignored one, git may refuse. So it is asked about the top one.
    top = start.partition("/")[0] or "."
    names = git_in_folder(project, *_IGNORED, "--", top).split("\0")
    return {name for name in names if name.endswith("/")}


def _is_another_project(project: Project, folder: str, names: list[str]) -> bool:
    if CONFIG in names:
        return True
    return ".git" in names and folder.rstrip("/") not in submodules(project)
