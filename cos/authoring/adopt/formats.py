"""Each tool's rule files: where they lie, and when the tool loads them."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass

from cos.authoring.adopt.source import Scope
from cos.corpus import globs, header

ALWAYS, ON_REQUEST = Scope(always=True), Scope()
_GLOB_KEYS = (
    "paths",
    "globs",
    "applyto",
    "filematchpattern",
    "glob",
    "path",
)  # Keys stray between tools.


class Keys:
    """A file's front matter. Raises ValueError where a scope cannot be read."""

    def __init__(self, text: str) -> None:
        if header.unclosed(text):
            raise ValueError("its front matter never ends; close it with ---")
        self._entries = {entry.key: entry for entry in header.entries(header.find(text).body)}

    def word(self, key: str) -> str:
        return (
            str(header.value(self._entries[key])).strip("\"' ").lower()
            if key in self._entries
            else ""
        )

    def scope(self, own_key: str, otherwise: Scope) -> Scope:
        for key in (own_key, *_GLOB_KEYS):
            found = (
                header.patterns(header.value(self._entries[key])) if key in self._entries else []
            )
            if not (isinstance(found, list) and all(isinstance(pattern, str) for pattern in found)):
                raise ValueError(f"`{key}` is no list of globs")
            if found:
                globs.compile_all(found)
                return Scope(paths=tuple(found))
        return otherwise

    def mode(self, key: str, modes: dict[str, Callable[[], Scope]]) -> Scope:
        """An explicit mode outranks a leftover glob."""
        word = re.sub(r"[-_ ]", "", self.word(key))
        if word not in modes:
            raise ValueError(f"cos does not know `{key}: {self.word(key)}`")
        return modes[word]()

    @property
    def always_apply(self) -> bool:
        return self.word("alwaysapply") in ("true", "yes", "on")


def _whole(_: str) -> Scope:
    return ALWAYS


def _by_paths(text: str) -> Scope:
    keys = Keys(text)
    return keys.scope("paths", ALWAYS) if keys.word("paths") or not keys.always_apply else ALWAYS


def _cursor(text: str) -> Scope:
    keys = Keys(text)
    return ALWAYS if keys.always_apply else keys.scope("globs", ON_REQUEST)


def _copilot(text: str) -> Scope:
    scope = Keys(text).scope("applyto", ON_REQUEST)
    return ALWAYS if {"**", "**/*"} & set(scope.paths) else scope


def _windsurf(text: str) -> Scope:
    keys = Keys(text)
    modes = dict.fromkeys(("modeldecision", "manual"), lambda: ON_REQUEST)
    by_glob = {"glob": lambda: keys.scope("globs", ON_REQUEST), "": lambda: _cursor(text)}
    return keys.mode(
        "trigger", {**modes, **by_glob, "alwayson": lambda: ALWAYS, "always": lambda: ALWAYS}
    )


def _kiro(text: str) -> Scope:
    keys = Keys(text)
    modes = dict.fromkeys(("auto", "manual"), lambda: ON_REQUEST) | dict.fromkeys(
        ("always", ""), lambda: ALWAYS
    )
    return keys.mode(
        "inclusion", {**modes, "filematch": lambda: keys.scope("filematchpattern", ON_REQUEST)}
    )


@dataclass(frozen=True)
class Format:
    tool: str
    pattern: str  # Below the folder that it governs. The group, if any, is the file's own name.
    scope: Callable[[str], Scope]
    imports: str = ""  # A regex whose group is the path.


_AT = r"(?<![^\s(*_\"'])@((?:\\ |\S)+)"
FORMATS = (
    Format("Claude Code", r"\.claude/rules/(.+)\.(?i:md)", _by_paths, _AT),
    Format("Cursor", r"\.cursor/rules/(.+?)(?:/RULE)?\.(?i:mdc?)", _cursor, _AT),
    Format("Cursor", r"\.cursorrules", _whole),
    Format("Copilot", r"\.github/copilot-instructions\.md", _whole),
    Format("Copilot", r"\.github/instructions/(.+)\.(?i:instructions\.md)", _copilot),
    Format("Windsurf", r"\.(?:windsurf|devin)/rules/(.+)\.(?i:md)", _windsurf),
    Format("Windsurf", r"\.windsurfrules", _whole),
    Format("Cline", r"\.clinerules", _by_paths),
    Format(
        "Cline",
        r"(?:\.clinerules|\.cline/rules)/(?!workflows/|hooks/|skills/)(.+)\.(?i:md|txt)",
        _by_paths,
    ),
    Format("Kiro", r"\.kiro/steering/(.+)\.(?i:md)", _kiro, r"#\[\[file:([^\]]+)\]\]"),
    Format(
        "Claude Code", r"(?:\.claude/)?CLAUDE(?:\.local)?\.(?i:md)|^(?i:claude\.md)", _whole, _AT
    ),
    Format("AGENTS.md", r"AGENTS(?:\.override|\.local)?\.(?i:md)|^(?i:agents\.md)", _whole, _AT),
)


@dataclass(frozen=True)
class Match:
    format: Format
    folder: str  # The one that the file governs, with its slash; empty at the root.
    own_name: str

    @property
    def is_root_file(self) -> bool:
        """Whether it is a tool's main file, such as the CLAUDE.md at the root."""
        return not self.folder and not self.own_name

    @property
    def stem(self) -> str:
        folders = [part.strip(".") for part in self.folder.removeprefix("src/").split("/") if part]
        name = ".".join([*folders, *filter(None, self.own_name.split("/"))])
        return f"{name or self.folder.strip('/') or 'project'}.rules"

    def scope(self, text: str) -> Scope:
        scope = self.format.scope(text)
        if not self.folder or scope == ON_REQUEST:
            return scope
        return Scope(paths=tuple(self._below(pattern) for pattern in scope.paths or ("**",)))

    def _below(self, pattern: str) -> str:
        sign, pattern = "!" * pattern.startswith("!"), pattern.removeprefix("!")
        anywhere = "**/" * ("/" not in pattern and pattern != "**")
        pattern = re.sub(r"^(\.?/)+", "", pattern).removeprefix(self.folder)
        return f"{sign}{globs.literal(self.folder)}{anywhere}{pattern}"


def recognise(name: str) -> Match | None:
    if not name.lower().endswith((".md", ".mdc", ".txt", "rules")):
        return None
    for one in FORMATS:
        if found := re.fullmatch(f"((?:[^/]+/)*?)(?:{one.pattern})", name):
            return Match(one, found[1], found[2] if found.re.groups > 1 else "")
    return None
