"""One stateless translator for each host."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cos.hosts.base import Host

NAMES = ("claude-code", "codex", "pi")


def named(name: str) -> Host:
    module = f"cos.hosts.{name.replace('-', '_')}"
    __import__(module)
    host: Host = sys.modules[module].HOST
    return host
