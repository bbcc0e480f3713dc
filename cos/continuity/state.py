"""Where the current state lives, and what an agent is given of it."""

from __future__ import annotations

import os

from cos.files import read_text
from cos.project import CURRENT, Project

DECISIONS = "context/decisions.md"
MAP = "context/map.md"
TASKS = "context/tasks"
OVERGROWN = 6_000  # Bytes. A state file must fit in a hook's reply, beside other text.


def task_file(session: str, target: str) -> str:
    """A task's own state. No other agent is given it."""
    from zlib import crc32

    readable = "".join(char for char in session if char.isascii() and char.isalnum())[:8]
    checksum = crc32(f"{session} {target}".encode(errors="replace"))
    return f"{TASKS}/{readable}-{checksum:08x}.md"


def content(project: Project, name: str) -> str:
    """A state file without its hints and its empty sections."""
    import re

    path = project.inside(name)
    if not os.path.exists(path):
        return ""
    text = re.sub(r"(?s)<!--.*?-->\n?", "", read_text(path, name))
    text = re.sub(r"(?m)^## .*\n\s*(?=^##? |\Z)", "", text.rstrip() + "\n").strip()
    if text.startswith("# ") and "\n" not in text:
        return ""  # Only the title is left.
    return text


def announced(name: str, text: str) -> str:
    whose = "for everyone in this worktree" if name == CURRENT else "of your task"
    return f"Current state {whose} ({name}). It outranks older conversation.\n{text}"
