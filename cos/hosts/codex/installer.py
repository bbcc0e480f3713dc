"""Putting the hooks into Codex's hooks.json."""

from __future__ import annotations

import os

from cos.hosts.codex import hooks_format
from cos.hosts.installing.base import Outcome, launcher_advice
from cos.hosts.installing.json_hooks import JsonInstaller, launcher
from cos.hosts.installing.places import Scope, checkouts, shipped


class CodexInstaller(JsonInstaller):
    manifest = shipped("codex/hooks.json")

    def path(self, scope: Scope) -> str:
        if scope is Scope.user:
            return os.path.join(self.host.user_folder(), "hooks.json")
        if scope is Scope.team:
            return self.project.path(".codex", "hooks.json")
        # In a linked worktree, Codex reads the main checkout's hooks.
        main_checkout = checkouts(self.project)[0]
        return os.path.join(main_checkout, ".codex", "hooks.json")

    def install(self, scope: Scope, is_committed: bool) -> Outcome:
        outcome = Outcome()
        file = self.settings(scope)
        hooks = self.hooks(launcher(by_name=is_committed))
        self.keep_receipt(scope, file)
        file.set_hooks(hooks)
        if file.save():
            outcome.changed.append(file.path)
        if scope is not Scope.user:
            for root in checkouts(self.project):
                # Without this folder, Codex loads no hook there.
                os.makedirs(os.path.join(root, ".codex"), exist_ok=True)

        repairs = "; ".join(hooks_format.repairs(file, hooks))
        if repairs:
            outcome.advice.append(
                f"Codex discards {file.path}, and runs none of its hooks, until you {repairs}."
            )
        outcome.advice += launcher_advice(scope, is_committed)
        outcome.advice.append(
            "Start `codex` here once and trust the folder and the hooks: "
            "until then it skips them in silence."
        )
        if scope is Scope.project:
            outcome.advice.append(
                "In a worktree that you add later, run `mkdir .codex`, "
                "or Codex loads no hook there."
            )
        return outcome
