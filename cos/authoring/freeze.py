"""`anchors.lock`: the ids that may no longer disappear, one to a line."""

from __future__ import annotations

import os

from cos.corpus import conflicts
from cos.files import Unreadable, read_text, write_text
from cos.model import CosError, normal_id, some
from cos.store import authoring as queries
from cos.store.index import Index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

_HEAD = "# Frozen anchors, kept by `cos freeze`. Retire one with `Replaced by:`; do not delete it."
_UNION = "anchors.lock merge=union\n"
# A union merge can bring a deleted line back, so forgetting an id adds a line that outranks it.
_FORGOTTEN = "# forgotten: "


def name(index: Index) -> str:
    return os.path.normpath(os.path.join(*index.settings.rules[:1], "anchors.lock"))


def _lines(index: Index) -> list[str]:
    path = index.project.inside(name(index))
    if not os.path.exists(path):
        return []
    text = read_text(path, name(index), limit=None)
    conflicts.refuse(name(index), conflicts.find(text))
    return [line.strip() for line in text.split("\n")]


def _forgotten(lines: list[str]) -> set[str]:
    ids = set()
    for line in lines:
        if line.startswith(_FORGOTTEN):
            ids.add(normal_id(line.removeprefix(_FORGOTTEN)))
    return ids


def frozen(index: Index) -> dict[str, int]:
    """Each id with its line. A merge may have left the lines in any order."""
    lines = _lines(index)
    forgotten = _forgotten(lines)
    found = {}
    for number, line in enumerate(lines, 1):
        if not line or line.startswith("#"):
            continue
        if line.count(":") != 1 or " " in line:
            raise Unreadable(
                name(index), "this line is no anchor", "write one id to a line", number
            )
        if normal_id(line) not in forgotten:
            found[normal_id(line)] = number
    return found


def check_forgettable(index: Index, ids: set[str]) -> None:
    """Only a frozen anchor that is gone can be forgotten. Doing so twice is no fault."""
    present = ids & queries.project_ids(index)
    if present:
        raise CosError(
            f"still in the rules: {some(sorted(present))}", "remove a rule before you forget its id"
        )
    unknown = ids - frozen(index).keys() - _forgotten(_lines(index))
    if unknown:
        raise CosError(
            f"not a frozen anchor: {some(sorted(unknown))}", "`cos check` names those that are gone"
        )


def write(index: Index, ids: Iterable[str], forget: Iterable[str] = ()) -> None:
    from cos.authoring.editing import rule_folder

    if index.settings.rules:
        rule_folder(index)  # It refuses a folder that is someone else's.
    kept = set(ids)
    forgotten = _forgotten(_lines(index)).union(forget) - kept
    path = index.project.inside(name(index))
    attributes = os.path.join(os.path.dirname(path), ".gitattributes")
    if not os.path.exists(path) and not os.path.lexists(attributes):
        write_text(attributes, _UNION)  # Two branches that add anchors then never conflict.
    lines = [_HEAD, *sorted(kept)]
    lines += [_FORGOTTEN + rule_id for rule_id in sorted(forgotten)]
    write_text(path, "\n".join(lines) + "\n")
