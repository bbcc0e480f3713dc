"""Immutable values for the warm path.

Importing `dataclasses` or `typing` and building a few dozen classes with them costs more than an
edit check may take. Type checkers see a frozen dataclass; at run time a class costs nothing.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, ClassVar, NoReturn, Self, dataclass_transform
else:

    def dataclass_transform(**_):
        return lambda cls: cls


@dataclass_transform(frozen_default=True)
class Record:
    """Fields are the class's annotations, in order; defaults are its attributes."""

    if TYPE_CHECKING:
        names: ClassVar[tuple[str, ...]]

    def __init_subclass__(cls) -> None:
        cls.names = tuple(cls.__annotations__)
        cls.__match_args__ = cls.names  # type: ignore[attr-defined, misc]

    def __init__(self, *values: Any, **named: Any) -> None:
        given = self.__dict__
        given.update(zip(self.names, values, strict=False))
        if not named and len(values) == len(self.names):
            return  # Rows from the index come this way, by the thousand.
        given.update(named)
        kind = type(self)
        if len(given) != len(values) + len(named):
            raise TypeError(f"{kind.__name__} got too many values, or one twice")
        for name in named:
            if name not in self.names:
                raise TypeError(f"{kind.__name__} has no field {name}")
        for name in self.names:
            if name not in given and not hasattr(kind, name):
                raise TypeError(f"{kind.__name__} needs a value for {name}")

    if not TYPE_CHECKING:  # A type checker would take this to allow every attribute.

        def __setattr__(self, name: str, value: object) -> NoReturn:
            raise AttributeError(f"a {type(self).__name__} cannot be changed; use `but`")

        def __delattr__(self, name: str) -> NoReturn:
            raise AttributeError(f"a {type(self).__name__} cannot be changed; use `but`")

    def fields(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.names}

    def but(self, **changes: Any) -> Self:
        """A copy with some fields changed."""
        for name in changes:
            if name not in self.names:
                raise TypeError(f"{type(self).__name__} has no field {name}")
        copy = object.__new__(type(self))
        copy.__dict__.update(self.__dict__, **changes)
        return copy

    def __eq__(self, other: object) -> bool:
        return self is other or (type(other) is type(self) and self.fields() == other.fields())

    def __hash__(self) -> int:
        return hash(tuple(self.fields().values()))

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={value!r}" for name, value in self.fields().items())
        return f"{type(self).__name__}({fields})"
