"""What the person has left beside their changed files, secured once before an agent works alone.

That is the files that git ignores, what is only staged, the files that they have deleted, their
branches and git's stash. Looking at these before each call would hold up the agents.
"""

from __future__ import annotations

import os
import time
from zlib import crc32

from cos.continuity import safekeeping
from cos.project import Project, git, git_status, submodules

_ONLY_STAGED = ("AM", "AD", "MM", "MD")  # The file has changed again since.
_STASHED = "stash-"
_HOOKS = "hooks-"


def secure(project: Project, evening: float, seconds: float = float("inf")) -> None:
    """`evening` is a time, by which each agent knows its own record."""
    if not project.git_top or os.path.exists(_record(project, evening)):
        return
    from cos.continuity import branches, spare_commits

    deadline = time.monotonic() + seconds
    states = _states(project)
    gone = [file for file, state in states.items() if "D" in state]
    try:
        _note_the_branch(project)
        entries = _note_the_stash(project)
        for file, state in states.items():
            if state in _ONLY_STAGED and time.monotonic() < deadline:
                safekeeping.keep_staged(project, file)
        spare_commits.keep(project, entries)
        branches.note(project, evening)
        _keep_ignored(project, states)
    finally:
        # Also after a fault, which is then reported once and not with each call.
        safekeeping.write_note(project, _record(project, evening), "\0".join(gone))


def deleted(project: Project, evening: float) -> set[str]:
    """The whole paths of the files whose deletion was uncommitted then."""
    if not os.path.exists(_record(project, evening)):
        return set()
    return set(safekeeping.read_note(_record(project, evening)).split("\0"))


def _record(project: Project, evening: float) -> str:
    return _note_of_the_worktree(project, f"evening-{evening}")


def _note_of_the_worktree(project: Project, name: str) -> str:
    checksum = crc32(os.fsencode(project.root))
    return os.path.join(safekeeping.folder_of(project), f"{name}-{checksum:08x}")


def first(project: Project) -> float | None:
    """The earliest one in any worktree, since the last morning."""
    folder = safekeeping.folder_of(project)
    names = os.listdir(folder) if os.path.isdir(folder) else []
    times = [float(name.split("-")[1]) for name in names if name.startswith("evening-")]
    return min(times, default=None)


def _branch(project: Project) -> str:
    return git(project.root, "branch", "--show-current", check=False).strip() or "no branch"


def _note_the_branch(project: Project) -> None:
    note = _note_of_the_worktree(project, "branch")
    if not os.path.exists(note):
        safekeeping.write_note(project, note, _branch(project))


def change_of_branch(project: Project) -> tuple[str, str] | None:
    """The one that the person left, and the present one."""
    note = _note_of_the_worktree(project, "branch")
    if not os.path.exists(note):
        return None
    former = safekeeping.read_note(note)
    present = _branch(project)
    return (former, present) if former != present else None


def note_lost_hooks(project: Project, host: str) -> None:
    note = os.path.join(safekeeping.folder_of(project), _HOOKS + host)
    if not os.path.exists(note):
        safekeeping.write_note(project, note, str(time.time()))


def lost_hooks(project: Project) -> dict[str, float]:
    """The hosts whose hooks had to be put back, each with the first time."""
    return {host: float(at) for host, at in safekeeping.notes(project, _HOOKS).items()}


def _states(project: Project) -> dict[str, str]:
    """By whole paths. A folder that git ignores stands for all that is in it."""
    listed = git_status(project.root, "-uall", "--ignored=matching", ".")
    return {os.path.join(project.git_top, name.rstrip("/")): listed[name] for name in listed}


def keep_ignored(project: Project) -> None:
    """Again, since a call is about to change a whole folder."""
    if project.git_top:
        _keep_ignored(project, _states(project))


def _keep_ignored(project: Project, states: dict[str, str]) -> None:
    from cos.continuity import ignored_work

    files = ignored_work.among(project, _ignored(project, states))
    safekeeping.keep(safekeeping.private_folder_of(project), files)


def _ignored(project: Project, states: dict[str, str]) -> list[str]:
    """Also in submodules, and in other repositories within."""
    found = [path for path, state in states.items() if state == "!!"]
    untracked = [path for path, state in states.items() if state == "??"]
    for path in [*map(project.path, submodules(project)), *untracked]:
        if safekeeping.is_a_checkout(path):
            inner = Project(path, path, "")
            found += _ignored(inner, _states(inner))
    return found


def stash_entries(project: Project) -> dict[str, str]:
    """The message of each, by the id of its commit. The latest comes first."""
    found = {}
    listed = git(project.root, "stash", "list", "-z", "--format=%H %gs", check=False)
    for line in filter(None, listed.split("\0")):
        entry, _, message = line.partition(" ")
        found[entry] = message
    return found


def _note_of(project: Project, entry: str) -> str:
    return os.path.join(safekeeping.folder_of(project), _STASHED + entry)


def _note_the_stash(project: Project) -> list[str]:
    """git keeps an entry's commit for a while after it is dropped, but no longer tells its id."""
    entries = stash_entries(project)
    for entry, message in entries.items():
        safekeeping.write_note(project, _note_of(project, entry), message)
    return list(entries)


def forget_entries(project: Project, entries: tuple[str, ...]) -> None:
    """They are an agent's own, which it is free to remove."""
    for entry in entries:
        safekeeping.unless_gone(os.unlink, _note_of(project, entry))


def dropped_entries(project: Project) -> dict[str, str]:
    """The message of each entry that was noted and has left the stash."""
    noted = safekeeping.notes(project, _STASHED)
    present = stash_entries(project) if noted else {}
    return {entry: message for entry, message in noted.items() if entry not in present}


def unlisted_entry(project: Project) -> str:
    """`git reflog expire` empties the stash's list, but leaves its reference at the latest one."""
    if stash_entries(project):
        return ""
    return git(project.root, "rev-parse", "-q", "--verify", "refs/stash", check=False).strip()
