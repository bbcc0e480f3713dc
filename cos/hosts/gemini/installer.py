"""Putting the hooks into Gemini CLI's settings."""

from __future__ import annotations

import os

from cos.hosts.installing.base import Outcome, launcher_advice
from cos.hosts.installing.json_hooks import JsonInstaller, launcher
from cos.hosts.installing.places import Scope, shipped


class GeminiInstaller(JsonInstaller):
    manifest = shipped("gemini/hooks.json")

    def path(self, scope: Scope) -> str:
        if scope is Scope.user:
            return os.path.join(self.host.user_folder(), "settings.json")
        return self.project.path(".gemini", "settings.json")

    def install(self, scope: Scope, is_committed: bool) -> Outcome:
        outcome = Outcome(advice=launcher_advice(scope, is_committed))
        file = self.settings(scope)
        self.keep_receipt(scope, file)
        file.set_hooks(self.hooks(launcher(by_name=is_committed)))
        if file.save():
            outcome.changed.append(file.path)
        if scope is not Scope.user:
            outcome.advice.append(
                "Gemini CLI reads it only in this very folder, and only once you have trusted "
                "that; `--scope user` covers subfolders and worktrees."
            )
        return outcome
