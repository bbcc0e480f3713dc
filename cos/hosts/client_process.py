"""What only a client's process can tell: whether a person is at it, and whose shell this is."""

from __future__ import annotations

import os

from cos.events import Event, Start
from cos.hosts.notes import Notes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from psutil import Process

_SHELLS = ("sh", "bash", "dash", "zsh")


def of_this_hook() -> Process:
    """A shell may stand between the two."""
    from psutil import Process

    process = Process(os.getppid())
    while process.name() in _SHELLS and process.ppid():
        process = Process(process.ppid())
    return process


def _notes(host: str, process: Process) -> Notes:
    return Notes(host, f"process {process.pid} {process.create_time()}")


def is_attended(host: str, event: Event) -> bool:
    """To look takes a third of a hook's time, so the answer from the session's start is kept."""
    noted = Notes(host, event.session).read("client")
    if noted and not isinstance(event.what, Start):
        return bool(noted["is_attended"])
    return _has_a_person(of_this_hook())


def _has_a_person(client: Process) -> bool:
    has_a_prompt = any(word.partition("=")[0] in ("-p", "--prompt") for word in client.cmdline())
    # A prompt can also come through a pipe. Only Linux shows that.
    standard_input = f"/proc/{client.pid}/fd/0"
    terminal = client.terminal()
    if os.path.lexists(standard_input) and os.readlink(standard_input) != terminal:
        return False
    return bool(terminal) and not has_a_prompt


def note_session(host: str, session: str) -> None:
    """From a hook, once the session has notes. A client works on one session at a time."""
    client = of_this_hook()
    of_the_client = _notes(host, client)
    of_the_client.begin()
    with of_the_client:
        of_the_client.write("session", {"id": session})
    with Notes(host, session) as of_the_session:
        of_the_session.write("client", {"is_attended": _has_a_person(client)})


def session_above(host: str) -> str:
    """From an agent's command. Empty if no hook of a process above it has noted one."""
    from psutil import Process

    for process in Process().parents():
        if session := _notes(host, process).read("session"):
            return str(session["id"])
    return ""
