"""The line that stays where a rule was, for teammates without cos."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from urllib.parse import quote, unquote

from cos.authoring.adopt.pointers import joined
from cos.authoring.move.pages import Part, in_backticks
from cos.authoring.move.readers import AgentFiles
from cos.corpus.agent_files.scope import Scope

# Every task pays for this line, so it has no more words than it needs.
_ON_REQUEST = "when your task concerns it"
_WHEN = f"before you (start|change `.*|run `.*)|{_ON_REQUEST}"
LINE = re.compile(rf"Read \[(?P<title>.*)\]\((?P<path>\S+)\) ({_WHEN})\.")


@dataclass(frozen=True)
class Pointer:
    title: str
    file: str
    scope: Scope
    commands: tuple[str, ...]

    def line_for(self, file: str, files: AgentFiles) -> str:
        path = os.path.relpath(self.file, os.path.dirname(file) or ".")
        if files.is_linked_from_elsewhere(file):
            path = f"/{self.file}"
        return f"Read [{link_text(self.title)}]({quote(path)}) {self._when()}."

    def _when(self) -> str:
        if self.scope.always:
            return "before you start"
        occasions = []
        if self.scope.paths:
            occasions.append(f"change {in_backticks(self.scope.paths)}")
        if self.commands:
            occasions.append(f"run {in_backticks(self.commands)}")
        if not occasions:
            return _ON_REQUEST
        return f"before you {' or '.join(occasions)}"


def link_text(title: str) -> str:
    """A link cannot hold another, nor a lone bracket."""
    return re.sub(r"\]\([^()]*\)|[\[\]\\]", "", title)


def leads_to(line: str, file: str) -> tuple[str, str] | None:
    """The title and the file that a line of `file` points to, if it is a pointer."""
    found = LINE.fullmatch(line)
    if found is None:
        return None
    path = joined(os.path.dirname(file), unquote(found["path"]))
    return found["title"], path.lstrip("/")


def take_out(parts: list[Part]) -> list[str]:
    """Remove the pointers that earlier moves left in these parts, and return them."""
    taken = []
    for part in parts:
        for line in filter(LINE.fullmatch, list(part.body)):
            taken.append(line)
            remove(part, line)
    return taken


def remove(part: Part, line: str) -> None:
    at = part.body.index(line)
    del part.body[at]
    if part.body[at : at + 1] == [""]:
        del part.body[at]
