"""Reading a host's log into what was said and what was changed."""

from __future__ import annotations

from itertools import islice

from cos.hosts import log
from cos.hosts.transcripts import claude_code, codex, pi
from cos.hosts.transcripts.conversation import Conversation
from cos.model import CosError

READERS = (codex, pi, claude_code)


def read(path: str) -> Conversation:
    for _, line in islice(log.forward(path), 500):
        row = log.row_of(line)
        if reader := next((reader for reader in READERS if reader.recognises(row)), None):
            conversation: Conversation = reader.read(path)
            return conversation
    raise CosError(
        f"{path}:1: this is no transcript of Claude Code, Codex or Pi",
        "name a session's .jsonl file",
    )
