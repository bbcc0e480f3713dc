"""Whether Claude Code has the hooks, and trusts the folder."""

from __future__ import annotations

import os

from cos.hosts.claude_code.installer import ClaudeCodeInstaller
from cos.hosts.installing.base import Answer, Diagnosis, read_object
from cos.hosts.installing.json_hooks import InstalledHooks
from cos.hosts.installing.places import checkouts
from cos.hosts.log import dig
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
        for folder in _trusted_folders():
            if any(within(root, folder) for root in roots):
                return Answer("yes", folder)
        fix = "start `claude` here and trust the folder (`claude -p` does not ask)"
        return Answer("not yet", "the folder has not been trusted", fix)


def _trusted_folders() -> list[str]:
    # By default this file lies beside the user's folder, not in it.
    home = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~")
    known = read_object(os.path.join(home, ".claude.json")).get("projects")
    if not isinstance(known, dict):
        return []
    return [folder for folder, entry in known.items() if dig(entry, "hasTrustDialogAccepted")]
