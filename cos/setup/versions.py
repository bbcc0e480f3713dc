"""Whether a host's client is new enough."""

from __future__ import annotations

import re
import subprocess

from cos.hosts.base import Host
from cos.hosts.installing.base import Answer

_PATIENCE = 30  # Seconds.


def check(host: Host, program: str) -> Answer:
    try:
        done = subprocess.run(
            [program, "--version"], stdin=subprocess.DEVNULL, capture_output=True, timeout=_PATIENCE
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return Answer("unknown", f"`{host.program} --version` failed: {error}")
    found = re.search(r"\d+\.\d+\.\d+", (done.stdout + done.stderr).decode(errors="replace"))
    if found is None:
        return Answer("unknown", f"`{host.program} --version` names none")
    if _numbers(found[0]) < _numbers(host.oldest_version):
        detail = f"{found[0]} may give no proof, and then delivery is unverified"
        return Answer("no", detail, f"update {host.title} to {host.oldest_version} or later")
    return Answer("yes", found[0])


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, version.split(".")))
