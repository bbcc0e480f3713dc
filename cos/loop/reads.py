"""Seeing which of a checkout's files are read, with Linux's inotify(7). Elsewhere none is seen."""

from __future__ import annotations

import ctypes
import errno
import os
import struct
import sys
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from select import select

from cos.model import CosError

_CLOSED_AFTER_READING = 0x10  # IN_CLOSE_NOWRITE
_EVENT = struct.Struct("iIII")  # The watch, the kind, a cookie, and the length of the name.
_NOTHING_TO_READ = (errno.ENOENT, errno.ENOTDIR, errno.EACCES)
_BYTECODE = "__pycache__"


@contextmanager
def watching(top: str, paths: Collection[str]) -> Iterator[set[str]]:
    """After the block, the set holds those of `paths` that any program has read meanwhile."""
    seen: set[str] = set()
    if sys.platform != "linux":
        yield seen
        return
    library = ctypes.CDLL(None, use_errno=True)
    queue = _checked(library.inotify_init1(os.O_CLOEXEC))
    try:
        folders = {}
        for folder in _folders_of(paths):
            full = os.fsencode(os.path.join(top, folder))
            watch = library.inotify_add_watch(queue, full, _CLOSED_AFTER_READING)
            if watch >= 0 or ctypes.get_errno() not in _NOTHING_TO_READ:
                folders[_checked(watch)] = folder
        with _listening(queue) as events:
            yield seen
    finally:
        os.close(queue)
    for watch, name in events:
        if watch in folders:
            seen.add(_source_of(folders[watch], name))
    seen.intersection_update(paths)


def _checked(result: int) -> int:
    if result < 0:
        raise CosError(
            f"cannot watch what the judge reads: {os.strerror(ctypes.get_errno())}",
            "raise fs.inotify.max_user_watches and fs.inotify.max_user_instances with sysctl",
        )
    return result


def _folders_of(paths: Collection[str]) -> set[str]:
    folders = {os.path.dirname(path) for path in paths}
    return folders | {os.path.join(folder, _BYTECODE) for folder in folders}


def _source_of(folder: str, name: str) -> str:
    """Python reads a module's bytecode in place of its file."""
    if os.path.basename(folder) == _BYTECODE:
        return os.path.join(os.path.dirname(folder), name.partition(".")[0] + ".py")
    return os.path.join(folder, name)


@contextmanager
def _listening(queue: int) -> Iterator[set[tuple[int, str]]]:
    """The queue is short, so a thread empties it as the events come."""
    events: set[tuple[int, str]] = set()
    ended, end = os.pipe()

    def listen() -> None:
        while queue in select([queue, ended], [], [])[0]:
            events.update(_parsed(os.read(queue, 1 << 16)))

    thread = threading.Thread(target=listen, daemon=True)
    thread.start()
    try:
        yield events
    finally:
        os.close(end)
        thread.join()
        os.close(ended)


def _parsed(data: bytes) -> Iterator[tuple[int, str]]:
    start = 0
    while start < len(data):
        watch, _, _, length = _EVENT.unpack_from(data, start)
        start += _EVENT.size
        yield watch, os.fsdecode(data[start : start + length].rstrip(b"\0"))
        start += length
