"""Whether Copilot CLI has the hooks, and trusts the folder."""

from __future__ import annotations

import os
import re

from cos.files import read_text
from cos.hosts.base import Host
from cos.hosts.copilot.installer import CopilotInstaller
from cos.hosts.installing.base import Answer, Diagnosis
from cos.hosts.installing.places import Scope
from cos.hosts.log import row_of
from cos.project import within

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cos.model import Json


class CopilotDiagnosis(Diagnosis):
    def configured(self) -> Answer:
        installer = CopilotInstaller(self.host, self.project)
        answer = installer.configured()
        if answer.result != "yes":
            return answer
        if installer.is_installed(Scope.user) and installer.is_installed(Scope.project):
            return Answer(
                "no", f"every hook runs twice: see {answer.detail}", "cos uninstall copilot"
            )
        if _settings(self.host).get("disableAllHooks") is True:
            return Answer(
                "no", "Copilot CLI's settings have disableAllHooks", "remove that setting"
            )
        return answer

    def trusted(self, program: str) -> Answer:
        if self.host.installer(self.project).is_installed(Scope.user):
            return Answer("yes", "installed for the user")
        if is_trusted(self.host, self.project.root):
            return Answer("yes", self.project.root)
        fix = "start `copilot` here and trust the folder"
        return Answer("no", "Copilot CLI skips this folder's hooks", fix)


def _settings(host: Host) -> Json:
    found: Json = {}
    for name in ("config.json", "settings.json"):
        path = os.path.join(host.user_folder(), name)
        if os.path.isfile(path):
            # The client starts the file with lines of comment.
            found |= row_of(re.sub(r"(?m)^\s*//.*", "", read_text(path)).encode())
    return found


def is_trusted(host: Host, root: str) -> bool:
    folders = _settings(host).get("trustedFolders")
    return isinstance(folders, list) and any(within(root, str(folder)) for folder in folders)
