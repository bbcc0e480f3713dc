"""Warnings about the files in `context/`."""

from __future__ import annotations

import os

from cos.authoring.inventory import Inventory
from cos.continuity import state
from cos.files import Unreadable, read_text
from cos.model import Problem, size_of
from cos.store.index import Index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_PATH = r"`([^`\s]+)`|\]\(<?([^)\s>]+)|^\s*[-*+|]\s*([\w.-]+/[\w./-]*)"


def context_files(index: Index, inventory: Inventory) -> Iterator[Problem]:
    project, tasks = index.project, index.project.path(state.TASKS)
    names = [
        state.CURRENT,
        state.MAP,
        *(f"{state.TASKS}/{one}" for one in (os.listdir(tasks) if os.path.isdir(tasks) else ())),
    ]
    for name in (
        name for name in names if name.endswith(".md") and os.path.exists(project.path(name))
    ):
        try:
            if project.relative(project.path(name)) is None:
                raise Unreadable(
                    name,
                    "this link leads outside the project, so cos does not read it",
                    "copy it in",
                )
            text = read_text(project.path(name), name)
        except Unreadable as error:
            yield error.problem
            continue
        if name == state.MAP:
            yield from _dead_paths(index, inventory, text)
        elif size_of(text) > state.OVERGROWN:
            message = f"the state has grown to {size_of(text):,} bytes; it should stay under {state.OVERGROWN:,}"
            yield Problem(
                "overgrown-state",
                "warning",
                name,
                1,
                message,
                f"move what is past to {state.DECISIONS}",
            )


def _exists(index: Index, inventory: Inventory, path: str) -> bool:
    """`path` is absolute, lies in the project, and may be a glob."""
    import glob

    from cos.corpus import globs

    if "**" not in path:
        return os.path.lexists(path) or any(glob.iglob(path))
    folder = path.partition("**")[0]
    if path.rstrip("/*") == folder.rstrip("/") and os.path.isdir(folder):
        return True  # Also if git ignores it.
    try:
        compiled = globs.compile_all(["./" + os.path.relpath(path, index.project.root)])
    except ValueError:
        return False
    return any(map(inventory.any_matches, compiled))


def _dead_paths(index: Index, inventory: Inventory, text: str) -> Iterator[Problem]:
    import re

    for number, line in enumerate(
        re.sub(r"(?s)<!--.*?-->", lambda found: "\n" * found[0].count("\n"), text).split("\n"), 1
    ):
        for found in re.finditer(_PATH, line):
            path = re.sub(r"#.*|:\d+$", "", found[found.lastindex or 0])
            if not re.search(r"/|\.[A-Za-z]\w{0,4}$", path) or re.search(r"[:()<{$]|^[/~]", path):
                continue
            tries = [index.project.path(base, path) for base in ("", "context")]
            inside = [one for one in tries if index.project.relative(one) is not None]
            if inside and not any(_exists(index, inventory, one) for one in inside):
                yield Problem(
                    "dead-path",
                    "warning",
                    state.MAP,
                    number,
                    f"{path} does not exist",
                    "mend the map",
                    found.start() + 1,
                )
