"""Other clients run Claude Code's hooks too, with events and tools that only look the same.

There the hooks could never see rules arrive, and would deny edits for ever. So they stand aside.
"""

from __future__ import annotations

import json
import os

from cos import hosts, project
from cos.files import read_text
from cos.hosts.base import Host

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cos.model import Json

_WORDS = (
    "cos: this project's hooks were installed for Claude Code. In {title} they hold no edit, and "
    "the delivery of rules is unverified. Before you edit a file, run "
    "`cos anchor --none --path FILE`, and follow the rules that it prints.{advice}"
)


def answer(lender: Host, payload: Json, is_the_main_handler: bool) -> str | None:
    """None if the payload is Claude Code's after all."""
    others = [hosts.named(name) for name in hosts.NAMES if name != lender.name]
    borrower = next((host for host in others if host.has_borrowed(payload)), None)
    if borrower is None and "cursor_version" not in payload:
        return None
    if not is_the_main_handler or payload["hook_event_name"].lower() != "sessionstart":
        return ""
    here = project.find(lender.home())
    if not _uses_cos(lender, here):
        return ""
    if borrower is None:
        return json.dumps({"additional_context": _WORDS.format(title="Cursor", advice="")})
    if _has_its_own_hooks(borrower, here):
        return ""  # Its own hooks answer.
    advice = f" Tell the user that `cos install {borrower.name}` puts this right."
    return borrower.answer_to_borrowed(_WORDS.format(title=borrower.title, advice=advice))


def _has_its_own_hooks(borrower: Host, here: project.Project) -> bool:
    """By their text, since the borrowed ones may stand in the same file."""
    for path in filter(os.path.isfile, borrower.installer(here).scopes_by_path()):
        if f" hook {borrower.name}" in read_text(path):
            return True
    return False


def _uses_cos(lender: Host, here: project.Project) -> bool:
    """Hooks of the `user` scope run in every project."""
    return bool(lender.hook_files(here.root)) or any(
        map(os.path.exists, (here.path(project.CONFIG), here.state))
    )
