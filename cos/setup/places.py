"""Where each host keeps its hooks."""

from __future__ import annotations

import os
from enum import StrEnum
from pathlib import Path

from cos import hosts
from cos.project import Project, git


class HostName(StrEnum):
    claude_code = "claude-code"
    codex = "codex"
    pi = "pi"


class Scope(StrEnum):
    project = "project"
    team = "team"
    user = "user"


PROGRAMS = {HostName.claude_code: "claude", HostName.codex: "codex", HostName.pi: "pi"}
_MANIFESTS = {
    HostName.claude_code: "hooks/hooks.json",
    HostName.codex: "codex/hooks.json",
    HostName.pi: "pi/cos.ts",
}


def manifest(host: HostName) -> str:
    """`hooks/` ships inside the wheel, and lies beside the package in a checkout."""
    package = Path(__file__).parent.parent
    folder = package / "hooks" if (package / "hooks").is_dir() else package.parent / "hooks"
    return (folder / _MANIFESTS[host]).read_text("utf-8")


def checkouts(project: Project) -> list[str]:
    """The project's root in the main checkout, then in each linked worktree."""
    if not project.git_top:
        return [project.root]
    below = os.path.relpath(project.root, project.git_top)
    entries = [
        entry.split("\n")
        for entry in git(project.root, "worktree", "list", "--porcelain").split("\n\n")
    ]
    tops = [
        lines[0].removeprefix("worktree ") for lines in entries if lines[0] and "bare" not in lines
    ]
    roots = [
        root for top in tops if os.path.isdir(root := os.path.normpath(os.path.join(top, below)))
    ]
    return roots if project.root in roots else [project.root]


def settings_path(project: Project, host: HostName, scope: Scope) -> str:
    if scope is Scope.user:
        name = {
            HostName.claude_code: "settings.json",
            HostName.codex: "hooks.json",
            HostName.pi: "extensions/cos.ts",
        }
        return os.path.join(hosts.named(host).user_folder(), name[host])
    if host is HostName.pi:
        return project.path(".pi", "extensions", "cos.ts")
    # In a linked worktree both hosts read the main checkout's private hooks.
    root = project.root if scope is Scope.team else checkouts(project)[0]
    if host is HostName.codex:
        return os.path.join(root, ".codex", "hooks.json")
    # Started in a subfolder, Claude Code still reads the root's local settings, but not its shared ones.
    return os.path.join(
        root, ".claude", "settings.json" if scope is Scope.team else "settings.local.json"
    )
