"""The common part of the hosts whose hooks are entries in a JSON settings file."""

from __future__ import annotations

import json
import shlex
import shutil
from pathlib import Path

from cos.hosts.installing.base import Answer, Installer
from cos.hosts.installing.places import Scope, executable
from cos.hosts.installing.receipts import Receipt, ReceiptFile
from cos.hosts.installing.settings_file import Json, SettingsFile
from cos.model import some

_IF_IT_FAILS = " || echo "


class JsonInstaller(Installer):
    manifest: Path  # A settings file with just the hooks, which call `cos` by name.

    def settings(self, scope: Scope) -> SettingsFile:
        return SettingsFile(self.path(scope))

    def is_installed(self, scope: Scope) -> bool:
        return self.settings(scope).is_installed

    def remove(self, scope: Scope, receipt: Receipt) -> bool:
        return self.settings(scope).remove_ours(receipt)

    def hooks(self, cos: str = "cos") -> dict[str, list[Json]]:
        """The groups of handlers for each event, which call cos by the given shell word."""
        hooks: dict[str, list[Json]] = json.loads(self.manifest.read_text("utf-8"))["hooks"]
        # Hooks that call cos by name may run for a teammate who has never had it, and so has no
        # folder `.cos`. It is enough to tell them once, at the start.
        may_keep_quiet = cos == "cos" and _IF_IT_FAILS in json.dumps(hooks["SessionStart"])
        for event, groups in hooks.items():
            for group in groups:
                for handler in group["hooks"]:
                    rest = handler["command"].removeprefix("cos")
                    if may_keep_quiet and event != "SessionStart":
                        rest = rest.replace(_IF_IT_FAILS, f" || test ! -d .cos{_IF_IT_FAILS}")
                    handler["command"] = cos + rest
        return hooks

    def keep_receipt(self, scope: Scope, file: SettingsFile) -> Receipt:
        """Call it before any change to the file."""
        receipt_file = ReceiptFile(self.project, scope, file.path)
        receipt = file.receipt(receipt_file.load())
        receipt_file.save(receipt)
        return receipt


def launcher(by_name: bool) -> str:
    if by_name:
        return "cos"
    return shlex.quote(executable())


class InstalledHooks:
    """The hooks of cos in all of a host's settings files, for a diagnosis."""

    def __init__(self, installer: JsonInstaller) -> None:
        self._installer = installer
        self._scopes = installer.scopes_by_path()
        self.files = list(map(installer.settings, self._scopes.values()))
        self._ours = [file for file in self.files if file.is_installed]

    @property
    def scope(self) -> Scope:
        """The widest one that has them."""
        return self._scopes[self._ours[0].path]

    @property
    def paths(self) -> str:
        return some(file.path for file in self._ours)

    def fault(self, runs_equal_commands_once: bool) -> Answer | None:
        """The first thing that is wrong in a way that all such hosts share."""
        host = self._installer.host.name
        again = f"cos install {host}"
        if not self._ours:
            return Answer("unused", "no cos hooks", again)
        if self.scope is not Scope.project:
            again += f" --scope {self.scope}"

        commands = self._commands()
        missing = self._installer.hooks().keys() - commands.keys()
        if missing:
            events = some(sorted(missing))
            return Answer("no", f"the hooks are out of date: there is none for {events}", again)
        for of_event in commands.values():
            for command in of_event:
                program = shlex.split(command)[0]
                if not shutil.which(program):
                    return Answer("no", f"the hooks call {program}, which is not found", again)

        starts = [command for command in commands["SessionStart"] if " --part " not in command]
        if runs_equal_commands_once:
            starts = list(set(starts))
        if len(starts) > 1:
            fix = f"cos uninstall {host} --scope {self.scope}"
            return Answer("no", f"every hook runs twice: see {self.paths}", fix)
        if self._lacks_a_matcher():
            return Answer("no", "the hooks are out of date: they miss some tools that write", again)
        for event, groups in self._installer.hooks().items():
            if len(commands[event]) < sum(len(group["hooks"]) for group in groups):
                return Answer("no", f"the hooks are out of date: {event} lacks some", again)
        return None

    def _commands(self) -> dict[str, list[str]]:
        by_event: dict[str, list[str]] = {}
        for file in self._ours:
            for event, handler in file.our_handlers():
                by_event.setdefault(event, []).append(handler["command"])
        return by_event

    def _lacks_a_matcher(self) -> bool:
        """An older cos hooked fewer tools."""
        installed = []
        for file in self._ours:
            for event, group in file.our_groups():
                installed.append((event, group.get("matcher")))
        for event, groups in self._installer.hooks().items():
            if (event, None) in installed:
                continue  # A group with no matcher gets every tool.
            if any((event, group.get("matcher")) not in installed for group in groups):
                return True
        return False
