"""Running a command for a bounded time, and leaving no process behind, even if the loop is killed.

A guard waits for the loop's end of a pipe to close. Then it runs this module, which clears up.
"""

from __future__ import annotations

import os
import re
import selectors
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import IO, Literal

import psutil

# It is in the environment of all that a round starts, so that even a daemon can be found.
MARK = "COS_ROUND"
# Each line that the guard reads lists the process groups that are running.
_GUARD = 'groups=; while read -r line; do groups=$line; done; exec "$@" $groups'
_FOLLOWING = 0.25  # Seconds between two looks at what a command has started.
_KEPT_BYTES = 64 << 10
_FLOOD_BYTES = 256 << 20
# Colours and cursor moves, then titles and links, then the short sequences; see ECMA-48.
_ESCAPES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\a\x1b\n]*\a?|[ -/]*[0-~])")


@dataclass(frozen=True)
class Ran:
    ending: Literal["exited", "timed out", "flooded its output"]
    status: int
    output: str  # Its end.

    @property
    def passed(self) -> bool:
        return self.ending == "exited" and self.status == 0

    def __str__(self) -> str:
        if self.ending == "exited":
            return f"exited with {self.status}"
        return self.ending


@dataclass(frozen=True)
class Command:
    words: list[str]
    folder: str
    env: dict[str, str]
    seconds: float
    given: bytes = b""  # Its standard input.


def without_escapes(text: str) -> str:
    """They would litter the report, and hide a secret or a veto from the patterns for those."""
    return _ESCAPES.sub("", text)


def _as_text(output: bytes) -> str:
    return without_escapes(output.decode(errors="replace"))


def end_all(token: str, groups: Iterable[int], since: float) -> None:
    for group in groups:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(group, signal.SIGKILL)
    for _ in range(10):  # One of them may be forking as it is found.
        marked = _marked(token, since)
        if not marked:
            return
        for process in marked:
            with suppress(psutil.Error):
                process.kill()
        time.sleep(0.02)


def _marked(token: str, since: float) -> list[psutil.Process]:
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            is_young = process.create_time() > since - 5
            if is_young and process.environ().get(MARK, "").startswith(token):
                found.append(process)
    return found


def _exists(group: int) -> bool:
    """Once a group is gone, its number may come to mean someone else's."""
    try:
        os.killpg(group, 0)
    except (ProcessLookupError, PermissionError):
        return False
    return True


def _drain(pipe: IO[bytes]) -> None:
    with pipe:
        while os.read(pipe.fileno(), 1 << 16):
            pass


class Processes:
    def __init__(self, token: str) -> None:
        self.token = token
        self._since = time.time()
        self._groups: dict[int, str] = {}  # Each process group, with the mark of its command.
        self._leaders: set[int] = set()  # The groups of the commands themselves.
        clearing = [sys.executable, "-P", "-m", __name__, self.token, str(self._since)]
        self._guard = subprocess.Popen(
            ["/bin/sh", "-c", _GUARD, "sh", *clearing],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            start_new_session=True,
        )

    def run(self, command: Command, listen: Callable[[bytes], None] | None = None) -> Ran:
        """`listen` gets all the output as it comes. What is left running lives until `clear`."""
        with tempfile.TemporaryFile() as stdin:
            stdin.write(command.given)
            stdin.seek(0)
            child = subprocess.Popen(
                command.words,
                cwd=command.folder,
                env=command.env,
                stdin=stdin,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        self._groups[child.pid] = command.env[MARK]
        self._leaders.add(child.pid)
        self._tell_guard()
        follow = partial(self._follow, child.pid, command.env[MARK])
        ran = _watch(child, time.monotonic() + command.seconds, listen, follow)
        if ran.ending != "exited":
            self.clear(command.env[MARK])
            child.wait()
        # A server that it left running would die of a closed pipe, or stall on a full one.
        threading.Thread(target=_drain, args=[child.stdout], daemon=True).start()
        return ran

    def _follow(self, pid: int, mark: str) -> None:
        """Note the groups that a command starts. Not every system shows a process's environment."""
        groups = {group: its for group, its in self._groups.items() if _exists(group)}
        with suppress(psutil.Error):
            for process in psutil.Process(pid).children(recursive=True):
                with suppress(ProcessLookupError, PermissionError):
                    groups.setdefault(os.getpgid(process.pid), mark)
        # A command's own group stays, since `clear` takes it as the sign that there is work.
        groups |= {group: its for group, its in self._groups.items() if group in self._leaders}
        if groups != self._groups:
            self._groups = groups
            self._tell_guard()

    def clear(self, mark: str = "") -> None:
        """End what was started under a mark; by default, everything."""
        groups = [group for group, its in self._groups.items() if its.startswith(mark)]
        if not groups:
            return
        end_all(mark or self.token, groups, self._since)
        for group in groups:
            del self._groups[group]
        self._tell_guard()

    def _tell_guard(self) -> None:
        assert self._guard.stdin
        line = " ".join(map(str, self._groups))
        self._guard.stdin.write(f"{line}\n".encode())

    def close(self) -> None:
        self.clear()
        self._guard.kill()
        self._guard.wait()


def _watch(
    child: subprocess.Popen[bytes],
    deadline: float,
    listen: Callable[[bytes], None] | None,
    follow: Callable[[], None],
) -> Ran:
    assert child.stdout
    tail = b""
    total = 0
    followed = time.monotonic()
    with selectors.DefaultSelector() as selector:
        selector.register(child.stdout, selectors.EVENT_READ)
        while time.monotonic() < deadline and total < _FLOOD_BYTES:
            if time.monotonic() > followed + _FOLLOWING:
                follow()
                followed = time.monotonic()
            status = child.poll()
            is_ready = selector.select(0.05 if status is None else 0)
            data = os.read(child.stdout.fileno(), 1 << 20) if is_ready else b""
            tail = (tail + data)[-_KEPT_BYTES:]
            total += len(data)
            if listen:
                listen(data)
            # A process that it left behind may hold the pipe open, so its own exit is the end.
            if status is not None and len(data) < 4096:
                return Ran("exited", status, _as_text(tail))
            if is_ready and not data:
                time.sleep(0.002)  # It has closed its output, and is about to exit.
    if total < _FLOOD_BYTES:
        return Ran("timed out", -1, _as_text(tail))
    return Ran("flooded its output", -1, _as_text(tail))


if __name__ == "__main__":
    end_all(sys.argv[1], map(int, sys.argv[3:]), float(sys.argv[2]))
