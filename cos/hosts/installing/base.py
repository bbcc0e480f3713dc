"""What `cos install`, `cos uninstall` and `cos doctor` ask of a host."""

from __future__ import annotations

import os
import shutil
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, Literal

from cos.files import read_text
from cos.hosts.base import Host
from cos.hosts.installing.json_text import without_comments
from cos.hosts.installing.places import Scope, executable
from cos.hosts.installing.receipts import Receipt
from cos.hosts.log import row_of
from cos.project import Project

Result = Literal["yes", "no", "not yet", "unknown", "unused"]


@dataclass
class Outcome:
    changed: list[str] = field(default_factory=list)
    advice: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Answer:
    """To one of the doctor's questions. Only "no" is a fault."""

    result: Result
    detail: str
    fix: str = ""


class Installer(ABC):
    """It writes the host's files. Keeping them out of commits is the caller's job."""

    def __init__(self, host: Host, project: Project) -> None:
        self.host = host
        self.project = project

    @abstractmethod
    def path(self, scope: Scope) -> str:
        """The file that holds the hooks. Two scopes may share one."""

    @abstractmethod
    def is_installed(self, scope: Scope) -> bool: ...

    @abstractmethod
    def install(self, scope: Scope, is_committed: bool) -> Outcome:
        """A file that is committed must call cos by name, and hold no path of this machine."""

    @abstractmethod
    def remove(self, scope: Scope, receipt: Receipt) -> bool:
        """Returns whether there was anything to remove."""

    def scopes_by_path(self) -> dict[str, Scope]:
        """Each file once, with the narrowest scope that leads to it."""
        return {self.path(scope): scope for scope in reversed(Scope)}


class Diagnosis(ABC):
    """A CosError from either method counts as the answer "no"."""

    def __init__(self, host: Host, project: Project) -> None:
        self.host = host
        self.project = project

    @abstractmethod
    def configured(self) -> Answer:
        """Whether the hooks are in place and sound. The result is "unused" if there are none."""

    @abstractmethod
    def trusted(self, program: str) -> Answer:
        """Whether the client, which lies at `program`, is willing to run them."""


def launcher_advice(scope: Scope, calls_by_name: bool) -> list[str]:
    if scope is Scope.team:
        return ["The hooks call `cos` by name. Teammates who lack it are told so, and can work on."]
    if calls_by_name and not shutil.which("cos"):
        return [f"The hooks call `cos` by name: put {os.path.dirname(executable())} on your PATH."]
    return []


def read_object(path: str) -> dict[str, Any]:
    """A host's own JSON file, with or without comments. Empty if it is missing or no object."""
    if not os.path.exists(path):
        return {}
    return row_of(without_comments(read_text(path, limit=None)).encode())
