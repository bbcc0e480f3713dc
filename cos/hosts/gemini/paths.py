"""The file that a tool's `file_path` leads to. The client mends a path before it uses it."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cos.model import Json

# The client searches 50 folders, without those that git ignores. This takes in all of those.
_MOST_FOLDERS = 5_000


def meant(arguments: Json, cwd: str) -> tuple[str, ...]:
    """More than one only if the client has to search, and then it takes one of them at most."""
    path = _without_a_mention(arguments.get("file_path", "").replace("\0", ""), cwd)
    if "%" in path:
        from urllib.parse import unquote

        path = unquote(path)
    is_searched_for = arguments.get("old_string") and not os.path.isabs(path)
    if is_searched_for and not os.path.exists(os.path.join(cwd, path)):
        return _ending_in(path, cwd) or (path,)
    return (path,)


def _without_a_mention(path: str, cwd: str) -> str:
    """A model may repeat the `@` by which the user named a file."""
    if not path.startswith("@"):
        return path
    first_name = path.partition("/")[0]
    if first_name != "@" and os.path.exists(os.path.join(cwd, first_name)):
        return path
    return path[1:].lstrip("/")


def _ending_in(tail: str, cwd: str) -> tuple[str, ...]:
    found = []
    folders = [cwd]
    for folder in folders:  # It grows on the way, so the nearest come first.
        _, inner, files = next(os.walk(folder), ("", [], []))
        path = os.path.join(folder, os.path.basename(tail))
        if os.path.basename(tail) in files and path.endswith(tail):
            found.append(path)
        if len(folders) < _MOST_FOLDERS:
            folders += [os.path.join(folder, name) for name in inner if name != ".git"]
    return tuple(found)
