"""Whether Claude Code has the hooks, and trusts the folder."""

from __future__ import annotations

from glob import glob

from cos.hosts.claude_code.installer import ClaudeCodeInstaller
from cos.hosts.claude_code.trust import trusted_folders
from cos.hosts.installing.base import Answer, Diagnosis, read_object
from cos.hosts.installing.json_hooks import InstalledHooks
from cos.hosts.installing.places import checkouts, main_top

MANAGED_FOLDERS = ("/etc/claude-code", "/Library/Application Support/ClaudeCode")
_SWITCHES = ("disableAllHooks", "allowManagedHooksOnly")


def _managed_settings() -> list[str]:
    found = []
    for folder in MANAGED_FOLDERS:
        found.append(f"{folder}/managed-settings.json")
        found += sorted(glob(f"{folder}/managed-settings.d/*.json"))
    return found


class ClaudeCodeDiagnosis(Diagnosis):
    def configured(self) -> Answer:
        hooks = InstalledHooks(ClaudeCodeInstaller(self.host, self.project))
        fault = hooks.fault(runs_equal_commands_once=True)
        if fault:
            return fault
        for file in hooks.files:
            if file.data.get("disableAllHooks") is True:
                return Answer("no", f"{file.path} sets disableAllHooks", "remove that setting")
        for path in _managed_settings():
            for key in _SWITCHES:
                if read_object(path).get(key) is True:
                    return Answer("no", f"{path} sets {key}", "ask whoever manages this machine")
        return Answer("yes", hooks.paths)

    def trusted(self, program: str) -> Answer:
        roots = checkouts(self.project)
        if self.project.git_top:
            roots.append(main_top(self.project))
        # Trust in a folder further up does not hold for a repository below it.
        for folder in trusted_folders():
            if folder in roots:
                return Answer("yes", folder)
        detail = "a terminal session will ask you to trust the folder; `claude -p` needs no trust"
        return Answer("not yet", detail, "start `claude` here")
