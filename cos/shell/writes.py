"""The kinds of write that a command can show. Every path is absolute."""

from __future__ import annotations

from cos.record import Record


class Named(Record):
    """One file, or one folder with all that is in it."""

    path: str


class Sweep(Record):
    """Any existing file below a folder may be rewritten, as by `git stash` or a formatter."""

    path: str
    endings: tuple[str, ...] = ()  # If given, only files whose names end so.
    is_mechanical: bool = False  # git or a formatter decides on the new text, and not the agent.


class Unnamed(Record):
    """Some files below a folder, which the command does not name, as with `npm install`."""

    path: str
    overwrites: bool = False  # It takes no care of what is there, as when an archive is unpacked.


class RuleFiles(Record):
    """The rule files of the project in a folder, as with `cos rename`."""

    path: str


Write = Named | Sweep | Unnamed | RuleFiles
