"""One item of the work list."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from cos.model import Rule


@dataclass(frozen=True)
class Suggestion:
    kind: Literal["scope", "edge", "check", "copy"]
    rule: Rule
    why: str
    saving: int  # Bytes for the average commit. Below 0 if the change loads more.
    command: str = ""  # To be run first.
    edit: str = ""  # To be made by hand.

    def as_json(self) -> dict[str, object]:
        return {
            "kind": self.kind,
            "rule": self.rule.id,
            "file": self.rule.file,
            "line": self.rule.line,
            "why": self.why,
            "saving": self.saving,
            "command": self.command,
            "edit": self.edit,
        }
