"""`cos install` and `cos uninstall`."""

from __future__ import annotations

import json
import os
import shlex
import shutil
import sys
from dataclasses import dataclass, field

from cos.files import read_text
from cos.model import CosError
from cos.project import Project, git, within
from cos.setup import codex_format, git_exclude, pi_extension, places
from cos.setup.places import HostName, Scope
from cos.setup.receipts import Receipt, ReceiptFile
from cos.setup.settings_file import SettingsFile


@dataclass
class Outcome:
    changed: list[str] = field(default_factory=list)
    advice: list[str] = field(default_factory=list)


def executable() -> str:
    """This cos, by a path that does not depend on a host's PATH."""
    beside = os.path.join(os.path.dirname(sys.executable), "cos")
    found = sys.argv[0] if os.path.basename(sys.argv[0]) == "cos" else beside
    return os.path.abspath(found) if os.path.exists(found) else "cos"


def install(project: Project, host: HostName, scope: Scope) -> Outcome:
    path = _checked(project, host, scope)
    # A file that git tracks holds no path of this machine.
    is_committed = scope is Scope.team or _is_tracked(project, path)
    if host is HostName.pi:
        is_first = not os.path.exists(path)
        outcome = Outcome(advice=_advice(host, scope, is_committed))
        if pi_extension.install(path, "cos" if is_committed else executable()):
            outcome.changed.append(path)
    else:
        is_first = not SettingsFile(path).is_installed
        outcome = _install_hooks(project, host, scope, is_committed)
    if scope is Scope.user:
        return outcome

    if is_committed:
        git_exclude.remove(project, path)
    elif project.git_top:
        _hide(project, scope, path, is_first)
    if host is HostName.codex:
        for root in places.checkouts(project):
            # Without this folder, Codex loads no hook there.
            os.makedirs(os.path.join(root, ".codex"), exist_ok=True)
    return outcome


def _install_hooks(project: Project, host: HostName, scope: Scope, is_committed: bool) -> Outcome:
    settings = SettingsFile(places.settings_path(project, host, scope))
    others = [
        SettingsFile(places.settings_path(project, host, other)) for other in _beside(host, scope)
    ]
    # Claude Code runs equal commands only once, so both of its files must call cos alike.
    installed_beside = [other for other in others if other.is_installed]
    is_shared = is_committed or bool(installed_beside)
    cos = "cos" if is_shared else shlex.quote(executable())
    files = [settings]
    if scope is Scope.team:
        files += installed_beside

    # A person has one status line, so cos takes it only where there is none, and not for the team.
    takes_status_line = False
    if host is HostName.claude_code and scope is not Scope.team:
        users = SettingsFile(places.settings_path(project, host, Scope.user))
        takes_status_line = not any(
            file.has_foreign_status_line for file in (settings, users, *others)
        )

    outcome = Outcome(advice=_advice(host, scope, is_shared))
    for file in files:
        receipt_file = ReceiptFile(project, scope, file.path)
        receipt = file.receipt(receipt_file.load())
        receipt_file.save(receipt)
        if host is HostName.claude_code:
            file.set_permissions(cos, receipt)
        file.set_hooks(_hooks(host, cos))
        if takes_status_line and not receipt.own_status_line:
            file.set_status_line(cos)
        if file.save():
            outcome.changed.append(file.path)
    if host is HostName.codex and (repairs := codex_format.repairs(settings)):
        warning = f"Codex discards {settings.path}, and runs none of its hooks, until you "
        outcome.advice.insert(0, warning + "; ".join(repairs) + ".")
    return outcome


def _hide(project: Project, scope: Scope, path: str, is_first: bool) -> None:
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


def uninstall(project: Project, host: HostName, scope: Scope) -> Outcome:
    path = _checked(project, host, scope)
    receipt_file = ReceiptFile(project, scope, path)
    receipt = receipt_file.load()
    outcome = Outcome()
    if _remove(host, path, receipt):
        outcome.changed.append(path)
        if scope is not Scope.user and _was_hidden_by_cos(receipt, path):
            git_exclude.remove(project, path)
        receipt_file.delete()
    for path, other in {
        places.settings_path(project, host, other): other for other in reversed(Scope)
    }.items():
        if os.path.isfile(path) and f"cos hook {host}" in read_text(path).replace("cos' ", "cos "):
            outcome.advice.append(
                f"{path} still holds cos hooks: `cos uninstall {host} --scope {other}`"
            )
    return outcome


def _remove(host: HostName, path: str, receipt: Receipt) -> bool:
    if host is HostName.pi:
        return pi_extension.uninstall(path)
    return SettingsFile(path).remove_ours(receipt)


def _checked(project: Project, host: HostName, scope: Scope) -> str:
    path = places.settings_path(project, host, scope)
    if scope is not Scope.user and not any(
        within(os.path.realpath(path), root) for root in places.checkouts(project)
    ):
        raise CosError(
            f"{path} leads outside the project, so cos leaves it alone", "use --scope user"
        )
    return path


def _beside(host: HostName, scope: Scope) -> list[Scope]:
    """The project's other settings file, which the host reads too."""
    if host is not HostName.claude_code or scope is Scope.user:
        return []
    return [Scope.project if scope is Scope.team else Scope.team]


def _hooks(host: HostName, cos: str) -> dict[str, list[dict[str, object]]]:
    hooks = json.loads(places.manifest(host))["hooks"]
    for handler in (
        handler for groups in hooks.values() for group in groups for handler in group["hooks"]
    ):
        handler["command"] = cos + handler["command"].removeprefix("cos")
    return dict(hooks)


def _is_tracked(project: Project, path: str) -> bool:
    folder = os.path.dirname(real := os.path.realpath(path))
    return bool(
        project.git_top
        and os.path.exists(real)
        and git(folder, "ls-files", "--", real, check=False)
    )


def _advice(host: HostName, scope: Scope, is_shared: bool) -> list[str]:
    advice = []
    if scope is Scope.team:
        advice.append("Commit that file. Everyone who works here needs `cos` on their PATH.")
    elif is_shared and not shutil.which("cos"):
        advice.append(
            f"The hooks call `cos` by name: put {os.path.dirname(executable())} on your PATH."
        )
    if host is HostName.claude_code and scope is Scope.team:
        advice.append(
            "Started in a subfolder, Claude Code skips it; `cos install claude-code` covers that too."
        )
    if host is HostName.pi and scope is not Scope.user:
        advice.append(
            "Start `pi` here once and trust the folder: until then `pi -p` skips the extension in silence."
        )
        advice.append(
            "Pi reads it only in this very folder; `--scope user` covers subfolders and worktrees."
        )
    if host is HostName.codex:
        advice.append(
            "Start `codex` here once and trust the folder and the hooks: until then it skips them in silence."
        )
        if scope is Scope.project:
            advice.append(
                "In a worktree that you add later, run `mkdir .codex`, or Codex loads no hook there."
            )
    return [*advice, "`cos doctor` shows whether the hooks are trusted and firing."]
