"""Each tool's rule files: where they lie, and when the tool loads them."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass

from cos.corpus import globs, header
from cos.corpus.agent_files.scope import ALWAYS, ON_REQUEST, Scope
from cos.record import Record

# People carry keys over from one tool to another, so each of these is read for every tool.
GLOB_KEYS = ("paths", "globs", "applyto", "filematchpattern", "glob", "path")


class LeftOut(Exception):
    """No coding agent gets this file from cos, though nothing is wrong with it."""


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
        for key in (own_key, *GLOB_KEYS):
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


def _not_read(_: str) -> Scope:
    raise LeftOut("cos does not read this tool's format")


def _generates_others(_: str) -> Scope:
    raise LeftOut("it is a generator's source, and cos reads the files that are made from it")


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
    keys = Keys(text)
    if re.search("(coding|cloud)-agent", keys.word("excludeagent")):
        raise LeftOut("its `excludeAgent` keeps it from coding agents")
    scope = keys.scope("applyto", otherwise=ON_REQUEST)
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
        case "filematch" | "conditional":
            return keys.scope("filematchpattern", otherwise=ON_REQUEST)
        case "auto" | "manual":
            return ON_REQUEST
    raise keys.unknown("inclusion")


@dataclass(frozen=True)
class Format:
    kind: str  # What a host calls it, in its `Audience`.
    tool: str
    pattern: str  # Below the folder that it governs. The group, if any, is the file's own name.
    scope: Callable[[str], Scope] = _whole
    imports: str = ""  # A regex whose group is the path.
    deepest_import: int = 4  # Hops.
    has_front_matter: bool = True
    drops_comments: bool = False


# An @path that starts a word, which the @ of a mail address does not.
_AT_IMPORT = r"(?<![^\s(*_\"'])@((?:\\ |\S)+)"
# What gives a new file its globs, by the tool's kind of file.
FRONT_MATTER = {
    "claude-rules": "paths: {as_list}",
    "cline": "paths: {as_list}",
    "cursor": "globs: {with_commas}\nalwaysApply: false",
    "copilot": "applyTo: {quoted}",
    "windsurf": "trigger: glob\nglobs: {with_commas}",
    "kiro": "inclusion: fileMatch\nfileMatchPattern: {as_list}",
}

CLAUDE_CODE = "Claude Code"
AGENTS_MD = "AGENTS.md"
FORMATS = (
    Format(
        "claude-rules",
        CLAUDE_CODE,
        r"\.claude/rules/(.+)\.(?i:md)",
        _by_paths,
        _AT_IMPORT,
        drops_comments=True,
    ),
    Format("cursor", "Cursor", r"\.cursor/rules/(.+?)(?:/RULE)?\.(?i:mdc?)", _cursor, _AT_IMPORT),
    Format("cursor", "Cursor", r"\.cursorrules", has_front_matter=False),
    Format("copilot", "Copilot", r"\.github/copilot-instructions\.md"),
    Format("copilot", "Copilot", r"\.github/instructions/(.+)\.(?i:instructions\.md)", _copilot),
    Format("windsurf", "Windsurf", r"\.(?:windsurf|devin)/rules/(.+)\.(?i:md)", _windsurf),
    Format("windsurf", "Windsurf", r"\.windsurfrules", has_front_matter=False),
    Format("cline", "Cline", r"\.clinerules", _by_paths),
    Format(
        "cline",
        "Cline",
        r"(?:\.clinerules|\.cline/rules)/(?!workflows/|hooks/|skills/)(.+)\.(?i:md|txt)",
        _by_paths,
    ),
    Format("kiro", "Kiro", r"\.kiro/steering/(.+)\.(?i:md)", _kiro, r"#\[\[file:([^\]]+)\]\]"),
    # These are known only so that they can be named.
    Format("unread", "Roo Code", r"\.roo/rules/(.+)", _not_read),
    Format("unread", "Junie", r"\.junie/guidelines\.md", _not_read),
    Format("unread", "Amazon Q", r"\.amazonq/rules/(.+)", _not_read),
    Format("unread", "Continue", r"\.continue/rules/(.+)", _not_read),
    Format("unread", "Augment", r"\.augment/rules/(.+)", _not_read),
    Format("unread", ".agents/rules", r"\.agents/rules/(.+)", _not_read),
    Format("unread", "a generator", r"\.(?:ruler|rulesync)/(.+)", _generates_others),
    Format(
        "dot-claude-md",
        CLAUDE_CODE,
        r"\.claude/CLAUDE(?:\.local)?\.(?i:md)",
        imports=_AT_IMPORT,
        drops_comments=True,
    ),
    Format(
        "claude-md",
        CLAUDE_CODE,
        r"CLAUDE(?:\.local)?\.(?i:md)|^(?i:claude\.md)",
        imports=_AT_IMPORT,
        drops_comments=True,
    ),
    Format(
        "agents-override",
        AGENTS_MD,
        r"AGENTS\.override\.(?i:md)",
        imports=_AT_IMPORT,
        has_front_matter=False,
    ),
    Format(
        "agents-md",
        AGENTS_MD,
        r"AGENTS(?:\.local)?\.(?i:md)|^(?i:agents\.md)",
        imports=_AT_IMPORT,
        has_front_matter=False,
    ),
    Format(
        "gemini-md",
        "Gemini CLI",
        r"GEMINI\.(?i:md)|^(?i:gemini\.md)",
        imports=_AT_IMPORT,
        deepest_import=5,
        has_front_matter=False,
    ),
)


class Match(Record):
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
        return Scope(
            paths=tuple(globs.below(self.folder, pattern) for pattern in scope.paths or ("**",))
        )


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
