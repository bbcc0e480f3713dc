"""What a rule's `Forbid:` and `Require:` lines ask for, and where that holds."""

from __future__ import annotations

from cos.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class ForbidText(Record):
    written: str


class ForbidRegex(Record):
    written: str  # With its slashes.
    regex: str


class ForbidChange(Record):
    written: str = "change"


class RequireChange(Record):
    written: str  # Its globs.
    regex: str
    if_new: bool


class RequireRun(Record):
    written: str


Pattern = ForbidText | ForbidRegex
Demand = Pattern | ForbidChange | RequireChange | RequireRun
_DEMANDS = {kind.__name__: kind for kind in Demand.__args__}


class Check(Record):
    """One demand of one rule. It has the rule's words, since it may outlast the rule."""

    rule: str
    title: str
    text: str
    file: str
    is_error: bool
    # The folder, the suffix, the regex and the alternative of each glob. Empty for all files.
    globs: tuple[tuple[str, str, str, str], ...]
    covers_files: bool  # If not, the globs only say whose edits make the commands count.
    commands: tuple[str, ...]
    line: int
    demand: Demand

    @property
    def kind(self) -> str:
        return "require" if isinstance(self.demand, RequireChange | RequireRun) else "forbid"

    @property
    def severity(self) -> str:
        return "error" if self.is_error else "warning"

    def __str__(self) -> str:
        """As its author would know it."""
        match self.demand:
            case ForbidChange():
                return "Forbid: change"
            case RequireChange(written, _, if_new):
                return f"Require: change `{written}`" + (" if new" if if_new else "")
            case RequireRun(written):
                return f"Require: run `{written}`"
        return f"Forbid: `{self.demand.written}`"


def to_store(checks: list[Check]) -> list[Any]:
    """The checks of one rule, for JSON. They differ only in their lines and demands."""
    *shared, _, _ = checks[0].fields().values()
    own = [[one.line, type(one.demand).__name__, one.demand.fields()] for one in checks]
    return [*shared, own]


def stored(fields: list[Any]) -> list[Check]:
    rule, title, text, file, is_error, globs, covers_files, commands, own = fields
    globs = tuple(map(tuple, globs))
    shared = rule, title, text, file, is_error, globs, covers_files, tuple(commands)
    return [Check(*shared, line, _DEMANDS[kind](**values)) for line, kind, values in own]
