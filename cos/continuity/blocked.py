"""An agent's word that it cannot go on.

It is a file in the worktree's own folder, since a sandbox lets an agent write there.
"""

from __future__ import annotations

import os

from cos.files import read_text, write_raw
from cos.project import Project

_LONGEST = 1_000  # Characters.


def _folder(project: Project) -> str:
    return os.path.join(project.cache, "blocked")


def _path(project: Project, session: str) -> str:
    return os.path.join(_folder(project), session.encode(errors="replace").hex()[:200])


def declare(project: Project, session: str, why: str) -> None:
    from cos.masking import masked

    project.prepare(project.cache)
    write_raw(_path(project, session), " ".join(masked(why).split())[:_LONGEST])


def reason(project: Project, session: str) -> str:
    """Empty if the session is not blocked."""
    path = _path(project, session)
    return read_text(path) if os.path.exists(path) else ""


def reasons(project: Project) -> list[str]:
    """Those of all the sessions in this worktree."""
    return [read_text(path) for path in _all_paths(project)]


def clear(project: Project, session: str) -> None:
    try:
        os.unlink(_path(project, session))
    except (FileNotFoundError, NotADirectoryError):
        pass


def clear_all(project: Project) -> None:
    for path in _all_paths(project):
        os.unlink(path)


def _all_paths(project: Project) -> list[str]:
    folder = _folder(project)
    if not os.path.isdir(folder):
        return []
    return [os.path.join(folder, name) for name in sorted(os.listdir(folder))]
