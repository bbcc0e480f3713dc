"""Whether Claude Code has the hooks, and trusts the folder."""

from __future__ import annotations

from cos.hosts.claude_code.installer import ClaudeCodeInstaller
from cos.hosts.claude_code.trust import trusted_folders
from cos.hosts.installing.base import Answer, Diagnosis
from cos.hosts.installing.json_hooks import InstalledHooks
from cos.hosts.installing.places import checkouts
from cos.project import within


class ClaudeCodeDiagnosis(Diagnosis):
    def configured(self) -> Answer:
        hooks = InstalledHooks(ClaudeCodeInstaller(self.host, self.project))
        fault = hooks.fault(runs_equal_commands_once=True)
        if fault:
            return fault
        for file in hooks.files:
            if file.data.get("disableAllHooks") is True:
                return Answer("no", f"{file.path} sets disableAllHooks", "remove that setting")
        return Answer("yes", hooks.paths)

    def trusted(self, program: str) -> Answer:
        roots = checkouts(self.project)
        for folder in trusted_folders():
            if any(within(root, folder) for root in roots):
                return Answer("yes", folder)
        fix = "start `claude` here and trust the folder (`claude -p` does not ask)"
        return Answer("not yet", "the folder has not been trusted", fix)
