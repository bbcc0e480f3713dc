"""Reading any host's log into what was said and what was changed."""

from __future__ import annotations

from itertools import islice

from cos import hosts
from cos.hosts import log
from cos.hosts.transcripts.conversation import Conversation
from cos.model import CosError

_TELLING_ROWS = 500  # A log may start with much bookkeeping.


def read(path: str) -> Conversation:
    known = [hosts.named(name) for name in hosts.NAMES]
    for host in known:
        if host.keeps(path):
            return host.transcript_reader().read(path)
    readers = [host.transcript_reader() for host in known]
    for _, line in islice(log.forward(path), _TELLING_ROWS):
        row = log.row_of(line)
        for reader in readers:
            if reader.recognises(row):
                return reader.read(path)
    *others, last = (host.title for host in known)
    raise CosError(
        f"{path}:1: this is no transcript of {', '.join(others)} or {last}",
        "name a session's .jsonl file",
    )
