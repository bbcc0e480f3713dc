"""Repeating, for one run in a copy of the project, what the person has trusted in Codex."""

from __future__ import annotations

import os
import tomllib
from typing import Any

import tomlkit

from cos.files import read_text
from cos.hosts.installing.places import main_top
from cos.model import CosError
from cos.project import Project, within


def options_for_a_copy(user_folder: str, home: Project, top: str) -> list[str]:
    """Without trust it skips the project's hooks and settings. A changed hook stays untrusted."""
    path = os.path.join(user_folder, "config.toml")
    if not os.path.exists(path):
        return []
    try:
        settings = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise CosError(f"{path}: {error}", "mend it, or Codex does not start") from None
    answers_by_key = {
        "projects": settings.get("projects", {}),
        "hooks.state": settings.get("hooks", {}).get("state", {}),
    }
    options = []
    for key, answers in answers_by_key.items():
        moved = tomlkit.inline_table()
        moved.update(_moved(answers, main_top(home), top) | _moved(answers, home.git_top, top))
        if moved:
            options += ["--config", f"{key}={moved.as_string()}"]
    return options


def _moved(by_path: dict[str, Any], old: str, new: str) -> dict[str, Any]:
    return {new + path[len(old) :]: one for path, one in by_path.items() if within(path, old)}
