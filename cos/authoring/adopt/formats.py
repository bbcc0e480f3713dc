"""Each tool's rule files: where they lie, and when the tool loads them."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass

from cos.authoring.adopt.source import Scope
from cos.corpus import globs, header

ALWAYS = Scope(always=True)
ON_REQUEST = Scope()
# People carry keys over from one tool to another, so each of these is read for every tool.
_GLOB_KEYS = ("paths", "globs", "applyto", "filematchpattern", "glob", "path")


class Keys:
    """A file's front matter. Raises ValueError where a scope cannot be read."""

    def __init__(self, text: str) -> None:
        if header.unclosed(text):
            raise ValueError("its front matter never ends; close it with ---")
        self._entries = {entry.key: entry for entry in header.entries(header.find(text).body)}

    def word(self, key: str) -> str:
        if key not in self._entries:
            return ""
        return str(header.value(self._entries[key])).strip("\"' ").lower()

    def scope(self, own_key: str, otherwise: Scope) -> Scope:
        """The globs under the tool's own key, or else under another tool's."""
        for key in (own_key, *_GLOB_KEYS):
            if key not in self._entries:
                continue
            found = header.patterns(header.value(self._entries[key]))
            if not (isinstance(found, list) and all(isinstance(glob, str) for glob in found)):
                raise ValueError(f"`{key}` is no list of globs")
            if found:
                globs.compile_all(found)  # Only to refuse a faulty glob.
                return Scope(paths=tuple(found))
        return otherwise

    def mode(self, key: str) -> str:
        """The value as one word, so that `always_on` and `Always On` are the same."""
        return re.sub(r"[-_ ]", "", self.word(key))

    def unknown(self, key: str) -> ValueError:
        return ValueError(f"cos does not know `{key}: {self.word(key)}`")

    @property
    def always_apply(self) -> bool:
        return self.word("alwaysapply") in ("true", "yes", "on")


def _whole(_: str) -> Scope:
    return ALWAYS


def _by_paths(text: str) -> Scope:
    keys = Keys(text)
    if keys.always_apply and not keys.word("paths"):
        return ALWAYS
    return keys.scope("paths", otherwise=ALWAYS)


def _cursor(text: str) -> Scope:
    keys = Keys(text)
    if keys.always_apply:
        return ALWAYS
    return keys.scope("globs", otherwise=ON_REQUEST)


def _copilot(text: str) -> Scope:
    scope = Keys(text).scope("applyto", otherwise=ON_REQUEST)
    if "**" in scope.paths or "**/*" in scope.paths:
        return ALWAYS
    return scope


def _windsurf(text: str) -> Scope:
    keys = Keys(text)
    # Here and for Kiro, an explicit mode outranks a leftover glob.
    match keys.mode("trigger"):
        case "alwayson" | "always":
            return ALWAYS
        case "glob":
            return keys.scope("globs", otherwise=ON_REQUEST)
        case "modeldecision" | "manual":
            return ON_REQUEST
        case "":
            return _cursor(text)
    raise keys.unknown("trigger")


def _kiro(text: str) -> Scope:
    keys = Keys(text)
    match keys.mode("inclusion"):
        case "always" | "":
            return ALWAYS
        case "filematch":
            return keys.scope("filematchpattern", otherwise=ON_REQUEST)
        case "auto" | "manual":
            return ON_REQUEST
    raise keys.unknown("inclusion")


@dataclass(frozen=True)
class Format:
    tool: str
    pattern: str  # Below the folder that it governs. The group, if any, is the file's own name.
    scope: Callable[[str], Scope]
    imports: str = ""  # A regex whose group is the path.


# An @path that starts a word, which the @ of a mail address does not.
_AT_IMPORT = r"(?<![^\s(*_\"'])@((?:\\ |\S)+)"
FORMATS = (
    Format("Claude Code", r"\.claude/rules/(.+)\.(?i:md)", _by_paths, _AT_IMPORT),
    Format("Cursor", r"\.cursor/rules/(.+?)(?:/RULE)?\.(?i:mdc?)", _cursor, _AT_IMPORT),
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
        "Claude Code",
        r"(?:\.claude/)?CLAUDE(?:\.local)?\.(?i:md)|^(?i:claude\.md)",
        _whole,
        _AT_IMPORT,
    ),
    Format(
        "AGENTS.md", r"AGENTS(?:\.override|\.local)?\.(?i:md)|^(?i:agents\.md)", _whole, _AT_IMPORT
    ),
)


@dataclass(frozen=True)
class Match:
    """A file that has the name of some tool's rule file."""

    format: Format
    folder: str  # The one that the file governs, with its slash; empty at the root.
    own_name: str

    @property
    def is_root_file(self) -> bool:
        """Whether it is a tool's main file, such as the CLAUDE.md at the root."""
        return not self.folder and not self.own_name

    @property
    def stem(self) -> str:
        """Of the rule file that it becomes: src/api/AGENTS.md gives `api.rules`."""
        folders = self.folder.removeprefix("src/").split("/")
        parts = [folder.strip(".") for folder in folders if folder]
        parts += filter(None, self.own_name.split("/"))
        name = ".".join(parts) or self.folder.strip("/") or "project"
        return f"{name}.rules"

    def scope(self, text: str) -> Scope:
        scope = self.format.scope(text)
        if not self.folder or scope == ON_REQUEST:
            return scope
        return Scope(paths=tuple(self._below(pattern) for pattern in scope.paths or ("**",)))

    def _below(self, pattern: str) -> str:
        """A glob that starts in this file's folder, as one that starts at the root."""
        start = globs.literal(self.folder)
        if pattern.startswith("!"):
            start = f"!{start}"
            pattern = pattern.removeprefix("!")
        if "/" not in pattern and pattern != "**":
            start += "**/"  # A bare name matches at any depth.
        # Some people write the folder into the glob as well.
        return start + re.sub(r"^(\.?/)+", "", pattern).removeprefix(self.folder)


def recognise(name: str) -> Match | None:
    # Every file of a project comes by, and this spares most of them the regexes.
    if not name.lower().endswith((".md", ".mdc", ".txt", "rules")):
        return None
    for known in FORMATS:
        found = re.fullmatch(f"((?:[^/]+/)*?)(?:{known.pattern})", name)
        if found:
            own_name = found[2] if found.re.groups > 1 else ""
            return Match(known, folder=found[1], own_name=own_name)
    return None
