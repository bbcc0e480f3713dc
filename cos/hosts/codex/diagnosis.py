"""Whether Codex can read the hooks, and trusts them."""

from __future__ import annotations

import os

from cos.hosts.codex import app_server, hooks_format
from cos.hosts.codex.installer import CodexInstaller
from cos.hosts.installing.base import Answer, Diagnosis
from cos.hosts.installing.json_hooks import InstalledHooks
from cos.hosts.installing.places import Scope
from cos.hosts.installing.settings_file import is_ours
from cos.model import count


class CodexDiagnosis(Diagnosis):
    def configured(self) -> Answer:
        installer = CodexInstaller(self.host, self.project)
        hooks = InstalledHooks(installer)
        fault = hooks.fault(runs_equal_commands_once=False)
        if fault:
            return fault
        for file in hooks.files:
            repairs = hooks_format.repairs(file, installer.hooks())
            if repairs:
                return Answer("no", f"Codex discards {file.path}", "; ".join(repairs))
        if hooks.scope is not Scope.user and not os.path.isdir(self.project.path(".codex")):
            return Answer("no", "this worktree has no .codex folder", "mkdir .codex")
        return Answer("yes", hooks.paths)

    def trusted(self, program: str) -> Answer:
        listed = app_server.listed_hooks(program, self.project.root)["hooks"]
        ours = list(filter(is_ours, listed))
        if not ours:
            fix = (
                "start `codex` here and trust the folder; "
                "and check that features.hooks is not false"
            )
            return Answer("no", "Codex does not load the hooks", fix)
        for hook in ours:
            if hook["trustStatus"] not in ("trusted", "managed") or not hook.get("enabled", True):
                detail = "Codex skips hooks that are new, changed or switched off"
                return Answer("no", detail, "start `codex` here and trust the hooks")
        return Answer("yes", count(len(ours), "hook"))
