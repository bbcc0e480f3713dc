"""Caches, environments and build output. A command that writes only there edits nothing."""

from __future__ import annotations

import os

from cos.model import CosError
from cos.project import Project, git, within
from cos.shell.options import table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

# Nobody keeps their own work under these names, so they count even where git does not ignore them.
_CERTAIN_NAMES = table("""
    __pycache__ __pypackages__ node_modules .venv .tox .nox .eggs .hypothesis .coverage htmlcov
    .gradle .terraform .next .nuxt .turbo .svelte-kit .dart_tool .nyc_output .DS_Store
""")
_CERTAIN_ENDINGS = (".pyc", ".pyo", ".egg-info", ".tsbuildinfo")
# Pieces of names, as in `cmake-build-debug`. Folders of source can be called so too, so these
# count only where git ignores them.
_LIKELY_PIECES = table("""
    build builds dist out output target bin obj site public generated gen vendor deps pods
    deriveddata venv cache caches cov coverage report reports results testresults artifacts tmp
    temp log logs
""")
_LIKELY_ENDINGS = table(".log .out .o .class .prof .tmp .lcov")
_SEPARATORS = str.maketrans("-_.", "   ")
_PLAIN_NAME = "\x02"  # No glob and no line of a .gitignore singles it out.


def is_certain(name: str) -> bool:
    """Whether only tools make a file or folder of this name."""
    is_cache = name.startswith(".") and name.endswith("cache")
    return is_cache or name in _CERTAIN_NAMES or name.endswith(_CERTAIN_ENDINGS)


def is_likely(name: str) -> bool:
    """Whether tools make a file or folder of this name, provided that git ignores it."""
    if is_certain(name):
        return True
    stem, ending = os.path.splitext(name.lower())
    if ending:
        # A file such as `cache.py` is source, and not worth a question to git.
        return ending in _LIKELY_ENDINGS or stem == "coverage"
    return not _LIKELY_PIECES.isdisjoint(stem.translate(_SEPARATORS).split())


def edits_among(
    paths: Sequence[str],
    project: Project,
    rule_folders: Sequence[str],
    governing: Callable[[str], list[str]],
) -> tuple[str, ...]:
    """The paths that tools do not make. They start at the root, and a folder ends in a slash."""
    candidates = []
    for path in paths:
        if not any(map(is_likely, path.split("/"))):
            continue
        if not (_holds_rules(path, rule_folders) or _is_named_by_a_rule(path, governing)):
            candidates.append(path)
    try:
        made = _untracked(candidates, project)
        made |= _ignored([path for path in candidates if path not in made], project)
    except (OSError, CosError):
        return tuple(paths)  # git cannot tell, so they may be anybody's work.
    return tuple(path for path in paths if path not in made)


def _holds_rules(path: str, rule_folders: Sequence[str]) -> bool:
    path = path.rstrip("/")
    return any(within(path, folder) or within(folder, path) for folder in rule_folders)


def _is_named_by_a_rule(path: str, governing: Callable[[str], list[str]]) -> bool:
    """`dist/**` names the place of `dist/a.js`, whereas `**/*.js` only happens to match it."""
    rules = set(governing(path))
    if not rules:
        return False
    names = path.split("/")
    for at, name in enumerate(names):
        if is_likely(name):
            names[at] = _PLAIN_NAME
    return not rules <= set(governing("/".join(names)))


def _untracked(paths: list[str], project: Project) -> set[str]:
    """Those of the paths that lie in a place of a certain name, of which git tracks nothing."""
    places = {}
    for path in paths:
        place = _up_to_first(is_certain, path)
        if place:
            places[path] = place
    existing = {place for place in places.values() if os.path.lexists(project.path(place))}
    tracked = set()
    if existing and project.git_top:
        for file in git(project.root, "ls-files", "-z", "--", *existing).split("\0"):
            tracked.add(_up_to_first(is_certain, file))
    return {path for path, place in places.items() if place not in tracked}


def _ignored(paths: list[str], project: Project) -> set[str]:
    """Those of the paths that git ignores. It ignores no folder that holds a tracked file."""
    if not (paths and project.git_top):
        return set()
    questions = {}
    for path in paths:
        own = os.path.join(".", path)
        if not os.path.lexists(project.path(path)):
            own = os.path.join(own, "")  # Only with a slash does it match a line such as `dist/`.
        # Where git ignores everything, as with a line `*`, that says nothing about this path.
        beside = os.path.join(".", os.path.dirname(_up_to_first(is_likely, path)), _PLAIN_NAME)
        questions[path] = (own, beside)
    asked = ""
    for own, beside in questions.values():
        asked += f"{own}\0{beside}\0"
    # check-ignore refuses literal pathspecs, and fails if it finds nothing.
    command = ("--no-literal-pathspecs", "check-ignore", "-z", "--stdin")
    answers = set(git(project.root, *command, stdin=asked, check=False).split("\0"))
    ignored = set()
    for path, (own, beside) in questions.items():
        if own in answers and beside not in answers:
            ignored.add(path)
    return ignored


def _up_to_first(is_wanted: Callable[[str], bool], path: str) -> str:
    """The path as far as its first wanted name; empty if it has none."""
    names = path.split("/")
    for at, name in enumerate(names, start=1):
        if is_wanted(name):
            return "/".join(names[:at])
    return ""
