"""Variables that turn a run of the tests into a write, as in `UPDATE_SNAPSHOTS=1 cargo test`."""

from __future__ import annotations

from cos.shell.effects import Effects
from cos.shell.options import table
from cos.shell.writes import Unnamed

_UPDATING = table("UPDATE BLESS REGENERATE REGEN OVERWRITE")
_SUBJECTS = table("SNAPSHOT SNAPSHOTS SNAPS GOLDEN GOLDENS EXPECT FIXTURES INSTA TESTS")
_OFF = ("", "0", "no", "false", "none")


def effects(settings: list[str]) -> Effects:
    for setting in settings:
        name, _, value = setting.partition("=")
        parts = set(name.split("_"))
        if parts & _UPDATING and parts <= _UPDATING | _SUBJECTS and value not in _OFF:
            return [Unnamed(".")]
    return []
