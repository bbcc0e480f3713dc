"""Warnings about the files in `context/`."""

from __future__ import annotations

import os

from cos.authoring.inventory import Inventory
from cos.continuity import state
from cos.files import Unreadable, read_text
from cos.model import Problem, size_of
from cos.project import CURRENT, Project
from cos.store.index import Index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

# A word in backticks, a link's target, or a path that starts a list item or a table row.
_MAYBE_PATH = r"`([^`\s]+)`|\]\(<?([^)\s>]+)|^\s*[-*+|]\s*([\w.-]+/[\w./-]*)"
_SLASH_OR_SUFFIX = r"/|\.[A-Za-z]\w{0,4}$"
# URLs, calls, placeholders and variables, and what starts outside the project.
_NO_PROJECT_PATH = r"[:()<{$]|^[/~]"


def context_files(index: Index, inventory: Inventory) -> Iterator[Problem]:
    for name in _names(index.project):
        try:
            text = _read(index.project, name)
        except Unreadable as error:
            yield error.problem
            continue
        if name == state.MAP:
            yield from _dead_paths(index.project, inventory, text)
        elif size_of(text) > state.OVERGROWN:
            message = (
                f"the state has grown to {size_of(text):,} bytes; "
                f"it should stay under {state.OVERGROWN:,}"
            )
            remedy = f"move what is past to {state.DECISIONS}"
            yield Problem("overgrown-state", "warning", name, 1, message, remedy)


def _names(project: Project) -> Iterator[str]:
    names = [CURRENT, state.MAP]
    tasks = project.path(state.TASKS)
    if os.path.isdir(tasks):
        names += [f"{state.TASKS}/{name}" for name in os.listdir(tasks)]
    for name in names:
        if name.endswith(".md") and os.path.exists(project.path(name)):
            yield name


def _read(project: Project, name: str) -> str:
    if project.relative(project.path(name)) is None:
        cause = "this link leads outside the project, so cos does not read it"
        raise Unreadable(name, cause, "copy it in")
    return read_text(project.path(name), name)


def _dead_paths(project: Project, inventory: Inventory, text: str) -> Iterator[Problem]:
    import re

    # A comment leaves its newlines behind, so that the lines keep their numbers.
    text = re.sub(r"(?s)<!--.*?-->", lambda comment: "\n" * comment[0].count("\n"), text)
    for number, line in enumerate(text.split("\n"), 1):
        for found in re.finditer(_MAYBE_PATH, line):
            written = found[1] or found[2] or found[3]
            path = re.sub(r"#.*|:\d+$", "", written)  # Without a fragment or a line number.
            if not re.search(_SLASH_OR_SUFFIX, path) or re.search(_NO_PROJECT_PATH, path):
                continue
            if _is_dead(project, inventory, path):
                message = f"{path} does not exist"
                column = found.start() + 1
                yield Problem(
                    "dead-path", "warning", state.MAP, number, message, "mend the map", column
                )


def _is_dead(project: Project, inventory: Inventory, path: str) -> bool:
    """A path may start at the root or beside the map. One that leads outside is not judged."""
    is_inside = False
    for name in (path, f"context/{path}"):
        if project.relative(project.path(name)) is not None:
            if _exists(project, inventory, name):
                return False
            is_inside = True
    return is_inside


def _exists(project: Project, inventory: Inventory, name: str) -> bool:
    """`name` starts at the root, and may be a glob. The root's own path never is one."""
    import glob

    from cos.corpus import globs

    if "**" not in name:
        return os.path.lexists(project.path(name)) or any(glob.iglob(name, root_dir=project.root))
    folder = name.partition("**")[0]
    if name.rstrip("/*") == folder.rstrip("/") and os.path.isdir(project.path(folder)):
        return True  # Also if git ignores it.
    try:
        compiled = globs.compile_all(["./" + os.path.relpath(project.path(name), project.root)])
    except ValueError:
        return False
    return any(map(inventory.any_matches, compiled))
