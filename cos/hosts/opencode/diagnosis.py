"""Whether OpenCode has this cos's plugin."""

from __future__ import annotations

from cos.hosts.installing.base import Answer, Diagnosis
from cos.hosts.opencode.installer import OpenCodeInstaller


class OpenCodeDiagnosis(Diagnosis):
    def configured(self) -> Answer:
        return OpenCodeInstaller(self.host, self.project).configured()

    def trusted(self, program: str) -> Answer:
        return Answer("yes", "OpenCode asks for no trust")
