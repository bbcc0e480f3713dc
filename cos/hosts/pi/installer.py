"""Pi has no hook settings: cos is one extension file."""

from __future__ import annotations

import os

from cos.hosts.installing.own_file import ScriptInstaller
from cos.hosts.installing.places import Scope
from cos.hosts.pi import EXTENSION


class PiInstaller(ScriptInstaller):
    script = "pi/cos.ts"

    def path(self, scope: Scope) -> str:
        if scope is Scope.user:
            return os.path.join(self.host.user_folder(), EXTENSION)
        return self.project.path(self.host.project_folder, EXTENSION)

    def advice(self, scope: Scope) -> list[str]:
        if scope is Scope.user:
            return []
        return [
            "Start `pi` here once and trust the folder: "
            "until then `pi -p` skips the extension in silence.",
            "Pi reads it only in this very folder; "
            "`--scope user` covers subfolders and later worktrees.",
        ]
