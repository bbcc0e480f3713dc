"""Where agent files lie. A hook asks this for every path, so it costs only a few system calls."""

from __future__ import annotations

import os

_FILES = (
    "AGENTS.md",
    "AGENTS.override.md",
    "CLAUDE.md",
    "GEMINI.md",
    ".cursorrules",
    ".windsurfrules",
)
# Each tool's folder, with the places in it that hold rules. A place is a file or a folder.
_TOOL_FOLDERS = {
    ".claude": ("CLAUDE.md", "rules"),
    ".cursor": ("rules",),
    ".github": ("copilot-instructions.md", "instructions"),
    ".windsurf": ("rules",),
    ".devin": ("rules",),
    ".cline": ("rules",),
    ".clinerules": ("",),
    ".kiro": ("steering",),
    ".roo": ("rules",),
    ".junie": ("guidelines.md",),
    ".amazonq": ("rules",),
    ".continue": ("rules",),
    ".augment": ("rules",),
    ".agents": ("rules",),
    ".ruler": ("",),
    ".rulesync": ("",),
}
_SUFFIXES = (".md", ".mdc", ".txt")
_SIGNS = frozenset(name.lower() for name in (*_FILES, *_TOOL_FOLDERS))


def governing(root: str, folder: str) -> list[str]:
    """The files that may give rules to a folder. It ends in a slash, or is empty for the root."""
    start = os.path.join(root, folder)
    present = [name for name in (*_FILES, *_TOOL_FOLDERS) if os.access(start + name, os.F_OK)]
    return among(root, folder, present)


def among(root: str, folder: str, entries: list[str]) -> list[str]:
    """As `governing`, for a folder that has been listed. This also finds a name in other case."""
    found = []
    for entry in entries:
        if entry in _TOOL_FOLDERS:
            for place in _TOOL_FOLDERS[entry]:
                found += _files_at(root, f"{folder}{entry}/{place}".rstrip("/"))
        elif entry.lower() in _SIGNS:
            found.append(folder + entry)
    return found


def _files_at(root: str, name: str) -> list[str]:
    path = os.path.join(root, name)
    if os.path.isfile(path):
        return [name]
    found = []
    walked = set()
    # Hosts follow links here, which is how teams share one set of rules between tools.
    for folder, folders, files in os.walk(path, followlinks=True):
        real = os.path.realpath(folder)
        if real in walked:
            folders.clear()
            continue
        walked.add(real)
        below = f"{name}{folder.removeprefix(path)}/"
        found += [below + file for file in files if file.lower().endswith(_SUFFIXES)]
        if not f"{real}/".startswith(os.path.join(root, "")):
            folders.clear()  # One level is enough to tell the user that it leads outside.
    return found


def folders_above(path: str) -> list[str]:
    """The root, which is empty, and each folder on the way to a path, with its slash."""
    folders = [""]
    for name in path.removeprefix("./").split("/")[:-1]:
        folders.append(f"{folders[-1]}{name}/")
    return folders


def holds_rules(name: str) -> bool:
    """Whether a file of this name would be an agent file, also if it does not exist yet."""
    *folders, leaf = name.split("/")
    if leaf.lower() in _SIGNS:
        return True
    for at, folder in enumerate(folders):
        for place in _TOOL_FOLDERS.get(folder, ()):
            if place in ("", (*folders, leaf)[at + 1]):
                return leaf.lower().endswith(_SUFFIXES)
    return False


def is_on_the_way(folder: str) -> bool:
    """Whether it is a tool's folder, or lies in one, so that agent files may be below it."""
    return any(name in _TOOL_FOLDERS for name in folder.split("/"))
