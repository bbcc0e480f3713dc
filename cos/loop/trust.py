"""Giving a host in the loop's copy what the person has granted it in their own checkout.

Hosts trust a repository by its path, and have never seen the copy. So the options made here
repeat the person's answers for one run. They grant nothing that the person has not.
"""

from __future__ import annotations

import os
import shutil
import tomllib
from typing import Any

import tomlkit

from cos import hosts
from cos.files import read_text
from cos.hosts.claude_code import diagnosis
from cos.hosts.claude_code.settings import ClaudeSettings
from cos.hosts.installing.places import Scope, checkouts
from cos.loop.plan import HostAgent
from cos.model import CosError
from cos.project import Project, within


def copy_hook_settings(home: Project, root: str) -> None:
    """For a linked worktree, hosts read these in the main checkout. The copy has no such."""
    main_root = checkouts(home)[0]
    for name in hosts.NAMES:
        source = hosts.named(name).installer(home).path(Scope.project)
        copy = os.path.join(root, os.path.relpath(source, main_root))
        if not within(source, home.root) and os.path.isfile(source) and not os.path.lexists(copy):
            os.makedirs(os.path.dirname(copy), exist_ok=True)
            shutil.copyfile(source, copy)


def arguments(agent: HostAgent, home: Project, top: str) -> list[str]:
    """The person's arguments for the host, with the options that the copy at `top` needs."""
    if agent.host == "codex":
        return [*_for_codex(home, top), *agent.arguments]  # Of two settings, the later counts.
    if agent.host == "claude-code":
        return [*agent.arguments, *_for_claude_code(home, agent.arguments)]
    return list(agent.arguments)


def _main_top(home: Project) -> str:
    way_up = os.path.relpath(home.git_top, home.root)
    return os.path.normpath(os.path.join(checkouts(home)[0], way_up))


def _for_codex(home: Project, top: str) -> list[str]:
    """Without trust it skips the project's hooks and settings. A changed hook stays untrusted."""
    path = os.path.join(hosts.named("codex").user_folder(), "config.toml")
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
        moved.update(_moved(answers, _main_top(home), top) | _moved(answers, home.git_top, top))
        if moved:
            options += ["--config", f"{key}={moved.as_string()}"]
    return options


def _moved(by_path: dict[str, Any], old: str, new: str) -> dict[str, Any]:
    return {new + path[len(old) :]: one for path, one in by_path.items() if within(path, old)}


def _for_claude_code(home: Project, given: tuple[str, ...]) -> list[str]:
    """Without trust it runs the hooks, but ignores what the committed settings allow."""
    is_trusted = _main_top(home) in diagnosis._trusted_folders()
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
