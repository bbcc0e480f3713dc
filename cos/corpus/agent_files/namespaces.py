"""The short name of each text, which stands before the colon in its rules' ids."""

from __future__ import annotations

import os
from collections.abc import Iterable

from cos.corpus.agent_files import formats
from cos.corpus.agent_files.anchors import slug, unique

_LONGEST = 24
_SAYS_NOTHING = ("src", "lib", "readme", "index")


def of_origins(origins: Iterable[str], taken: Iterable[str] = ()) -> dict[str, str]:
    """Where two files have a claim to one name, it goes to the one nearer the root.

    So a new file hardly ever changes the ids in another.
    """
    used = set(taken)
    found = {}
    main_folders = set()
    for origin in sorted(origins, key=precedence):
        match = formats.recognise(origin)
        choices = _choices(origin, match)
        if match and not match.own_name:
            if match.folder in main_folders:
                choices.reverse()  # Only the tool tells it from the file beside it.
            main_folders.add(match.folder)
        found[origin] = unique(choices, used)
        used.add(found[origin])
    return found


def precedence(origin: str) -> tuple[int, bool, str]:
    is_agents_md = os.path.basename(origin) == "AGENTS.md"
    return origin.count("/"), not is_agents_md, origin


def _choices(origin: str, match: formats.Match | None) -> list[str]:
    """The last name of its place, then that with each of the others, and with the tool's."""
    place = os.path.splitext(origin)[0]
    tool = "file"
    if match:
        place = match.folder + match.own_name
        tool = match.format.kind.removeprefix("dot-").removesuffix("-md").removesuffix("-rules")
        tool = tool.removeprefix("agents-")
    names = [slug(name, "rules", _LONGEST) for name in place.split("/") if name]
    telling = [name for name in names if name not in _SAYS_NOTHING] or names
    if not telling:
        return [tool]
    *outer, own = telling
    return [own, *(f"{name}.{own}" for name in reversed(outer) if name != own), f"{own}.{tool}"]
