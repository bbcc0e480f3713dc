"""Whether Pi has this cos's extension, and will load it."""

from __future__ import annotations

import os

from cos.hosts.installing.base import Answer, Diagnosis, read_object
from cos.hosts.installing.places import Scope
from cos.hosts.pi.installer import PiInstaller
from cos.project import within


class PiDiagnosis(Diagnosis):
    def configured(self) -> Answer:
        return PiInstaller(self.host, self.project).configured()

    def trusted(self, program: str) -> Answer:
        if os.path.exists(self.host.installer(self.project).path(Scope.user)):
            return Answer("yes", "installed for the user")  # Only a project's needs trust.
        folder = self.host.user_folder()
        decisions = read_object(os.path.join(folder, "trust.json"))
        settings = read_object(os.path.join(folder, "settings.json"))
        # The decision for the nearest folder above the project counts.
        above = [path for path in decisions if within(self.project.root, path)]
        nearest = max(above, key=len, default="")
        by_default = settings.get("defaultProjectTrust") == "always"
        if decisions.get(nearest, by_default) is True:
            return Answer("yes", nearest or "by default")
        return Answer("no", "Pi skips this folder's extensions", "start `pi` here and run /trust")
