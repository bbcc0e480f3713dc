"""`cos install` and `cos uninstall`."""

from __future__ import annotations

import json
import os
import shlex
import shutil
import sys
from dataclasses import dataclass, field

from cos.files import read_text, write_text
from cos.model import CosError
from cos.project import Project, git, within
from cos.setup import pi_extension, places
from cos.setup.places import HostName, Scope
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
    if host is HostName.pi:
        is_shared = scope is Scope.team or _is_tracked(project, path)
        changed = [path] * pi_extension.install(path, "cos" if is_shared else executable())
        if scope is not Scope.user:
            _set_private(project, path, not is_shared)
        return Outcome(changed, _advice(host, scope, is_shared))
    settings, outcome = SettingsFile(path), Outcome()
    others = [
        SettingsFile(places.settings_path(project, host, other)) for other in _beside(host, scope)
    ]
    # A file that git tracks holds no path of this machine. Claude Code runs equal commands only once.
    is_shared = (
        scope is Scope.team
        or _is_tracked(project, path)
        or any(any(o.our_handlers()) for o in others)
    )
    cos = "cos" if is_shared else shlex.quote(executable())
    for file in (
        settings,
        *(other for other in others if scope is Scope.team and any(other.our_handlers())),
    ):
        file.set_hooks(_hooks(host, cos))
        if host is HostName.claude_code:
            file.set_permissions(list(dict.fromkeys(["cos", cos])))
            # A person has one status line, so cos takes it only where there is none, and never for the team.
            users = SettingsFile(places.settings_path(project, host, Scope.user))
            if scope is not Scope.team and not any(
                one.has_foreign_status_line for one in (file, users, *others)
            ):
                file.data["statusLine"] = {"type": "command", "command": f"{cos} statusline"}
        outcome.changed += [file.path] * file.save()
    if scope is not Scope.user:
        _set_private(project, path, not (scope is Scope.team or _is_tracked(project, path)))
        for root in places.checkouts(project) if host is HostName.codex else ():
            os.makedirs(
                os.path.join(root, ".codex"), exist_ok=True
            )  # Else Codex loads no hook there.
    outcome.advice = _advice(host, scope, is_shared)
    return outcome


def uninstall(project: Project, host: HostName, scope: Scope) -> Outcome:
    path = _checked(project, host, scope)
    outcome = Outcome(
        [path]
        * (
            pi_extension.uninstall(path)
            if host is HostName.pi
            else SettingsFile(path).remove_ours()
        )
    )
    if outcome.changed and scope is not Scope.user and not os.path.exists(path):
        _set_private(project, path, False)
    for path, other in {
        places.settings_path(project, host, other): other for other in reversed(Scope)
    }.items():
        if os.path.isfile(path) and f"cos hook {host}" in read_text(path).replace("cos' ", "cos "):
            outcome.advice.append(
                f"{path} still holds cos hooks: `cos uninstall {host} --scope {other}`"
            )
    return outcome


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


def _set_private(project: Project, path: str, private: bool) -> None:
    """Keep a file that names this machine's paths out of commits, without touching .gitignore."""
    if not project.git_top:
        return
    exclude = os.path.join(project.git_common, "info", "exclude")
    below = os.path.relpath(project.root, project.git_top)
    entry = "/" + os.path.normpath(os.path.join(below, path[path.rindex("/.") + 1 :]))
    lines = read_text(exclude).splitlines() if os.path.exists(exclude) else []
    if (entry in lines) != private:
        kept = [line for line in lines if line != entry] + [entry] * private
        write_text(exclude, "".join(f"{line}\n" for line in kept))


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
