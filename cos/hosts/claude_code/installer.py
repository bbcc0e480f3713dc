"""Putting the hooks, the permissions and the status line into Claude Code's settings."""

from __future__ import annotations

import os

from cos.hosts.claude_code.settings import ClaudeSettings
from cos.hosts.installing.base import Outcome, launcher_advice
from cos.hosts.installing.json_hooks import JsonInstaller, launcher
from cos.hosts.installing.places import Scope, checkouts, shipped


class ClaudeCodeInstaller(JsonInstaller):
    manifest = shipped("hooks/hooks.json")

    def path(self, scope: Scope) -> str:
        if scope is Scope.user:
            return os.path.join(self.host.user_folder(), "settings.json")
        if scope is Scope.team:
            return self.project.path(".claude", "settings.json")
        # The client reads this file even when it starts in a subfolder or a linked worktree.
        main_checkout = checkouts(self.project)[0]
        return os.path.join(main_checkout, ".claude", "settings.local.json")

    def settings(self, scope: Scope) -> ClaudeSettings:
        return ClaudeSettings(self.path(scope))

    def install(self, scope: Scope, is_committed: bool) -> Outcome:
        settings = self.settings(scope)
        beside = self._beside(scope)
        # Claude Code runs equal commands only once, so both of its files must call cos alike.
        installed_beside = [file for file in beside if file.is_installed]
        by_name = is_committed or bool(installed_beside)
        cos = launcher(by_name)

        files = [settings]
        outcome = Outcome(advice=launcher_advice(scope, by_name))
        if scope is Scope.team:
            files += installed_beside
            takes_status_line = False
            outcome.advice.append(
                "Claude Code reads that file only when it starts at the project's root. "
                "Whoever starts it in a subfolder should also run `cos install claude-code`."
            )
        else:
            # A person has one status line, so cos takes it only where there is none.
            read_here = [settings, self.settings(Scope.user), *beside]
            takes_status_line = not any(file.has_foreign_status_line for file in read_here)

        for file in files:
            receipt = self.keep_receipt(scope, file)
            file.set_permissions(cos, receipt)
            file.set_hooks(self.hooks(cos))
            if takes_status_line and not receipt.own_status_line:
                file.set_status_line(cos)
            if file.save():
                outcome.changed.append(file.path)
        return outcome

    def _beside(self, scope: Scope) -> list[ClaudeSettings]:
        """The project's other settings file, which the client reads too."""
        if scope is Scope.project:
            return [self.settings(Scope.team)]
        if scope is Scope.team:
            return [self.settings(Scope.project)]
        return []
