"""The registry of hosts. All that is particular to one lies in its folder; see docs/hosts.md."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cos.hosts.base import Host

# Each has a folder of its name here, with `_` for `-`, whose `HOST` is a `base.Host`.
NAMES = (
    "claude-code",
    "codex",
    "pi",
    "gemini",
    "opencode",
    "copilot",
)


def named(name: str) -> Host:
    """A hook loads only the host that called it."""
    module = f"cos.hosts.{name.replace('-', '_')}"
    __import__(module)  # importlib would be one more module for each hook to load.
    host: Host = sys.modules[module].HOST
    return host
