"""A client's interactive screen, and a person at its keyboard."""

import time
from contextlib import suppress

import pexpect
import psutil
import pyte

ENTER = "\r"
ESCAPE = "\x1b"
BACKSPACE = "\x7f"
UP = "\x1b[A"
DOWN = "\x1b[B"
SHIFT_LEFT = "\x1b[1;2D"

_ROWS = 50
_COLUMNS = 140
_PATIENCE = 60  # Seconds.
# Seconds. Longer than a frame of a spinner, and than the time in which Codex takes keys as a paste.
_QUIET = 0.3
_LONGEST_SETTLING = 1.5  # Seconds. A spinner never rests while a turn runs.
_CURSOR_QUERY = 6


class Terminal:
    def __init__(self, command, cwd, env, raise_errors):
        self.raise_errors = raise_errors
        self.child = pexpect.spawn(
            command[0], command[1:], cwd=cwd, env=env, dimensions=(_ROWS, _COLUMNS)
        )
        self.screen = pyte.Screen(_COLUMNS, _ROWS)
        self.screen.write_process_input = self.child.send
        self.screen.report_device_status = self._answer_query
        self.screen.select_graphic_rendition = lambda *_, **__: None  # It fails on some, too.
        self.stream = pyte.ByteStream(self.screen)

    def _answer_query(self, mode, **_):
        """pyte's own method fails on the private queries that the clients send."""
        if mode == _CURSOR_QUERY:
            self.child.send("\x1b[1;1R")

    def close(self):
        try:
            self.child.close(force=True)
        except pexpect.ExceptionPexpect:
            # It is killed, but on a busy machine it takes longer to go than pexpect waits.
            self.child.wait()

    def kill(self):
        """Leave the client, and what it has started, no time to tidy up."""
        launcher = psutil.Process(self.child.pid)
        for process in [launcher, *launcher.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
                while process.status() != psutil.STATUS_ZOMBIE:
                    time.sleep(0.01)

    @property
    def text(self):
        # `screen.display` gives the same, but is slow: it measures the width of every cell.
        lines = []
        for row in range(_ROWS):
            cells = self.screen.buffer[row]
            lines.append("".join(cells[column].data for column in range(_COLUMNS)).rstrip())
        return "\n".join(lines)

    def _read(self, timeout):
        """Whether the client printed anything."""
        try:
            self.stream.feed(self.child.read_nonblocking(65_536, timeout))
        except pexpect.TIMEOUT:
            return False
        return True

    def settle(self):
        """Let the screen come to rest. No client says when it is ready for the next key."""
        deadline = time.monotonic() + _LONGEST_SETTLING
        while time.monotonic() < deadline:
            if not self._read(_QUIET):
                return

    def wait_until(self, condition):
        deadline = time.monotonic() + _PATIENCE
        while not condition():
            self.raise_errors()
            assert time.monotonic() < deadline, self.text
            time.sleep(0.05)  # Output piles up, so that the screen is not searched for each frame.
            while self._read(0):
                pass

    def wait(self, words):
        self.wait_until(lambda: words in self.text)

    def press(self, *keys):
        for key in keys:
            self.settle()
            self.child.send(key)

    def type(self, text):
        self.press(text)
        self.wait(text.strip())
        self.press(ENTER)
