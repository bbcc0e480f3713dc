"""A host's JSON settings: cos adds and removes its own entries, and changes no other byte."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from typing import Any

from cos.files import plain, read_raw, write_raw
from cos.hosts.log import dig
from cos.model import CosError
from cos.setup import json_text
from cos.setup.receipts import Empty, Receipt

Json = dict[str, Any]
_COS = r"""(?:'[^']*/cos'|"[^"]*/cos"|(?:\S*/)?cos)"""
_OUR_HOOK = re.compile(rf"\s*({_COS}) hook [\w-]+(?: \|\| (?:true|echo '[^']*'))?\s*")
_OUR_PERMISSION = re.compile(rf"Bash\({_COS} \w+:\*\)")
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
    "status",
    "site",
    "state",
    "propose",
    "claim",
    "release",
    "slot",
)


def is_ours(handler: object) -> bool:
    return (
        isinstance(handler, dict) and _OUR_HOOK.fullmatch(str(handler.get("command"))) is not None
    )


class SettingsFile:
    def __init__(self, path: str) -> None:
        self.path = path
        self.text = read_raw(path) if os.path.exists(path) else ""
        self.data = self._parse()

    def _parse(self) -> Json:
        def unique(pairs: list[tuple[str, Any]]) -> Json:
            if len(found := dict(pairs)) < len(pairs):
                raise self._refusal(
                    1, "an object holds the same key twice, so it is unclear which one counts"
                )
            return found

        try:
            text = plain(self.text).rstrip(" \t\n")
            data = json.loads(text or "{}", object_pairs_hook=unique)
        except json.JSONDecodeError as error:
            raise self._refusal(error.lineno, f"not valid JSON: {error.msg}") from None
        if not _well_shaped(data):
            raise self._refusal(
                1, "`hooks` or `permissions` is not of the shape that the host documents"
            )
        assert isinstance(data, dict)
        return data

    def _refusal(self, line: int, why: str) -> CosError:
        return CosError(
            f"{self.path}:{line}: {why}", "mend the file and run this again; nothing was changed"
        )

    def our_handlers(self) -> Iterator[tuple[str, Json]]:
        for event, groups in self.data.get("hooks", {}).items():
            yield from (
                (event, one) for group in groups for one in group.get("hooks", ()) if is_ours(one)
            )

    @property
    def is_installed(self) -> bool:
        return any(self.our_handlers())

    @property
    def has_foreign_status_line(self) -> bool:
        command = str(dig(self.data, "statusLine", "command"))
        return "statusLine" in self.data and not re.fullmatch(rf"{_COS} statusline", command)

    def receipt(self, earlier: Receipt) -> Receipt:
        """What is the person's own. Take it before any change."""
        if self.is_installed:
            receipt = earlier.model_copy()
        else:
            receipt = Receipt(own_status_line="statusLine" in self.data)
            receipt.empty = list(self._empty_places())
            if not self.data and os.path.exists(self.path):
                receipt.blank_file = self.text
        ours = self._our_permissions(receipt)
        receipt.own_permissions = [
            rule
            for rule in self._allowed()
            if _OUR_PERMISSION.fullmatch(str(rule)) and rule not in ours
        ]
        return receipt

    def _places(self) -> list[list[str]]:
        """The keys of each list and object that cos adds to, inner ones first."""
        events = [["hooks", event] for event in self.data.get("hooks", {})]
        return [*events, ["hooks"], ["permissions", "allow"], ["permissions"]]

    def _empty_places(self) -> Iterator[Empty]:
        for keys in self._places():
            if dig(self.data, *keys) in ([], {}):
                yield Empty(keys=keys, text=json_text.source_of(self.text, keys))

    def _allowed(self) -> list[Any]:
        return list(self.data.get("permissions", {}).get("allow", []))

    def _our_permissions(self, receipt: Receipt) -> list[str]:
        """Those for the cos that the hooks call, unless the person had them first."""
        if not self.is_installed:
            return []
        launchers = {"cos"}
        for _, handler in self.our_handlers():
            launchers.update(_OUR_HOOK.findall(handler["command"]))
        allowed = self._allowed()
        ours = []
        for launcher in launchers:
            rules = _permissions(launcher)
            # cos appends its rules in order. So even without a receipt, an earlier one is not its.
            start = allowed.index(rules[0]) if rules[0] in allowed else 0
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

    def set_hooks(self, wanted: dict[str, list[Json]]) -> None:
        """Ours keep their place, and new ones go last: Codex records trust by position."""
        hooks = self.data.setdefault("hooks", {})
        for event in {**hooks, **wanted}:
            new = list(wanted.get(event, ()))
            groups = []
            for group in hooks.get(event, ()):
                others = [one for one in group.get("hooks", ()) if not is_ours(one)]
                if not group.get("hooks"):
                    groups.append(group)
                elif others:
                    groups.append(group | {"hooks": others})
                else:
                    groups += new
                    new = []
            hooks[event] = groups + new

    def set_status_line(self, cos: str) -> None:
        self.data.setdefault("statusLine", {"type": "command"})["command"] = f"{cos} statusline"

    def remove_ours(self, receipt: Receipt) -> bool:
        """Take out what install added. Returns whether anything changed."""
        if not self.is_installed:
            return False
        filled = [keys for keys in self._places() if dig(self.data, *keys)]
        if ours := self._our_permissions(receipt):
            kept = [rule for rule in self._allowed() if rule not in ours]
            self.data["permissions"]["allow"] = kept
        self.set_hooks({})
        if not (self.has_foreign_status_line or receipt.own_status_line):
            self.data.pop("statusLine", None)
        for keys in filled:
            self._restore_if_emptied(keys, receipt)

        if self.data:
            self.save()
        elif receipt.blank_file is not None:
            write_raw(self.path, receipt.blank_file)
        elif os.path.islink(self.path):
            self.save()
        else:
            os.unlink(self.path)
        return True

    def _restore_if_emptied(self, keys: list[str], receipt: Receipt) -> None:
        parent: Any = dig(self.data, *keys[:-1])
        name = keys[-1]
        if parent[name]:
            return
        for empty in receipt.empty:
            if empty.keys == keys:
                parent[name] = json_text.Verbatim(empty.text)
                return
        del parent[name]

    def save(self) -> bool:
        """Returns whether anything changed."""
        text = json_text.rewritten(self.text, self.data)
        if text == self.text:
            return False
        write_raw(self.path, text)
        self.text = text
        return True


def _permissions(launcher: str) -> list[str]:
    return [f"Bash({launcher} {command}:*)" for command in ALLOWED]


def _well_shaped(data: Any) -> bool:
    if not isinstance(data, dict):
        return False
    hooks, permissions = data.get("hooks", {}), data.get("permissions", {})
    if not (
        isinstance(hooks, dict)
        and isinstance(permissions, dict)
        and isinstance(permissions.get("allow", []), list)
    ):
        return False
    return all(
        isinstance(groups, list)
        and all(isinstance(g, dict) and isinstance(g.get("hooks", []), list) for g in groups)
        for groups in hooks.values()
    )
