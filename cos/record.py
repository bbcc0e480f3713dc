"""Immutable values for the warm path.

Importing `dataclasses` or `typing` and building a few dozen classes with them costs more than an
edit check may take. Type checkers see a frozen dataclass; at run time a class costs nothing.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, ClassVar, Self, dataclass_transform
else:

    def dataclass_transform(**_):
        return lambda cls: cls


@dataclass_transform(frozen_default=True)
class Record:
    """Fields are the class's annotations, in order; defaults are its attributes."""

    if TYPE_CHECKING:
        names: ClassVar[tuple[str, ...]]

    def __init_subclass__(cls) -> None:
        cls.names = cls.__match_args__ = tuple(cls.__annotations__)  # type: ignore[attr-defined, misc]

    def __init__(self, *values: Any, **named: Any) -> None:
        self.__dict__.update(zip(self.names, values, strict=False), **named)

    def fields(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.names}

    def but(self, **changes: Any) -> Self:
        """A copy with some fields changed."""
        return type(self)(**{**self.__dict__, **changes})

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self.fields() == other.fields()

    def __hash__(self) -> int:
        return hash(tuple(self.fields().values()))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{k}={v!r}' for k, v in self.fields().items())})"
