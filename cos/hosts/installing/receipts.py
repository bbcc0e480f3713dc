"""What `cos install` found in a settings file, so that `cos uninstall` can give it back.

The file itself cannot say whether an empty list or a permission was there before. A receipt holds
none of the file's other values, which may be secret.
"""

from __future__ import annotations

import hashlib
import os

from pydantic import BaseModel, ValidationError

from cos.files import read_text, write_raw
from cos.hosts.installing.places import Scope
from cos.model import CosError
from cos.project import Project, user_state


class Empty(BaseModel):
    """A list or an object that was empty."""

    keys: list[str]
    text: str


class Receipt(BaseModel):
    """The defaults stand for an install without one, such as a teammate's."""

    blank_file: str | None = None  # The whole file, if it existed and held no setting.
    empty: list[Empty] = []
    own_permissions: list[str] = []  # The person's, although they look like those of cos.
    own_status_line: bool = False
    hidden_by_cos: bool | None = None  # Whether cos added the file to git's exclude list.


class ReceiptFile:
    def __init__(self, project: Project, scope: Scope, settings_path: str) -> None:
        self._project = project
        self._scope = scope
        folder = project.state
        if scope is Scope.user:
            folder = user_state()
        # A relative name still holds after the project has been moved.
        name = os.fsencode(os.path.relpath(settings_path, folder))
        self.path = os.path.join(folder, f"install-{hashlib.sha256(name).hexdigest()[:12]}.json")

    def load(self) -> Receipt:
        if not os.path.exists(self.path):
            return Receipt()
        try:
            return Receipt.model_validate_json(read_text(self.path))
        except ValidationError:
            raise CosError(
                f"{self.path}:1: this record of an install is damaged",
                "delete it and run this again",
            ) from None

    def save(self, receipt: Receipt) -> None:
        if receipt == Receipt():
            self.delete()
            return
        if self._scope is not Scope.user:
            self._project.prepare(self._project.state)
        write_raw(self.path, receipt.model_dump_json())

    def delete(self) -> None:
        if os.path.exists(self.path):
            os.unlink(self.path)
