"""The project's files and folders that a text names."""

from __future__ import annotations

import os
import re
from collections import Counter

from cos.authoring.inventory import Inventory
from cos.corpus import globs
from cos.corpus.agent_files.places import folders_above
from cos.project import Project

_URL_OR_LINK_TARGET = re.compile(r"\w+://\S+|\]\([^()]*\)")
_PATH = re.compile(r"[\w.@-]+(?:/[\w.@-]*)+|[\w-]+\.[A-Za-z]\w{0,4}\b")
_MOST_OF_THEM = 0.7
# What a heading calls the folders that have short names.
_FOLDERS_BY_WORD = {
    "documentation": ("docs", "doc"),
    "docs": ("documentation", "doc"),
    "frontend": ("ui", "web"),
    "database": ("db",),
    "ci": (".github/workflows",),
}
# A heading with one of these words is seldom about the folder of that name.
_COMMON_WORDS = ("src", "lib", "app", "code", "core", "common", "rules", "tools", "examples", "api")


class Places:
    """A folder ends in a slash."""

    def __init__(self, project: Project) -> None:
        self._known: set[str] = set()
        for file in Inventory(project).files:
            self._known.update((file, *folders_above(file)))
        self._by_name: dict[str, list[str]] = {}
        for place in sorted(self._known):
            self._by_name.setdefault(os.path.basename(place.rstrip("/")), []).append(place)

    def named_in(self, text: str, folder: str) -> list[str]:
        """Once for each mention. A link only says where to read on, so its target is none."""
        found = []
        for written in _PATH.findall(_URL_OR_LINK_TARGET.sub(" ", text)):
            if place := self._meant_by(written.removeprefix("./").rstrip("./"), folder):
                found.append(place)
        return found

    def _meant_by(self, path: str, folder: str) -> str:
        for place in (f"{folder}{path}", f"{folder}{path}/", path, f"{path}/"):
            if place in self._known:
                return place
        # People leave out the start of a path where the rest is clear.
        fitting = []
        for place in self._by_name.get(os.path.basename(path), ()):
            if place.startswith(folder) and place.rstrip("/").endswith(f"/{path}"):
                fitting.append(place)
        if len(fitting) == 1:
            return fitting[0]
        return ""

    def folders_in_title(self, title: str, folder: str) -> list[str]:
        """Those in or just below `folder` that have a word of the title for their name."""
        words = re.findall(r"[^\W_]+", title.lower())
        # Further on, a word is mostly a detail, and not the subject.
        first = [word for word in words if word.isalpha()][:2]
        for word in ("-".join(first), "_".join(first), *first):
            if word in _COMMON_WORDS or f"/{word}/" in f"/{folder}":
                continue
            found = []
            for name in (word, *_FOLDERS_BY_WORD.get(word, ())):
                for start in (folder, f"{folder}src/"):
                    if f"{start}{name}/" in self._known:
                        found.append(f"{start}{name}/")
            if found:
                return found
        return []


def glob_for(place: str) -> str:
    if place.endswith("/"):
        return f"{globs.literal(place)}**"
    if "/" not in place:
        return f"./{globs.literal(place)}"  # A bare name would match at any depth.
    return globs.literal(place)


def common_folder(places: list[str], start: str) -> tuple[str, int]:
    """The deepest folder below `start` that holds most of the places, and how many it holds."""
    held: Counter[str] = Counter()
    for place in places:
        held.update(folders_above(place))
    best = ""
    for folder, number in held.items():
        is_below = folder.startswith(start) and folder != start
        if is_below and number >= _MOST_OF_THEM * len(places) and len(folder) > len(best):
            best = folder
    return best, held[best]
