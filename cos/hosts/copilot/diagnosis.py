"""Whether Copilot CLI has the hooks, and trusts the folder."""

from __future__ import annotations

import os

from cos.hosts.base import Host
from cos.hosts.copilot.installer import CopilotInstaller
from cos.hosts.installing.base import Answer, Diagnosis, read_object
from cos.hosts.installing.places import Scope
from cos.project import within

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cos.model import Json

_OF_A_PROJECT = ("settings.json", "settings.local.json")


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
        of_the_project = [self.project.path(".github", "copilot", name) for name in _OF_A_PROJECT]
        for path in (*_files_of_the_user(self.host), *of_the_project):
            if read_object(path).get("disableAllHooks") is True:
                return Answer("no", f"{path} has disableAllHooks", "remove that setting")
        return answer

    def trusted(self, program: str) -> Answer:
        if self.host.installer(self.project).is_installed(Scope.user):
            return Answer("yes", "installed for the user")
        if is_trusted(self.host, self.project.root):
            return Answer("yes", self.project.root)
        fix = "start `copilot` here and trust the folder"
        return Answer("no", "Copilot CLI skips this folder's hooks", fix)


def _files_of_the_user(host: Host) -> list[str]:
    return [os.path.join(host.user_folder(), name) for name in ("config.json", "settings.json")]


def _settings(host: Host) -> Json:
    found: Json = {}
    for path in _files_of_the_user(host):
        found |= read_object(path)
    return found


def is_trusted(host: Host, root: str) -> bool:
    folders = _settings(host).get("trustedFolders")
    return isinstance(folders, list) and any(within(root, str(folder)) for folder in folders)
