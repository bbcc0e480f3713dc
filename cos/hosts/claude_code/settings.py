"""Claude Code's settings, which hold permissions and a status line beside the hooks."""

from __future__ import annotations

import re
from typing import Any

from cos.hosts.installing.receipts import Receipt
from cos.hosts.installing.settings_file import LAUNCHER, OUR_HOOK, Json, SettingsFile
from cos.hosts.log import dig

_OUR_PERMISSION = re.compile(rf"Bash\({LAUNCHER} \w+:\*\)")
# What the gate tells agents to run. These only read, or write cos's own notes, state and claims.
ALLOWED = (
    "anchor",
    "route",
    "list",
    "show",
    "why",
    "impact",
    "graph",
    "check",
    "verify",
    "replay",
    "curate",
    "status",
    "site",
    "state",
    "propose",
    "claim",
    "release",
    "slot",
)


class ClaudeSettings(SettingsFile):
    checked_keys = "`hooks` or `permissions`"

    def _is_well_shaped(self, data: Json) -> bool:
        permissions = data.get("permissions", {})
        if not isinstance(permissions, dict):
            return False
        return isinstance(permissions.get("allow", []), list) and super()._is_well_shaped(data)

    def _places(self) -> list[list[str]]:
        return [*super()._places(), ["permissions", "allow"], ["permissions"]]

    def receipt(self, earlier: Receipt) -> Receipt:
        receipt = super().receipt(earlier)
        if not self.is_installed:
            receipt.own_status_line = "statusLine" in self.data
        ours = self._our_permissions(receipt)
        receipt.own_permissions = [
            rule
            for rule in self._allowed()
            if _OUR_PERMISSION.fullmatch(str(rule)) and rule not in ours
        ]
        return receipt

    def _remove_entries(self, receipt: Receipt) -> None:
        ours = self._our_permissions(receipt)
        if ours:
            kept = [rule for rule in self._allowed() if rule not in ours]
            self.data["permissions"]["allow"] = kept
        super()._remove_entries(receipt)
        if not (self.has_foreign_status_line or receipt.own_status_line):
            self.data.pop("statusLine", None)

    @property
    def has_foreign_status_line(self) -> bool:
        command = str(dig(self.data, "statusLine", "command"))
        return "statusLine" in self.data and not re.fullmatch(rf"{LAUNCHER} statusline", command)

    def set_status_line(self, cos: str) -> None:
        self.data.setdefault("statusLine", {"type": "command"})["command"] = f"{cos} statusline"

    def _allowed(self) -> list[Any]:
        return list(self.data.get("permissions", {}).get("allow", []))

    def _our_permissions(self, receipt: Receipt) -> list[str]:
        """Those for the cos that the hooks call, unless the person had them first."""
        if not self.is_installed:
            return []
        launchers = {"cos"}
        for _, handler in self.our_handlers():
            launchers.update(OUR_HOOK.findall(handler["command"]))
        allowed = self._allowed()
        ours = []
        for launcher in launchers:
            rules = _permissions(launcher)
            # cos appends its rules in order. So even without a receipt, an earlier one is not its.
            start = 0
            if rules[0] in allowed:
                start = allowed.index(rules[0])
            ours += [rule for rule in allowed[start:] if rule in rules]
        return [rule for rule in ours if rule not in receipt.own_permissions]

    def set_permissions(self, cos: str, receipt: Receipt) -> None:
        """Call it before `set_hooks`: the present hooks tell which permissions are outdated."""
        wanted = _permissions("cos") + _permissions(cos)
        ours = self._our_permissions(receipt)
        allowed = [rule for rule in self._allowed() if rule in wanted or rule not in ours]
        for rule in wanted:
            if rule not in allowed:
                allowed.append(rule)
        self.data.setdefault("permissions", {})["allow"] = allowed


def _permissions(launcher: str) -> list[str]:
    return [f"Bash({launcher} {command}:*)" for command in ALLOWED]
