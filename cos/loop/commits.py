"""Ending the work on a task: a commit on the loop's branch, or the work set aside."""

from __future__ import annotations

import os
import re
import shlex
import time

from cos.checks.waivers import SIGN, Waiver
from cos.corpus.agent_files.anchors import slug
from cos.loop.branch import Branch
from cos.loop.checking import Checks
from cos.loop.checklist import as_markdown
from cos.loop.git import Blob
from cos.loop.journal import Blocked, Done
from cos.loop.judging import Failed
from cos.loop.shell import Call, Shell
from cos.loop.snapshots import Changes, Files
from cos.loop.tasks import Item
from cos.loop.workspace import Workspace
from cos.model import some


def progress_note(item: Item, outcome: str) -> str:
    said = as_markdown(f"task {item.id}: {_one_line(outcome)}")
    return f"\n## {time.strftime('%Y-%m-%d %H:%M')} {said}\n"


def _one_line(text: str) -> str:
    return re.sub(r"[\x00-\x1f]+", " ", text)


def summary(outcome: Done | Blocked) -> str:
    if isinstance(outcome, Blocked):
        return f"blocked: {outcome.why}"
    if outcome.proven:
        return "passed its judge, which failed before"
    if outcome.rests_on:
        return f"passed its judge, but only with its changes to {some(outcome.rests_on)}"
    return "passed its judge, which passed before too"


def message(branch: Branch, item: Item, outcome: Done | Blocked, waivers: list[Waiver]) -> str:
    """It names the waivers, so that `cos verify --since` comes to the loop's verdict."""
    subject = item.title[:72]
    if isinstance(outcome, Blocked):
        subject = f"Mark task {item.id} as blocked"
    body = f"Task {item.id} of {os.path.basename(branch.list_path)}: {summary(outcome)}."
    paragraphs = [subject, body]
    paragraphs += [f"{SIGN}: {one.rule} {one.reason}" for one in waivers]
    return "\n\n".join(map(_one_line, paragraphs)) + "\n"


def with_hooks(
    branch: Branch,
    workspace: Workspace,
    shell: Shell,
    text: str,
    changes: dict[str, Blob | None],
) -> str | Failed:
    """Commit in the copy, so that the person's commit hooks run. No branch moves."""
    git = workspace.git
    git.stage(changes)
    tree = git.line("write-tree")
    # Hooks look at the files, and must find the mark and the note there too.
    for path in (workspace.merger.tasks, workspace.merger.progress):
        if path in changes and path not in workspace.uncommitted:
            git.output("checkout-index", "--force", "--", path)
    words = ["git", "-c", "maintenance.auto=false", "-c", "gc.auto=0"]
    words += ["-c", f"core.hooksPath={workspace.repository.persons_hooks}", "commit"]
    words += ["--quiet", "--allow-empty", "--cleanup=whitespace", "--file=-"]
    ran = shell.run(Call(shlex.join(words), given=text))
    if not ran.passed:
        return Failed(f"its commit was refused: git {ran}", ran.output)
    commit = git.resolve("HEAD")
    if git.line("rev-parse", "HEAD^{tree}") != tree or git.resolve("HEAD^") != workspace.base:
        # A hook has staged more, which may be the person's. Only what was judged is committed.
        commit = git.commit(tree, [workspace.base], git.message("HEAD"))
    workspace.repository.send(commit, branch.git)
    return commit


def block(branch: Branch, checks: Checks, item: Item, outcome: Blocked, notes: str) -> None:
    """Mark a task as blocked. This commit holds no work, so no hook can refuse it."""
    with branch.journal.branch_lock():
        tip = branch.tip()
        changes = branch.with_marks(tip, {}, item, outcome, notes)
        tree = branch.git.tree(tip, changes)
        waivers = checks.waivers_for_marks(branch.git, tip, changes)
        commit = branch.git.commit(tree, [tip], message(branch, item, outcome, waivers))
        branch.land(commit, item, outcome, notes)


def set_aside(branch: Branch, workspace: Workspace, item: Item, work: Changes) -> list[str]:
    """Keep unfinished work. Returns where: a branch, and a folder for what git must not get."""
    if not work:
        return []
    workspace.lay_out(work)
    name = slug(item.id, "task")
    changes, obstacles = workspace.for_git(work)
    places = []
    if changes:
        tree = branch.git.tree(workspace.base, changes)
        commit = branch.git.commit(tree, [workspace.base], f"Set aside: task {item.id}\n")
        places.append(f"cos/aside/{name}-{commit[:7]}")
        branch.git.output("update-ref", f"refs/heads/{places[0]}", commit)
    if obstacles:
        places.append(keep_files(branch, workspace.files, name, work))
    return places


def keep_files(branch: Branch, files: Files, name: str, work: Changes) -> str:
    """Copy changed files to a folder outside git, and return that folder."""
    folder = os.path.join(branch.journal.folder, "aside", f"{name}-{os.urandom(3).hex()}")
    os.makedirs(folder)
    for path, saved in work.items():
        if saved:
            files.write(saved, os.path.join(folder, path))
    return folder
