"""Programs that only run their remaining arguments, such as `sudo` and `xargs`."""

from __future__ import annotations

import os

from cos.shell.effects import Stream
from cos.shell.options import short_values, values

# Each with those of its options that take a value.
WRAPPERS = {
    "builtin": "",
    "caffeinate": "-t",
    "command": "",
    "doas": "-u",
    "env": "-u -C",
    "exec": "",
    "gtimeout": "-s -k",
    "nice": "-n",
    "nocorrect": "",
    "noglob": "",
    "nohup": "",
    "setsid": "",
    "stdbuf": "",
    "sudo": "-u -g",
    "time": "-f",
    "timeout": "-s -k",
    "xargs": "-I -J -n -P -L -d -a -s",
}


class Unwrapped:
    """A command without its wrappers."""

    def __init__(self, words: list[str], stdin: Stream) -> None:
        self.words = words
        self.folder = "."
        self.settings: list[str] = []  # As in `env NAME=value`.
        self._xargs: list[str] | None = None  # Its options.
        self._stdin = stdin
        while self.words and os.path.basename(self.words[0]) in WRAPPERS:
            if self.words[:2] in (["command", "-v"], ["command", "-V"]):
                self.only_looks_up = True
                return
            self._take_off(os.path.basename(self.words[0]))
        self.only_looks_up = False

    def _take_off(self, wrapper: str) -> None:
        at = 1
        while at < len(self.words) and _is_for_wrapper(self.words[at]):
            if self.words[at] in WRAPPERS[wrapper].split():
                at += 1
            at += 1
        options = self.words[1:at]
        self.words = self.words[at:]
        if wrapper == "xargs":
            self._xargs = options
        elif wrapper == "env":
            self.folder = os.path.join(self.folder, *values(options, "-C", "--chdir"))
            self.settings += options

    def argument_lists(self) -> list[list[str]]:
        """The arguments of each run of the program, with what `xargs` adds to them."""
        arguments = self.words[1:]
        if self._xargs is None:
            return [arguments]
        from cos.shell import streams

        names = streams.names(self._stdin)
        markers = short_values(self._xargs, "I", "0rt") + short_values(self._xargs, "J", "0rt")
        if "-i" in self._xargs or "--replace" in self._xargs:
            markers.append("{}")
        if not markers:
            return [arguments + names]
        return [filled(arguments, markers[0], name) for name in names]


def filled(words: list[str], marker: str, name: str) -> list[str]:
    return [word.replace(marker, name) for word in words]


def _is_for_wrapper(word: str) -> bool:
    is_duration = word.rstrip("smhd").replace(".", "").isdigit()
    return word.startswith("-") or "=" in word or is_duration
