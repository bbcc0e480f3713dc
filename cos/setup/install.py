"""`cos install` and `cos uninstall`: what they do for every host, around its own installer."""

from __future__ import annotations

import os

from cos import hosts
from cos.corpus.agent_files import places
from cos.files import read_text, write_raw
from cos.hosts.installing.base import Installer, Outcome
from cos.hosts.installing.places import Scope, checkouts
from cos.hosts.installing.receipts import Receipt, ReceiptFile
from cos.model import CosError
from cos.project import Project, current_user, find, git, ignored_by_git, within
from cos.setup import agent_files, git_exclude
from cos.store import audiences


def install(project: Project, host: str, scope: Scope) -> Outcome:
    installer = hosts.named(host).installer(project)
    path = _checked_path(installer, scope)
    is_committed = scope is Scope.team or _is_tracked(project, path)
    is_first = not installer.is_installed(scope)
    outcome = installer.install(scope, is_committed)
    if is_committed and scope is Scope.project and outcome.changed:
        outcome.advice.insert(
            0,
            f"git tracks {path}, so once you commit it the whole team has these hooks. "
            f"To keep them yours, run `cos uninstall {host}` and install with `--scope user`.",
        )
    outcome.advice += _invite(project, host, scope)
    outcome.advice.append("`cos doctor` shows whether the hooks are trusted and firing.")
    if scope is Scope.user:
        return outcome

    if is_committed:
        git_exclude.remove(project, path)
    elif project.git_top:
        _hide(project, scope, path, is_first)
        for other in _in_other_worktrees(installer, scope):
            is_first = not other.is_installed(scope)
            outcome.changed += other.install(scope, is_committed=False).changed
            _hide(other.project, scope, other.path(scope), is_first)
    if scope is Scope.team:
        outcome.advice.insert(0, _how_to_commit(project, path))
    return outcome


def _in_other_worktrees(installer: Installer, scope: Scope) -> list[Installer]:
    """Some hosts look only in the worktree in which they start. A tracked file is left alone."""
    found = []
    for root in checkouts(installer.project) if scope is Scope.project else ():
        other = installer.host.installer(find(root))
        path = other.path(scope)
        # On another branch the folder may be no project, or the host's folder may be a link.
        is_there = other.project.root == root and within(os.path.realpath(path), root)
        if is_there and path != installer.path(scope) and not _is_tracked(other.project, path):
            found.append(other)
    return found


def _how_to_commit(project: Project, path: str) -> str:
    name = os.path.relpath(path, project.root)
    if ignored_by_git(project, [name]):
        return f"Commit {name}. git ignores it here, so add it with `git add -f {name}`."
    return f"Commit {name}."


def _invite(project: Project, host: str, scope: Scope) -> list[str]:
    """From now on hooks of any scope read the agent files here. Returns what to say of them."""
    is_a_project = project.git_top or places.governing(project.root, "")
    if scope is Scope.user and (project.root == current_user().home or not is_a_project):
        return []
    project.prepare(project.state)
    write_raw(_invitation(project, host, scope), "")
    try:
        return agent_files.summary(project, hosts.named(host))
    except CosError as error:
        return [f"The hooks are in place, but the rules cannot be read yet: {error}"]


def _invitation(project: Project, host: str, scope: Scope) -> str:
    return os.path.join(audiences.invitations(project), f"{host}-{scope}")


def _withdraw_invitation(project: Project, host: str, scope: Scope) -> None:
    path = _invitation(project, host, scope)
    if os.path.exists(path):
        os.unlink(path)
        if not os.listdir(os.path.dirname(path)):
            os.rmdir(os.path.dirname(path))


def uninstall(project: Project, host: str, scope: Scope) -> Outcome:
    installer = hosts.named(host).installer(project)
    path = _checked_path(installer, scope)
    outcome = Outcome()
    _withdraw_invitation(project, host, scope)
    is_shared = scope is Scope.project and path == installer.path(Scope.team)
    if is_shared and _has_committed_hooks(project, path, host):
        command = f"cos uninstall {host} --scope team"
        outcome.advice.append(f"{path} has the team's hooks, so it stays: `{command}`")
        return outcome
    for one in (installer, *_in_other_worktrees(installer, scope)):
        if _remove(one, scope):
            outcome.changed.append(one.path(scope))
    for other_path, other_scope in installer.scopes_by_path().items():
        if _mentions_hook(other_path, host):
            command = f"cos uninstall {host} --scope {other_scope}"
            outcome.advice.append(f"{other_path} still holds cos hooks: `{command}`")
    return outcome


def _remove(installer: Installer, scope: Scope) -> bool:
    project = installer.project
    path = installer.path(scope)
    receipt_file = ReceiptFile(project, scope, path)
    receipt = receipt_file.load()
    if not installer.remove(scope, receipt):
        return False
    if scope is not Scope.user and _was_hidden_by_cos(receipt, path):
        git_exclude.remove(project, path)
    receipt_file.delete()
    if scope is not Scope.user:
        _remove_empty_folders(project, os.path.dirname(path))
    return True


def _has_committed_hooks(project: Project, path: str, host: str) -> bool:
    if not (project.git_top and _mentions_hook(path, host)):
        return False
    name = os.path.relpath(path, project.root)
    return f"cos hook {host}" in git(project.root, "show", f"HEAD:./{name}", check=False)


def _remove_empty_folders(project: Project, folder: str) -> None:
    while folder != project.root and within(folder, project.root):
        if os.path.islink(folder) or os.listdir(folder):
            return
        os.rmdir(folder)
        folder = os.path.dirname(folder)


def _checked_path(installer: Installer, scope: Scope) -> str:
    path = installer.path(scope)
    if scope is Scope.user:
        return path
    # A cloned project may hold a link to any of the person's files.
    real = os.path.realpath(path)
    if not any(within(real, root) for root in checkouts(installer.project)):
        raise CosError(
            f"{path} leads outside the project, so cos leaves it alone", "use --scope user"
        )
    return path


def _is_tracked(project: Project, path: str) -> bool:
    real = os.path.realpath(path)
    if not (project.git_top and os.path.exists(real)):
        return False
    return bool(git(os.path.dirname(real), "ls-files", "--", real, check=False))


def _hide(project: Project, scope: Scope, path: str, is_first: bool) -> None:
    """Keep the file out of commits, and note whether uninstall is to undo that."""
    receipt_file = ReceiptFile(project, scope, path)
    receipt = receipt_file.load()
    is_added = git_exclude.add(project, path)
    if is_added or (is_first and receipt.hidden_by_cos is None):
        receipt.hidden_by_cos = is_added
        receipt_file.save(receipt)


def _was_hidden_by_cos(receipt: Receipt, path: str) -> bool:
    if receipt.hidden_by_cos is None:
        # Nothing says whose entry it is, so it goes only with the file.
        return not os.path.exists(path)
    return receipt.hidden_by_cos


def _mentions_hook(path: str, host: str) -> bool:
    """By its text, since another scope's file that is malformed must not fail this command."""
    if not os.path.isfile(path):
        return False
    text = read_text(path)
    return f"cos hook {host}" in text or f"cos' hook {host}" in text
