"""The folders that the person has trusted in Claude Code, and repeating that for a copy."""

from __future__ import annotations

import os
from collections.abc import Sequence

from cos.hosts.claude_code.settings import ClaudeSettings
from cos.hosts.installing.base import read_object
from cos.hosts.installing.places import main_top
from cos.hosts.log import dig
from cos.project import Project


def trusted_folders() -> list[str]:
    # By default this file lies beside the user's folder, not in it.
    home = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~")
    known = read_object(os.path.join(home, ".claude.json")).get("projects")
    if not isinstance(known, dict):
        return []
    return [folder for folder, entry in known.items() if dig(entry, "hasTrustDialogAccepted")]


def options_for_a_copy(home: Project, given: Sequence[str]) -> list[str]:
    """Without trust it runs the hooks, but ignores what the committed settings allow."""
    is_trusted = main_top(home) in trusted_folders()
    chooses_settings = any(word.startswith("--setting-sources") for word in given)
    if chooses_settings or not is_trusted:
        return []
    settings = ClaudeSettings(home.path(".claude", "settings.json"))
    permissions = settings.data.get("permissions", {})
    options = []
    for rule in permissions.get("allow", []):
        options.append(f"--allowedTools={rule}")
    for folder in permissions.get("additionalDirectories", []):
        path = os.path.expanduser(folder)
        if os.path.isabs(path) and os.path.isdir(path):
            options.append(f"--add-dir={path}")
    return options
