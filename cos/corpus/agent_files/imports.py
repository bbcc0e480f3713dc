"""The imports in an agent file: where they stand, and which file each one means."""

from __future__ import annotations

import os
import re

from cos.corpus.agent_files.texts import SUFFIXES, Skipped
from cos.project import Project

_CODE_OR_COMMENT = r"(?s)(`+).*?\1|<!--.*?-->"


def find(text: str, syntax: str) -> list[re.Match[str]]:
    """The imports outside code and comments. `syntax` is a regex whose group is the path."""
    from cos.corpus.outline import outline

    blocks = []
    for token in outline(text).document.tokens:
        if token.type in ("inline", "html_block"):
            blocks.append(re.sub(_CODE_OR_COMMENT, " ", token.content))
    return list(re.finditer(syntax, "\n".join(blocks)))


def resolve(project: Project, importer: str, origin: str, written: str) -> str | Skipped | None:
    """The imported file's name, or why it is not read. None if @word is a package or a person.

    `importer` is the name of the file that imports it, and `origin` where its text lies.
    """
    written = written.replace("\\ ", " ").strip().partition("#")[0]
    bare = written.rstrip(".,;:!?)*_\"'")  # The sentence's punctuation may follow the path.
    but = f"{importer} imports it, but"
    if bare.startswith(("~", "/")) and project.relative(os.path.expanduser(bare)) is None:
        if "." not in bare:
            return None  # A bundler's alias, such as @/components.
        return Skipped(bare, f"{but} it is outside the project, so cos does not read it")

    folders = [os.path.dirname(origin), os.path.dirname(importer)]
    if not importer.endswith(("CLAUDE.md", "AGENTS.md", "GEMINI.md")):
        folders.append("")  # The files in a tool's folder also name paths from the root.
    for folder in folders:
        for path in (written, bare):
            file = project.path(os.path.normpath(os.path.join(folder, path)))
            if os.path.isfile(file):
                return os.path.relpath(file, project.root)

    if not bare.lower().endswith(SUFFIXES):
        return None
    name = os.path.normpath(os.path.join(folders[0], bare))
    if name.startswith(".."):
        return Skipped(name, f"{but} it is outside the project")
    return Skipped(name, f"{but} it does not exist")


def fenced(text: str) -> str:
    """An imported file that is no prose, as a code block that nothing in it can close."""
    length = 3
    for backticks in re.findall(r"`+", text):
        length = max(length, len(backticks) + 1)
    fence = "`" * length
    return f"{fence}\n{text.rstrip()}\n{fence}\n"
