"""What the person has left beside their changed files, taken down once before agents work alone.

That is the files that git ignores, what is only staged, the files that they have deleted, and
git's stash. Looking at these before each call would hold up the agents.
"""

from __future__ import annotations

import os
from zlib import crc32

from cos.continuity import safekeeping
from cos.files import last_change
from cos.project import Project, git, git_status

_ONLY_STAGED = ("AM", "AD", "MM", "MD")  # The file has changed again since.


def take_down(project: Project, at: float) -> None:
    """`at` is when the person left. What has changed since is not theirs."""
    if not project.git_top or os.path.exists(_record(project, at)):
        return
    states = {}
    for name, state in git_status(project.root, "-uall", "--ignored=matching", ".").items():
        states[os.path.join(project.git_top, name.rstrip("/"))] = state
    try:
        _note_the_stash(project, at)
        for file, state in states.items():
            if state in _ONLY_STAGED:
                safekeeping.keep_staged(project, file)
        _keep_ignored(project, [file for file, state in states.items() if state == "!!"], at)
    finally:
        # Also after a fault, which is then reported once and not with each call.
        gone = [file for file, state in states.items() if "D" in state]
        safekeeping.write_note(project, _record(project, at), "\0".join(gone))


def deleted(project: Project, at: float) -> set[str]:
    """The whole paths of the files whose deletion the person has left uncommitted."""
    if not os.path.exists(_record(project, at)):
        return set()
    with open(_record(project, at), "rb") as record:
        return set(os.fsdecode(record.read()).split("\0"))


def _record(project: Project, at: float) -> str:
    """One for each worktree and evening."""
    name = f"evening-{crc32(os.fsencode(project.root)):08x}-{at}"
    return os.path.join(safekeeping.folder_of(project), name)


def _keep_ignored(project: Project, ignored: list[str], at: float) -> None:
    from cos.continuity import ignored_work

    files = [file for file in ignored_work.among(project, ignored) if last_change(file)[0] <= at]
    safekeeping.keep(safekeeping.private_folder_of(project), files)


def stash(project: Project) -> dict[str, tuple[int, str]]:
    """The time and the message of each entry, by the id of its commit. The latest comes first."""
    found = {}
    listed = git(project.root, "stash", "list", "-z", "--format=%H %ct %gs", check=False)
    for line in filter(None, listed.split("\0")):
        entry, made, message = line.split(" ", 2)
        found[entry] = (int(made), message)
    return found


def _note_of(project: Project, entry: str) -> str:
    return os.path.join(safekeeping.folder_of(project), f"stash-{entry}")


def _note_the_stash(project: Project, at: float) -> None:
    """git keeps an entry's commit for a while after it is dropped, but no longer tells its id."""
    for entry, (made, message) in stash(project).items():
        if made <= at:
            safekeeping.write_note(project, _note_of(project, entry), message)


def forget_entries(project: Project, entries: tuple[str, ...]) -> None:
    """They are an agent's own, which it is free to remove."""
    for entry in entries:
        safekeeping.unless_gone(os.unlink, _note_of(project, entry))


def dropped_entries(project: Project) -> dict[str, str]:
    """The message of each entry that was noted and has left the stash."""
    folder, start = os.path.split(_note_of(project, ""))
    notes = [name for name in os.listdir(folder) if name.startswith(start)]
    present = stash(project) if notes else {}
    found = {}
    for entry in sorted(name.removeprefix(start) for name in notes):
        if entry not in present:
            with open(_note_of(project, entry), "rb") as note:
                found[entry] = os.fsdecode(note.read())
    return found
