"""What is known of a relation's columns."""

from msgspec import Struct


class Origin(Struct, frozen=True, order=True, array_like=True, gc=False):
    """A column of another node."""

    node: str
    column: str


class Column(Struct, frozen=True, array_like=True, gc=False):
    name: str  # as the catalog stores it
    type: str | None = None  # as the catalog spells it; None unless it is certain
    origins: tuple[Origin, ...] = ()  # the direct parents' columns that its value is computed from
    unchanged: bool = False  # it is its one origin, at most renamed
