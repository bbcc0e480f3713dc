"""Running a command for a bounded time, and leaving no process behind: not even if the loop is killed.

Run as a module, this is the guard. It waits for the loop's end of a pipe to close, then clears up.
"""

from __future__ import annotations

import os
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
from typing import IO, Literal

import psutil

MARK = "COS_ROUND"  # In the environment of all that a round starts, so that even a daemon can be found.
_KEPT, _FLOOD = 64 << 10, 256 << 20


@dataclass(frozen=True)
class Ran:
    ending: Literal["exited", "timed out", "flooded its output"]
    status: int
    output: str  # Its end.

    @property
    def passed(self) -> bool:
        return self.ending == "exited" and self.status == 0

    def __str__(self) -> str:
        return f"exited with {self.status}" if self.ending == "exited" else self.ending


def end_all(token: str, groups: Iterable[int], since: float) -> None:
    for group in groups:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(group, signal.SIGKILL)
    for _ in range(10):  # One of them may be forking as it is found.
        marked = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.create_time() > since - 5 and process.environ().get(MARK, "").startswith(
                    token
                ):
                    marked.append(process)
                    process.kill()
        if not marked:
            return
        time.sleep(0.02)


def _drain(pipe: IO[bytes]) -> None:
    while os.read(pipe.fileno(), 1 << 16):
        pass


class Processes:
    def __init__(self, heartbeat: Callable[[], None]) -> None:
        self.token, self._since, self._heartbeat = os.urandom(6).hex(), time.time(), heartbeat
        self._groups: list[int] = []
        guard = [sys.executable, "-P", "-m", __name__, self.token, str(self._since)]
        quiet = subprocess.DEVNULL
        self._guard = subprocess.Popen(
            guard,
            stdin=subprocess.PIPE,
            stdout=quiet,
            stderr=quiet,
            bufsize=0,
            start_new_session=True,
        )

    def run(
        self, words: list[str], folder: str, env: dict[str, str], seconds: float, given: bytes = b""
    ) -> Ran:
        """What the command leaves running lives on until `clear`. Text reaches it only on standard input."""
        with tempfile.TemporaryFile() as stdin:
            stdin.write(given)
            stdin.seek(0)
            child = subprocess.Popen(
                words, cwd=folder, env=env, stdin=stdin, stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT, start_new_session=True,
            )  # fmt: skip
        self._groups.append(child.pid)
        self._tell_guard()
        ran = self._watch(child, time.monotonic() + seconds)
        if ran.ending != "exited":
            end_all(env[MARK], [child.pid], self._since)
            child.wait()
        # A server that it left running would die of a closed pipe, or stall on a full one.
        threading.Thread(target=_drain, args=[child.stdout], daemon=True).start()
        return ran

    def _watch(self, child: subprocess.Popen[bytes], deadline: float) -> Ran:
        assert child.stdout
        tail, total = b"", 0
        with selectors.DefaultSelector() as selector:
            selector.register(child.stdout, selectors.EVENT_READ)
            while time.monotonic() < deadline and total < _FLOOD:
                self._heartbeat()
                status = child.poll()
                # A process that it left behind may hold the pipe open, so its own exit is the end.
                ready = selector.select(0.05 if status is None else 0)
                data = os.read(child.stdout.fileno(), 1 << 20) if ready else b""
                tail, total = (tail + data)[-_KEPT:], total + len(data)
                if status is not None and len(data) < 4096:
                    return Ran("exited", status, tail.decode(errors="replace"))
                if ready and not data:
                    time.sleep(0.01)
        return Ran(
            "timed out" if total < _FLOOD else "flooded its output",
            -1,
            tail.decode(errors="replace"),
        )

    def clear(self, token: str = "", keep: int = 0) -> None:
        """End all that was started under `token`, but for the first `keep` commands."""
        end_all(token or self.token, self._groups[keep:], self._since)
        del self._groups[keep:]
        self._tell_guard()

    def _tell_guard(self) -> None:
        assert self._guard.stdin
        self._guard.stdin.write(f"{' '.join(map(str, self._groups))}\n".encode())

    def close(self) -> None:
        self.clear()
        self._guard.kill()
        self._guard.wait()


if __name__ == "__main__":
    latest = ["", *sys.stdin][-1]
    end_all(sys.argv[1], map(int, latest.split()), float(sys.argv[2]))
