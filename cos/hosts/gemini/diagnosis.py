"""Whether Gemini CLI has the hooks, and trusts the folder."""

from __future__ import annotations

import os

from cos.hosts.base import Host
from cos.hosts.gemini.installer import GeminiInstaller
from cos.hosts.installing.base import Answer, Diagnosis, read_object
from cos.hosts.installing.json_hooks import InstalledHooks
from cos.hosts.log import dig
from cos.project import within


class GeminiDiagnosis(Diagnosis):
    def _hooks(self) -> InstalledHooks:
        return InstalledHooks(GeminiInstaller(self.host, self.project))

    def configured(self) -> Answer:
        hooks = self._hooks()
        if fault := hooks.fault(runs_equal_commands_once=True):
            return fault
        for file in hooks.files:
            if dig(file.data, "hooksConfig", "enabled") is False:
                return Answer("no", f"{file.path} switches hooks off", "remove that setting")
            disabled = dig(file.data, "hooksConfig", "disabled")
            if isinstance(disabled, list) and "cos" in disabled:
                why = f"{file.path} has cos in hooksConfig.disabled"
                return Answer("no", why, "remove it from that list")
        return Answer("yes", hooks.paths)

    def trusted(self, program: str) -> Answer:
        if is_trusted(self.host, self.project.root):
            return Answer("yes", self.project.root)
        fix = "start `gemini` here and trust the folder"
        return Answer("no", "Gemini CLI runs no hook in this folder", fix)


def is_trusted(host: Host, root: str) -> bool:
    """The decision for the nearest folder above the project counts."""
    settings = read_object(os.path.join(host.user_folder(), "settings.json"))
    if dig(settings, "security", "folderTrust", "enabled") is False:
        return True
    decisions = read_object(os.path.join(host.user_folder(), "trustedFolders.json"))
    fitting = {}
    for path, decision in decisions.items():
        folder = os.path.dirname(path) if decision == "TRUST_PARENT" else path
        if within(root, folder):
            fitting[path] = decision
    return fitting.get(max(fitting, key=len, default="")) in ("TRUST_FOLDER", "TRUST_PARENT")
