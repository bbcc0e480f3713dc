"""Putting the hooks into Gemini CLI's settings."""

from __future__ import annotations

import os

from cos.hosts.installing.base import Outcome, launcher_advice
from cos.hosts.installing.json_hooks import JsonInstaller, launcher
from cos.hosts.installing.places import Scope, shipped
from cos.hosts.installing.settings_file import SettingsFile


class _GeminiSettings(SettingsFile):
    allows_comments = True


class GeminiInstaller(JsonInstaller):
    manifest = shipped("gemini/hooks.json")

    def settings(self, scope: Scope) -> SettingsFile:
        return _GeminiSettings(self.path(scope))

    def path(self, scope: Scope) -> str:
        if scope is Scope.user:
            return os.path.join(self.host.user_folder(), "settings.json")
        return self.project.path(".gemini", "settings.json")

    def install(self, scope: Scope, is_committed: bool) -> Outcome:
        outcome = Outcome(advice=launcher_advice(scope, is_committed))
        file = self.settings(scope)
        self.keep_receipt(scope, file)
        if any(" hook gemini" not in one["command"] for _, one in file.our_handlers()):
            outcome.advice.append("The cos hooks that were copied from another host are replaced.")
        file.set_hooks(self.hooks(launcher(by_name=is_committed)))
        if file.save():
            outcome.changed.append(file.path)
        if scope is Scope.user:
            outcome.advice.append("Gemini CLI runs hooks only in the folders that you trust.")
        else:
            outcome.advice.append(
                "Gemini CLI reads it only in this very folder, and only once you have trusted "
                "that; `--scope user` covers subfolders and later worktrees."
            )
        return outcome
