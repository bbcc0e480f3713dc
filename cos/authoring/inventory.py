"""The project's files, without those that git ignores."""

from __future__ import annotations

import os

from cos.project import Project, git


def project_files(project: Project) -> list[str]:
    listing = ("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    if project.git_top:
        printed = git(project.root, *listing)
        if os.path.exists(os.path.join(project.git_top, ".gitmodules")):
            printed += git(project.root, "ls-files", "-z", "--recurse-submodules")
    else:
        import tempfile

        with (
            tempfile.TemporaryDirectory() as scratch
        ):  # A .gitignore holds without a repository too.
            git(scratch, "init", "-q", "--bare")
            printed = git(project.root, f"--git-dir={scratch}", "--work-tree=.", *listing)
    gone = (
        set(git(project.root, "ls-files", "-z", "--deleted").split("\0"))
        if project.git_top
        else set()
    )
    return sorted(
        name for name in set(printed.split("\0")) - gone if name and not name.endswith(os.sep)
    )
