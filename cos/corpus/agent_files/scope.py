"""When the rules of an agent file load."""

from __future__ import annotations

from cos.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Scope(Record):
    """With neither `always` nor `paths`, on request."""

    always: bool = False
    paths: tuple[str, ...] = ()

    @classmethod
    def stored(cls, fields: list[Any] | None) -> Scope | None:
        """The scope that `to_store` put into adopted.lock."""
        if not fields:
            return None
        return cls(always=fields[0], paths=tuple(fields[1]))

    def to_store(self) -> list[Any]:
        return [self.always, list(self.paths)]

    def union(self, other: Scope | None) -> Scope:
        if other is None:
            return self
        if self.always or other.always:
            return ALWAYS
        return Scope(paths=tuple(dict.fromkeys(other.paths + self.paths)))

    def __str__(self) -> str:
        if self.always:
            return "always"
        return ", ".join(self.paths) or "on request"


ALWAYS = Scope(always=True)
ON_REQUEST = Scope()
