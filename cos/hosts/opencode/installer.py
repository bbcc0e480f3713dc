"""OpenCode has no hook settings: cos is one plugin file."""

from __future__ import annotations

import os

from cos.hosts.installing.own_file import ScriptInstaller
from cos.hosts.installing.places import Scope
from cos.hosts.opencode import PLUGIN


class OpenCodeInstaller(ScriptInstaller):
    script = "opencode/cos.js"

    def path(self, scope: Scope) -> str:
        if scope is Scope.user:
            return os.path.join(self.host.user_folder(), PLUGIN)
        return self.project.path(self.host.project_folder, PLUGIN)

    def advice(self, scope: Scope) -> list[str]:
        if scope is not Scope.project:
            return []
        return ["Run this again after you add a worktree, or use `--scope user`."]
