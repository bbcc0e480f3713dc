"""A host's JSON settings: cos adds and removes its own entries, and changes no other byte."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from typing import Any

from cos.files import plain, read_raw, write_raw
from cos.hosts.installing import json_text
from cos.hosts.installing.receipts import Empty, Receipt
from cos.hosts.log import dig
from cos.model import CosError

Json = dict[str, Any]
# cos by name or by path, as a shell command starts.
LAUNCHER = r"""(?:'[^']*/cos'|"[^"]*/cos"|(?:\S*/)?cos)"""
_PART = r"(?: --with-parts| --part \d+)?"
_IF_IT_FAILS = r"(?: \|\| (?:true|(?:test ! -d \.cos \|\| )?echo '[^']*'))?"
OUR_HOOK = re.compile(rf"\s*({LAUNCHER}) hook [\w-]+{_PART}{_IF_IT_FAILS}\s*")


def is_ours(handler: object) -> bool:
    return OUR_HOOK.fullmatch(str(dig(handler, "command"))) is not None


class SettingsFile:
    """A file of the shape {"hooks": {EVENT: [{"matcher": …, "hooks": [HANDLER, …]}, …]}}."""

    checked_keys = "`hooks`"
    allows_comments = False

    def __init__(self, path: str) -> None:
        self.path = path
        self.text = ""
        if os.path.exists(path):
            self.text = read_raw(path)
        self.data = self._parse()

    def _parse(self) -> Json:
        text = plain(self.text)
        if self.allows_comments:
            text = json_text.without_comments(text)
        text = text.rstrip(" \t\n")
        try:
            data = json.loads(text or "{}", object_pairs_hook=self._without_repeats)
        except json.JSONDecodeError as error:
            raise self._refusal(error.lineno, f"not valid JSON: {error.msg}") from None
        if not (isinstance(data, dict) and self._is_well_shaped(data)):
            why = f"{self.checked_keys} is not of the shape that the host documents"
            raise self._refusal(1, why)
        return data

    def _without_repeats(self, pairs: list[tuple[str, Any]]) -> Json:
        members = dict(pairs)
        if len(members) < len(pairs):
            why = "an object holds the same key twice, so it is unclear which one counts"
            raise self._refusal(1, why)
        return members

    def _is_well_shaped(self, data: Json) -> bool:
        hooks = data.get("hooks", {})
        if not isinstance(hooks, dict):
            return False
        for groups in hooks.values():
            if not isinstance(groups, list):
                return False
            for group in groups:
                if not (isinstance(group, dict) and isinstance(group.get("hooks", []), list)):
                    return False
        return True

    def _refusal(self, line: int, why: str) -> CosError:
        return CosError(
            f"{self.path}:{line}: {why}", "mend the file and run this again; nothing was changed"
        )

    def our_groups(self) -> Iterator[tuple[str, Json]]:
        """Each group that holds a handler of cos, with its event."""
        for event, groups in self.data.get("hooks", {}).items():
            for group in groups:
                if any(map(is_ours, group.get("hooks", ()))):
                    yield event, group

    def our_handlers(self) -> Iterator[tuple[str, Json]]:
        for event, group in self.our_groups():
            for handler in filter(is_ours, group["hooks"]):
                yield event, handler

    @property
    def is_installed(self) -> bool:
        return any(self.our_handlers())

    def receipt(self, earlier: Receipt) -> Receipt:
        """What is the person's own. Take it before any change."""
        if self.is_installed:
            return earlier.model_copy()
        receipt = Receipt(empty=list(self._empty_places()))
        if not self.data and os.path.exists(self.path):
            receipt.blank_file = self.text
        return receipt

    def _places(self) -> list[list[str]]:
        """The keys of each list and object that cos adds to, inner ones first."""
        events = [["hooks", event] for event in self.data.get("hooks", {})]
        return [*events, ["hooks"]]

    def _empty_places(self) -> Iterator[Empty]:
        for keys in self._places():
            if dig(self.data, *keys) in ([], {}):
                yield Empty(keys=keys, text=json_text.source_of(self.text, keys))

    def set_hooks(self, wanted: dict[str, list[Json]]) -> None:
        """Ours keep their place, and new ones go last: a host may record trust by position."""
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
            if wanted and hooks.get(event) and not groups + new:
                del hooks[event]  # It had only hooks of cos, and no longer needs one.
            else:
                hooks[event] = groups + new

    def remove_ours(self, receipt: Receipt) -> bool:
        """Take out what install added. Returns whether anything changed."""
        if not self.is_installed:
            return False
        filled = [keys for keys in self._places() if dig(self.data, *keys)]
        self._remove_entries(receipt)
        for keys in filled:
            self._restore_if_emptied(keys, receipt)

        if self.data or json_text.comments(self.text):
            self.save()
        elif receipt.blank_file is not None:
            write_raw(self.path, receipt.blank_file)
        elif os.path.islink(self.path):
            self.save()
        else:
            os.unlink(self.path)
        return True

    def _remove_entries(self, receipt: Receipt) -> None:
        self.set_hooks({})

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
        if lost := set(json_text.comments(self.text)).difference(json_text.comments(text)):
            line = self.text.count("\n", 0, self.text.index(min(lost))) + 1
            raise CosError(
                f"{self.path}:{line}: this comment stands where cos has to write",
                "move it to the top of the file and run this again; nothing was changed",
            )
        write_raw(self.path, text)
        self.text = text
        return True
