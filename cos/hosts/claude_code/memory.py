"""The agent files that Claude Code loads by itself, which it calls memory."""

from __future__ import annotations

import os
import re

from cos.hosts import log
from cos.hosts.claude_code.turns import looks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from cos.events import Event, Read
    from cos.model import AgentFile, Json

_OWN_MAIN_FILES = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
_OWN_KINDS = ("claude-md", "dot-claude-md", "claude-rules")
# The client takes a command for a read only if each of its parts is as plain as this.
_PLAIN_READ = r"""(?x)
    (?: cat (?:\s+-n)? | nl | (?:head|tail) (?:\s+-(?:n\s*)?\d+)? | sed\s+-n\s+['"]?[\d,]+p['"]? )
    \s+ (?: [^\s|<>$*'"-][^\s|<>$*]* | '[^']+' | "[^"$]+" )
    | echo \b [^|<>$]*"""


def first_files(root: str, start: str, files: list[AgentFile]) -> list[AgentFile]:
    """Those of the folder `start` and above it. The `files` are all that lie there."""
    kinds = _kinds(root, start)
    chosen = [file for file in files if file.kind in kinds and not file.regexes]
    return [_with_imports_from(start, file) for file in chosen]


def files_with_a_read(root: str, start: str, read: Read, files: list[AgentFile]) -> list[AgentFile]:
    if not (read.path.startswith(start) and os.path.isfile(os.path.join(root, read.path))):
        return []
    if read.command and not _is_a_plain_read(read.command):
        return []
    kinds = _OWN_KINDS if read.command else _kinds(root, start)  # Only its own tool brings others.
    chosen = []
    for file in files:
        if file.kind in kinds and file.is_new_for(read.path, start):
            chosen.append(_with_imports_from(start, file))
    return chosen


def _is_a_plain_read(command: str) -> bool:
    parts = filter(None, map(str.strip, re.split(r"&&|;|\n", command)))
    return all(re.fullmatch(_PLAIN_READ, part) for part in parts)


def _kinds(root: str, start: str) -> tuple[str, ...]:
    """A CLAUDE.md where the session starts, or above that, hides every AGENTS.md."""
    folder = root
    for name in ("", *start.split("/")[:-1]):
        folder = os.path.join(folder, name)
        if any(os.path.exists(os.path.join(folder, file)) for file in _OWN_MAIN_FILES):
            return _OWN_KINDS
    return (*_OWN_KINDS, "agents-md")


def _with_imports_from(start: str, file: AgentFile) -> AgentFile:
    """An import from outside the starting folder needs an approval, which cos cannot see."""
    own, *imported = file.origins
    return file.but(origins=(own, *(origin for origin in imported if origin.startswith(start))))


def loaded(event: Event, offset: int, is_enough: Callable[[list[str]], bool]) -> list[str] | None:
    """The texts that the client has loaded from `offset` on, and then sent in a request."""
    if not event.transcript:
        return None
    texts: list[str] = []
    for _ in looks():
        texts, is_up_to_date = _search(event, offset)
        if is_up_to_date or (texts and is_enough(texts)):
            break
    if not log.size(event.transcript):
        return None  # As with --no-session-persistence.
    return texts


def _search(event: Event, offset: int) -> tuple[list[str], bool]:
    """Also returns whether the transcript has come as far as the present call."""
    sent: list[str] = []
    waiting: list[str] = []  # Loaded since the last request.
    message = ""
    for _, line in log.forward(event.transcript, offset):
        if b'"attachment"' in line and _may_hold_files(line):
            waiting += _texts(log.row_of(line))
        elif b'"compact_boundary"' in line:
            if log.row_of(line).get("subtype") == "compact_boundary":
                sent = []
                waiting = []
        elif b'"api-request"' in line or b'"assistant"' in line:
            row = log.row_of(line)
            # A message is a row for each of its calls, and a call's files may come between them.
            its_message = str(log.dig(row, "message", "id"))
            is_answer = row.get("type") == "assistant"
            if row.get("type") == "api-request" or (is_answer and its_message != message):
                sent += waiting
                waiting = []
            if is_answer:
                message = its_message
                if event.call and event.call.encode() in line:
                    return sent, True
    return sent, False


def _may_hold_files(line: bytes) -> bool:
    return b'"instructions"' in line or b'"nested_memory"' in line or b"Contents of " in line


def _texts(row: Json) -> list[str]:
    attachment = row.get("attachment")
    found: object = []
    match attachment:
        case {"type": "instructions", "files": list(files)}:
            found = [log.dig(file, "content") for file in files]
        case {"type": "nested_memory", "content": {"content": text}}:
            found = [text]
        case {"type": "hook_additional_context", "hookName": "tool.call", "content": list(texts)}:
            found = texts  # A nested AGENTS.md.
    assert isinstance(found, list)
    return [text for text in found if isinstance(text, str)]
