"""Codex's terminal clients share one server, which runs their hooks in its own environment."""

from __future__ import annotations

import os
from contextlib import suppress

import psutil

from cos.shell.options import short_values, values

_MARK = "--managed-daemon"
_LONGEST_START = 30  # Seconds from a client's start to that of its first session.


def variable_of_the_client(name: str, session: str, cwd: str) -> str | None:
    """None if the hook's own environment is the client's. Empty where the clients differ."""
    if not _is_served_by_the_daemon():
        return None
    clients = _terminal_clients(cwd)
    # A session's id starts with the millisecond in which it was made.
    made = int(session.replace("-", "")[:12], 16) / 1000
    # psutil derives a start from the time of the boot, which it knows to the second.
    fresh = {at: env for at, env in clients.items() if -1 <= made - at <= _LONGEST_START}
    if fresh:
        return fresh[min(fresh, key=lambda at: abs(made - at))].get(name, "")
    given = {env.get(name, "") for env in clients.values()}
    return given.pop() if len(given) == 1 else ""


def _is_served_by_the_daemon() -> bool:
    for parent in psutil.Process().parents():
        with suppress(psutil.Error):
            if parent.name().startswith("codex"):
                return _MARK in parent.cmdline()
    return False


def _terminal_clients(cwd: str) -> dict[float, dict[str, str]]:
    """The environment of each that works in this folder, by the time of its start."""
    found = {}
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.name() != "codex" or not process.terminal():
                continue
            is_served_too = {"exec", "--no-daemon"}.isdisjoint(process.cmdline())
            if is_served_too and _folder_of(process) == os.path.realpath(cwd):
                found[process.create_time()] = process.environ()
    return found


def _folder_of(client: psutil.Process) -> str:
    """With `-C`, it works in another folder than the one that its process has."""
    arguments = client.cmdline()
    named = short_values(arguments, "C") + values(arguments, "--cd")
    return os.path.realpath(os.path.join(client.cwd(), *named[-1:]))
