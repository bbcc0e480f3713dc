"""The common part of the hosts in which cos has a whole file to itself."""

from __future__ import annotations

import json
import os
import re
import shutil
from abc import abstractmethod

from cos.files import read_text, write_text
from cos.hosts.installing.base import Answer, Installer, Outcome, launcher_advice
from cos.hosts.installing.places import Scope, executable, shipped
from cos.hosts.installing.receipts import Receipt
from cos.model import CosError, some

_PROGRAM = re.compile(r"(?m)^const COS = (.*);$")


class OwnFileInstaller(Installer):
    @abstractmethod
    def source(self, cos: str) -> str:
        """The file that calls this cos."""

    @abstractmethod
    def program_in(self, text: str) -> str:
        """The cos that such a file calls. Empty if the file is someone else's."""

    def advice(self, scope: Scope) -> list[str]:
        return []

    def called_program(self, path: str) -> str:
        """Empty if there is no file."""
        if not os.path.exists(path):
            return ""
        cos = self.program_in(read_text(path))
        if not cos:
            message = f"{path}:1: this file is not from cos, so it stays as it is"
            raise CosError(message, "move it away")
        return cos

    def is_installed(self, scope: Scope) -> bool:
        return bool(self.called_program(self.path(scope)))

    def install(self, scope: Scope, is_committed: bool) -> Outcome:
        path = self.path(scope)
        self.called_program(path)  # It refuses a file that is someone else's.
        outcome = Outcome(advice=launcher_advice(scope, is_committed) + self.advice(scope))
        if write_text(path, self.source("cos" if is_committed else executable())):
            outcome.changed.append(path)
        return outcome

    def remove(self, scope: Scope, receipt: Receipt) -> bool:
        if not self.is_installed(scope):
            return False
        os.unlink(self.path(scope))
        return True

    def configured(self) -> Answer:
        """For a diagnosis."""
        again = f"cos install {self.host.name}"
        installed = []
        for path, scope in self.scopes_by_path().items():
            cos = self.called_program(path)
            if not cos:
                continue
            fix = f"{again} --scope {scope}"
            if not shutil.which(cos):
                return Answer("no", f"{path} calls {cos}, which is not found", fix)
            if read_text(path) != self.source(cos):
                return Answer("no", f"{path} is out of date", fix)
            installed.append(path)
        if not installed:
            return Answer("unused", "no cos hooks", again)
        return Answer("yes", some(installed))


class ScriptInstaller(OwnFileInstaller):
    """For a script that names cos in its line `const COS = …;`."""

    script: str  # In `hooks/`.

    def source(self, cos: str) -> str:
        line = f"const COS = {json.dumps(cos)};"
        # A function keeps `sub` from reading backslashes in the path as escapes.
        return _PROGRAM.sub(lambda _: line, shipped(self.script).read_text("utf-8"))

    def program_in(self, text: str) -> str:
        found = _PROGRAM.search(text)
        if not (found and text.startswith(f"// cos for {self.host.title}")):
            return ""
        return str(json.loads(found[1]))
