"""A host's JSON settings: cos adds and removes its own entries, and leaves every other as it is."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from typing import Any

from cos.files import read_text, write_text
from cos.hosts.log import dig
from cos.model import CosError

Json = dict[str, Any]
_COS = r"""(?:'[^']*/cos'|"[^"]*/cos"|(?:\S*/)?cos)"""
_OUR_HOOK = re.compile(rf"\s*{_COS} hook [\w-]+(?: \|\| (?:true|echo '[^']*'))?\s*")
_OUR_PERMISSION = re.compile(rf"Bash\({_COS} (\w+):\*\)")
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
        self._text = read_text(path) if os.path.exists(path) else ""
        self.data = self._parse()

    def _parse(self) -> Json:
        def unique(pairs: list[tuple[str, Any]]) -> Json:
            if len(found := dict(pairs)) < len(pairs):
                raise self._refusal(
                    1, "an object holds the same key twice, and rewriting it would lose one"
                )
            return found

        try:
            data = json.loads(self._text if self._text.strip() else "{}", object_pairs_hook=unique)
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

    def set_hooks(self, wanted: dict[str, list[Json]]) -> None:
        """Ours keep their place, and new ones go last: Codex records trust by position."""
        hooks = self.data.setdefault("hooks", {}) if wanted else self.data.get("hooks", {})
        had_ours = any(self.our_handlers())
        for event in {**hooks, **wanted}:
            new, groups = list(wanted.get(event, ())), []
            for group in hooks.get(event, ()):
                others = [one for one in group.get("hooks", ()) if not is_ours(one)]
                if others or not group.get("hooks"):
                    groups.append(group | {"hooks": others} if others else group)
                else:
                    groups, new = groups + new, []
            if groups or new:
                hooks[event] = groups + new
            elif hooks[event]:
                del hooks[event]
        if had_ours and not hooks:
            del self.data["hooks"]

    def set_permissions(self, launchers: list[str]) -> None:
        before = self.data.get("permissions", {}).get("allow", [])
        wanted = [f"Bash({cos} {command}:*)" for cos in launchers for command in ALLOWED]
        kept = [rule for rule in before if rule in wanted or not _is_our_permission(rule)]
        if after := kept + [rule for rule in wanted if rule not in kept]:
            self.data.setdefault("permissions", {})["allow"] = after
        elif before:
            del self.data["permissions"]["allow"]
            if not self.data["permissions"]:
                del self.data["permissions"]

    @property
    def has_foreign_status_line(self) -> bool:
        command = str(dig(self.data, "statusLine", "command"))
        return "statusLine" in self.data and not re.fullmatch(rf"{_COS} statusline", command)

    def remove_ours(self) -> bool:
        if any(self.our_handlers()):
            self.set_hooks({})
            self.set_permissions([])
            if not self.has_foreign_status_line:
                self.data.pop("statusLine", None)
        return self.save()

    def save(self) -> bool:
        """Returns whether anything changed."""
        if self.data == self._parse():
            return False
        if not self.data and not os.path.islink(self.path):
            os.unlink(self.path)
            return True
        indent = re.search(r"\n([ \t]+)\S", self._text)
        write_text(
            self.path,
            json.dumps(self.data, indent=indent[1] if indent else 2, ensure_ascii=False) + "\n",
        )
        return True


def _is_our_permission(rule: object) -> bool:
    found = _OUR_PERMISSION.fullmatch(str(rule))
    return found is not None and found[1] in ALLOWED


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
