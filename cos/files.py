"""Reading and rewriting the files that people own."""

from __future__ import annotations

import os
import stat
import time

from cos.model import CosError, Problem

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

MAX_BYTES = 5 * 1024 * 1024
UNSETTLED = 1  # A stamp that never counts as equal.
BOM = "\ufeff"
CLOCK_TICK = 0.02  # Seconds. File times come from a coarse clock.


class Unreadable(CosError):
    def __init__(self, name: str, cause: str, remedy: str, line: int = 1) -> None:
        super().__init__(f"{name}:{line}: {cause}", remedy)
        self.name = name
        self.cause = cause
        self.line = line

    @property
    def problem(self) -> Problem:
        return Problem("unreadable-file", "error", self.name, self.line, self.cause, self.remedy)


def read_raw(path: str, name: str = "", limit: int | None = MAX_BYTES) -> str:
    """A UTF-8 file as it is, BOM and line ends included. Messages call it `name`."""
    name = name or path
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            raise Unreadable(name, "this is not a regular file", "name a text file")
        if limit and status.st_size > limit:
            raise Unreadable(
                name, "the file is over the limit of 5 MB", "split it into smaller files"
            )
        with open(path, "rb") as file:
            data = file.read()
        text = data.decode()
    except OSError as error:
        raise Unreadable(
            name, f"cannot read the file: {error.strerror}", "check the path"
        ) from None
    except UnicodeDecodeError as error:
        cause = f"the file is not UTF-8 (byte 0x{data[error.start]:02x})"
        line = data.count(b"\n", 0, error.start) + 1
        raise Unreadable(name, cause, "save it as UTF-8", line) from None
    if "\0" in text:
        raise Unreadable(
            name, "the file is not UTF-8 text (it holds NUL bytes)", "save it as UTF-8"
        )
    return text


def plain(raw: str) -> str:
    return raw.removeprefix(BOM).replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: str, name: str = "", limit: int | None = MAX_BYTES) -> str:
    """A UTF-8 file with no BOM and with `\\n` for every line end."""
    return plain(read_raw(path, name, limit))


def write_raw(path: str, text: str) -> None:
    """Replace a file in one step. A link stays a link, and the mode is kept."""
    write_pieces(path, [text])


def write_pieces(path: str, pieces: Iterable[str]) -> None:
    """As `write_raw`, for a text that is too long to hold in memory."""
    path = os.path.realpath(path)
    folder, name = os.path.split(path)
    os.makedirs(folder, exist_ok=True)
    temporary = os.path.join(folder, f".{name[:100]}.{os.urandom(4).hex()}.tmp")
    try:
        with open(temporary, "x", encoding="utf-8", newline="") as file:
            if os.path.exists(path):
                os.chmod(temporary, stat.S_IMODE(os.stat(path).st_mode))
            file.writelines(pieces)
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary, path)
    finally:
        if os.path.exists(temporary):
            os.unlink(temporary)


def write_text(path: str, text: str) -> bool:
    """Write plain text over a file, keeping its BOM and line ends. Returns whether it changed."""
    raw = ""
    if os.path.exists(path):
        raw = read_raw(path, limit=None)
    if raw and plain(raw) == text:
        return False
    if "\r" in raw:
        text = _with_line_ends(text, raw.removeprefix(BOM))
    if raw.startswith(BOM):
        text = BOM + text
    write_raw(path, text)
    return True


def _with_line_ends(text: str, old: str) -> str:
    """A file may mix its line ends. A line that stays keeps its own, so that diffs stay small."""
    import re
    from collections import Counter, defaultdict, deque

    found = re.findall(r"([^\r\n]*)(\r\n|\r|\n)", old)
    ends = [end for _, end in found]
    *lines, last = text.split("\n")
    if len(lines) != len(found):
        # Lines have come or gone, so each is recognised by its text and not by its place.
        usual = Counter(ends).most_common(1)[0][0]
        ends_by_text: dict[str, deque[str]] = defaultdict(deque)
        for line, end in found:
            ends_by_text[line].append(end)
        ends = []
        for line in lines:
            own = ends_by_text[line]
            ends.append(own.popleft() if own else usual)
    return "".join(line + end for line, end in zip(lines, ends, strict=True)) + last


def last_change(path: str) -> tuple[float, bool]:
    """With whether the file exists. If it is gone, the time is the nearest folder's."""
    exists = True
    while True:
        try:
            return os.lstat(path).st_ctime, exists
        except OSError:
            exists = False
            path = os.path.dirname(path)


def stamp(path: str) -> int:
    """A number that changes whenever the file does; 0 if there is none."""
    try:
        return stamp_of(os.stat(path))
    except OSError:
        return 0


def stamp_of(status: os.stat_result) -> int:
    # The change time moves even when a tool restores the size and the modification time.
    return hash((status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino))


def stamp_since(path: str, began: int) -> int:
    """The stamp of a file that was read at some time after `began`. 0 if there is none."""
    try:
        return settled_stamp(os.stat(path), began)
    except OSError:
        return 0


def settled_stamp(status: os.stat_result, began: int) -> int:
    """A file changed within the clock's last tick could change again with the same stamp."""
    changed = status.st_ctime_ns
    # A time in whole seconds comes from a file system with a coarse clock.
    tick = 12_000_000 if changed % 1_000_000_000 else 2_000_000_000
    if began - tick < changed <= time.time_ns():
        return UNSETTLED
    return stamp_of(status)
