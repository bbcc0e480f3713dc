"""A client's own dialogs, at which an agent stands still until the person answers.

Some clients keep a record that shows them. Others only tell a hook, which notes it here.
"""

from __future__ import annotations

import time
from typing import Literal

import psutil

from cos.events import Event
from cos.hosts import client_process, log
from cos.hosts.notes import of_dialogs
from cos.record import Record

_CLOCK_ERROR = 5  # Seconds. psutil derives a start from the time of the boot, which drifts.


class Dialog(Record):
    kind: Literal["permission", "question", "plan"]
    tool: str = ""  # That the permission is for, where it is known.


class Answered(Record):
    """The agent has gone on, though neither a hook nor its transcript may show that yet."""

    at: float


class Noted(Record):
    """What a hook saw as a dialog opened."""

    dialog: Dialog
    at: float
    client: int  # The id of its process.
    children: list[int]  # Of that process.
    offset: int  # The transcript's size.
    checksum: int  # By which the call can be known again. Its text may hold credentials.


def is_running(pid: int, since: float) -> bool:
    """A killed client leaves its records behind, and a later process may get its id."""
    try:
        process = psutil.Process(pid)
        is_the_same = process.create_time() <= since + _CLOCK_ERROR
        return is_the_same and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def note(host: str, event: Event, dialog: Dialog, checksum: int = 0) -> None:
    """From a hook. It takes the place of the agent's last one."""
    client = client_process.of_this_hook()
    children = [child.pid for child in client.children()]
    noted = Noted(dialog, time.time(), client.pid, children, log.size(event.transcript), checksum)
    notes = of_dialogs(host, event.agent)
    notes.begin()
    with notes:
        notes.write("last", noted.fields() | {"dialog": dialog.fields()})


def last_noted(host: str, agent: str) -> Noted | Answered | None:
    """None also if the client has ended with the dialog open."""
    fields = of_dialogs(host, agent).read("last")
    if "answered" in fields:
        return Answered(fields["answered"])
    if not (fields and is_running(fields["client"], fields["at"])):
        return None
    fields["dialog"] = Dialog(**fields["dialog"])
    return Noted(**fields)


def has_begun_a_command(noted: Noted, variable: str, value: str) -> bool:
    """No event tells of an approval, but the command then runs as a new child of the client.

    The variable tells the agent's commands from hooks, servers and the commands of other agents.
    """
    try:
        children = psutil.Process(noted.client).children()
    except psutil.NoSuchProcess:
        return False
    new = [child for child in children if child.pid not in noted.children]
    return any(_may_have(child, variable, value) for child in new)


def _may_have(process: psutil.Process, variable: str, value: str) -> bool:
    """Some commands show no environment, such as those of `sudo` or `env -i`."""
    try:
        environment = process.environ()
    except psutil.AccessDenied:
        return True
    except psutil.NoSuchProcess:
        return False
    return not environment or environment.get(variable) == value
