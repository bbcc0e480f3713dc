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
    # Further lists of globs. An exclusion holds only in its own list, so these cannot join `paths`.
    also: tuple[tuple[str, ...], ...] = ()

    @classmethod
    def stored(cls, fields: list[Any] | None) -> Scope | None:
        """The scope that `to_store` put into adopted.lock."""
        if not fields:
            return None
        always, paths, *also = fields
        return cls(always, tuple(paths), tuple(map(tuple, also)))

    def to_store(self) -> list[Any]:
        return [self.always, list(self.paths), *map(list, self.also)]

    @property
    def lists(self) -> tuple[tuple[str, ...], ...]:
        if not self.paths:
            return ()
        return (self.paths, *self.also)

    def union(self, other: Scope | None) -> Scope:
        if other is None:
            return self
        if self.always or other.always:
            return ALWAYS
        by_exclusions: dict[frozenset[str], tuple[str, ...]] = {}
        for globs in (*other.lists, *self.lists):
            exclusions = frozenset(glob for glob in globs if glob.startswith("!"))
            joined = by_exclusions.get(exclusions, ()) + globs
            by_exclusions[exclusions] = tuple(dict.fromkeys(joined))
        if not by_exclusions:
            return ON_REQUEST
        paths, *also = by_exclusions.values()
        return Scope(paths=paths, also=tuple(also))

    def covers(self, other: Scope) -> bool:
        """Whether it plainly loads whenever the other does. What is on request may be asked for."""
        if other == ON_REQUEST:
            return self.always
        return other.union(self) == self

    def __str__(self) -> str:
        if self.always:
            return "always"
        return "; ".join(map(", ".join, self.lists)) or "on request"


ALWAYS = Scope(always=True)
ON_REQUEST = Scope()
