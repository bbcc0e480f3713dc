"""Getting finished work to the person: by itself into a clean tree, by a command into any other."""

from __future__ import annotations

import os
import shlex
import shutil
import stat
from collections.abc import Callable, Collection

from cos.authoring import candidates
from cos.continuity import state
from cos.insight.status import live_agents
from cos.loop import exposure, upgrade
from cos.loop.branch import Branch
from cos.loop.git import SUBMODULE, Blob, Version, differing, holders
from cos.loop.merging import Conflict
from cos.loop.snapshots import read_version, walk
from cos.model import CosError
from cos.project import CURRENT, within
from cos.store.ledger import Ledger
from cos.terminal import CONTROLS

# People and agents write these while the loop runs. They are no task's work.
STEERING_FILES = (CURRENT, state.DECISIONS, state.MAP)
STEERING = (*STEERING_FILES, state.TASKS, candidates.FOLDER)


def dirt(branch: Branch) -> list[str]:
    """The person's uncommitted files, but for those that steer the loop."""
    steering = [branch.home.path(name) for name in STEERING]
    found = []
    for path in branch.git.uncommitted():
        full = os.path.join(branch.home.git_top, path)
        if not any(within(full, one) for one in steering):
            found.append(path)
    return found


def fast_forward(branch: Branch, ignored_at_start: Callable[[Collection[str]], set[str]]) -> None:
    """Move the person's branch to the loop's, unless somebody is at work in their tree."""
    if not branch.is_checked_out() or branch.is_merged():
        return
    if not branch.git.contains("HEAD", branch.journal.read().shared):
        return  # The person has taken a commit back.
    uncommitted = dirt(branch)
    if set(uncommitted) - ignored_at_start(uncommitted):
        return
    ledger = Ledger.existing(branch.home)
    if ledger and any(agent.root == branch.home.root for agent in live_agents(ledger)):
        return
    # If the person has committed or saved just now, git refuses, and the work stays on the branch.
    settings = ("-c", "merge.autoStash=false", "-c", "submodule.recurse=false")
    tip = branch.tip()
    merged = branch.git.call(*settings, "merge", "--ff-only", "--no-overwrite-ignore", tip)
    if merged.returncode == 0:
        branch.note_shared(tip)


def merge_command(branch: Branch, has_unmarked_tasks: bool) -> str:
    """Empty if nothing is left to do. `git merge` may refuse, or unstage the person's changes."""
    if branch.is_merged() and not has_unmarked_tasks:
        return ""
    command = f"cos loop --tasks {shlex.quote(os.path.relpath(branch.list_path))} --merge"
    if branch.is_checked_out():
        return command
    name = branch.persons_branch.removeprefix("refs/heads/")
    return f"git switch {shlex.quote(name)} && {command}"


def merge(branch: Branch, say: Callable[[str], None]) -> list[str]:
    """Merge the loop's branch into a tree that has uncommitted changes, which git refuses to do.

    What is staged stays staged, and what is not stays unstaged. Everything is worked out before
    anything is written. Returns the paths that the merge changed.
    """
    git = branch.git
    with branch.journal.branch_lock():
        upgrade.place_verdicts(branch)
        _keep_ignored(branch, say)
        branch.leave_out_dropped_commits()
        head = git.resolve("HEAD")
        merged = branch.joined(head, branch.tip())
        old = git.blobs(head)
        new = git.blobs(merged)
        paths = differing(old, new)
        staged = _staged(branch)
        uncommitted = set(git.uncommitted())
        index: dict[str, Blob | None] = {}
        files: dict[str, Version | None] = {}
        try:
            for path in paths:
                before = old.get(path)
                after = new.get(path)
                index[path] = branch.merger.blob(git, path, before, after, staged.get(path))
                is_clean = before is not None and path not in uncommitted
                files[path] = _merged_file(branch, path, before, after, is_clean)
            _refuse_to_replace(branch, files)
        except Conflict as conflict:
            branch.refuse_to_overwrite(branch.tip())
            raise CosError(
                f"{conflict.path}: your uncommitted changes and the loop's touch the same lines, "
                "so nothing was merged",
                f"commit that file, run `git merge {branch.name}` and settle the conflict",
            ) from None
        git.stage(index)
        for path in sorted(files, key=lambda path: files[path] is not None):
            _write(branch.home.git_top, path, files[path])
        git.output("update-ref", "-m", f"cos loop: merge {branch.name}", "HEAD", merged, head)
        branch.note_shared(branch.tip())
        git.call("update-index", "-q", "--refresh")
        branch.mark_the_persons_list()
    return paths


def _keep_ignored(branch: Branch, say: Callable[[str], None]) -> None:
    """The loop may have been killed before it did so, and the person may have new files."""
    found = exposure.keep_ignored(branch)
    if found.excluded:
        say(exposure.about_excluded(found.excluded).translate(CONTROLS))
    if found.exposed:
        raise CosError(
            exposure.about_exposed(found.exposed),
            f"move it away, and run this command again; or delete the branch {branch.name}",
        )


def _staged(branch: Branch) -> dict[str, Blob]:
    found = {}
    for entry in branch.git.names("ls-files", "--stage", "-z"):
        description, path = entry.split("\t", 1)
        mode, blob_id, stage = description.split()
        if stage != "0":
            raise CosError(f"{path}: another merge is not finished", "finish or abort it first")
        found[path] = Blob(int(mode, 8), blob_id)
    return found


def _merged_file(
    branch: Branch, path: str, before: Blob | None, after: Blob | None, is_clean: bool
) -> Version | None:
    if any(blob and blob.mode == SUBMODULE for blob in (before, after)):
        raise Conflict(path)
    on_disk = read_version(os.path.join(branch.home.git_top, path))
    if is_clean and on_disk is None:
        return None  # A sparse checkout leaves it out.
    old = branch.git.read(before, path)
    return branch.merger.file(path, old, branch.git.read(after, path), on_disk)


def _refuse_to_replace(branch: Branch, files: dict[str, Version | None]) -> None:
    """A new file may need the place of a person's folder, or a new folder that of their file."""
    top = branch.home.git_top
    for path in [path for path in files if files[path]]:
        full = os.path.join(top, path)
        if os.path.isdir(full) and not os.path.islink(full):
            for inner, status in walk(top, lambda _: True, below=path):
                if inner not in files and not stat.S_ISDIR(status.st_mode):
                    raise Conflict(path)
        for holder in holders(path):
            if holder not in files and read_version(os.path.join(top, holder)):
                raise Conflict(holder)


def _write(top: str, path: str, version: Version | None) -> None:
    full = os.path.join(top, path)
    if version is None:
        if os.path.lexists(full):
            os.unlink(full)
        holder = os.path.dirname(full)
        while holder != top and os.path.isdir(holder) and not os.listdir(holder):
            os.rmdir(holder)
            holder = os.path.dirname(holder)
        return
    os.makedirs(os.path.dirname(full), exist_ok=True)
    temporary = f"{full}.{os.urandom(4).hex()}.tmp"
    if version.is_link:
        os.symlink(version.data, temporary)
    else:
        with open(temporary, "xb") as file:
            file.write(version.data)
        if os.path.isfile(full):
            shutil.copymode(full, temporary)
        permissions = stat.S_IMODE(os.stat(temporary).st_mode) & 0o666
        if version.mode & stat.S_IXUSR:
            permissions |= (permissions & 0o444) >> 2  # Whoever may read it may run it.
        os.chmod(temporary, permissions)
    os.replace(temporary, full)
