"""Pi has no hook settings: cos is one extension file."""

from __future__ import annotations

import json
import os
import re

from cos.files import read_text, write_text
from cos.hosts.installing.base import Installer, Outcome, launcher_advice
from cos.hosts.installing.places import Scope, executable, shipped
from cos.hosts.installing.receipts import Receipt
from cos.hosts.pi import EXTENSION
from cos.model import CosError

_PROGRAM = re.compile(r"(?m)^const COS = (.*);$")


class PiInstaller(Installer):
    def path(self, scope: Scope) -> str:
        if scope is Scope.user:
            return os.path.join(self.host.user_folder(), EXTENSION)
        return self.project.path(self.host.project_folder, EXTENSION)

    def is_installed(self, scope: Scope) -> bool:
        return bool(called_program(self.path(scope)))

    def install(self, scope: Scope, is_committed: bool) -> Outcome:
        path = self.path(scope)
        called_program(path)  # It refuses a file that is someone else's.
        cos = executable()
        if is_committed:
            cos = "cos"
        outcome = Outcome(advice=launcher_advice(scope, is_committed))
        if write_text(path, source(cos)):
            outcome.changed.append(path)
        if scope is not Scope.user:
            outcome.advice.append(
                "Start `pi` here once and trust the folder: "
                "until then `pi -p` skips the extension in silence."
            )
            outcome.advice.append(
                "Pi reads it only in this very folder; "
                "`--scope user` covers subfolders and worktrees."
            )
        return outcome

    def remove(self, scope: Scope, receipt: Receipt) -> bool:
        if not self.is_installed(scope):
            return False
        os.unlink(self.path(scope))
        return True


def source(cos: str) -> str:
    """The extension that calls this cos."""
    line = f"const COS = {json.dumps(cos)};"
    # A function keeps `sub` from reading backslashes in the path as escapes.
    return _PROGRAM.sub(lambda _: line, shipped("pi/cos.ts").read_text("utf-8"))


def called_program(path: str) -> str:
    """The cos that an installed extension calls; empty if there is none."""
    if not os.path.exists(path):
        return ""
    text = read_text(path)
    found = _PROGRAM.search(text)
    if not (found and text.startswith("// cos for Pi")):
        raise CosError(f"{path}:1: this file is not from cos, so it stays as it is", "move it away")
    return str(json.loads(found[1]))
