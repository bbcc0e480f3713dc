"""`anchors.lock`: the ids that may no longer disappear, one to a line."""

from __future__ import annotations

import os

from cos.files import Unreadable, read_text, write_text
from cos.model import normal_id
from cos.store.index import Index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

_HEAD = (
    "# Frozen anchors, kept by `cos freeze`. Retire one with `Replaced by:`; do not delete it.\n"
)
_UNION = "anchors.lock merge=union\n"


def name(index: Index) -> str:
    return os.path.normpath(os.path.join(*index.settings.rules[:1], "anchors.lock"))


def frozen(index: Index) -> dict[str, int]:
    """Each id with its line. A merge may have left the lines in any order."""
    path = index.project.inside(name(index))
    text = read_text(path, name(index), limit=None) if os.path.exists(path) else ""
    found = {}
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if line and not line.startswith("#"):
            if line.count(":") != 1 or " " in line:
                raise Unreadable(
                    name(index),
                    "this line is no anchor",
                    "keep the ids of both sides of the merge",
                    number,
                )
            found[normal_id(line)] = number
    return found


def write(index: Index, ids: Iterable[str]) -> None:
    path = index.project.inside(name(index))
    attributes = os.path.join(os.path.dirname(path), ".gitattributes")
    if not os.path.exists(path) and not os.path.lexists(attributes):
        write_text(attributes, _UNION)  # Two branches that add anchors then never conflict.
    write_text(path, _HEAD + "".join(f"{rule}\n" for rule in sorted(set(ids))))


def own_ids(index: Index) -> set[str]:
    """Without the personal corpus."""
    return set(index.column("SELECT id FROM rules WHERE file NOT LIKE '../%'"))
