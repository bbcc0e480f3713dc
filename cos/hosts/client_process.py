"""What only a client's process can tell: whether a person is at it, and whose shell this is."""

from __future__ import annotations

import os

import psutil

from cos.hosts.notes import Notes

_SHELLS = ("sh", "bash", "dash", "zsh")


def _of_this_hook() -> psutil.Process:
    """A shell may stand between the two."""
    process = psutil.Process(os.getppid())
    while process.name() in _SHELLS and process.ppid():
        process = psutil.Process(process.ppid())
    return process


def _notes(host: str, process: psutil.Process) -> Notes:
    return Notes(host, f"process {process.pid} {process.create_time()}")


def is_attended() -> bool:
    client = _of_this_hook()
    has_a_prompt = any(word.partition("=")[0] in ("-p", "--prompt") for word in client.cmdline())
    # A prompt can also come through a pipe. Only Linux shows that.
    standard_input = f"/proc/{client.pid}/fd/0"
    terminal = client.terminal()
    if os.path.lexists(standard_input) and os.readlink(standard_input) != terminal:
        return False
    return bool(terminal) and not has_a_prompt


def note_session(host: str, session: str) -> None:
    """From a hook. A client works on one session at a time."""
    notes = _notes(host, _of_this_hook())
    notes.begin()
    with notes:
        notes.write("session", {"id": session})


def session_above(host: str) -> str:
    """From an agent's command. Empty if no hook of a process above it has noted one."""
    for process in psutil.Process().parents():
        if session := _notes(host, process).read("session"):
            return str(session["id"])
    return ""
