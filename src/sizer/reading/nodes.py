"""A document's values, each with the place where it stands. Scalars are text, and null is None."""

from collections.abc import Iterable
from typing import Any, NamedTuple, Protocol

from sizer.errors import Place


class Mark(Protocol):
    """A parser's position, counted from zero."""

    @property
    def line(self) -> int: ...
    @property
    def column(self) -> int: ...


class Spot(NamedTuple):
    """Where an entry's key and value start, counted from zero. Text from the command line has no lines."""

    file: str
    key_line: int | None = None
    key_column: int = 0
    value_line: int | None = None
    value_column: int = 0


# A Spot's fields. A large file has a million entries, and the garbage collector passes over plain tuples.
SpotFields = tuple[str, int | None, int, int | None, int]


def place_of(file: str, mark: Mark | None) -> Place:
    return _place(file, mark.line, mark.column) if mark else Place(file)


def _place(file: str, line: int | None, column: int) -> Place:
    return Place(file) if line is None else Place(file, line + 1, column + 1)


class Map(dict[str, Any]):
    """A mapping, with the spot of each entry."""

    __slots__ = ("spots",)

    def __init__(self, other: "Map | None" = None) -> None:
        self.spots: dict[str, SpotFields] = {}
        if other:
            self.update(other)
            self.spots.update(other.spots)


class Seq(list[Any]):
    """A list, with the spot of each item."""

    __slots__ = ("spots",)

    def __init__(self) -> None:
        self.spots: list[SpotFields] = []


class Node(NamedTuple):
    """A value of a document, and where it stands."""

    value: Any
    spot: Spot

    def at(self, *path: str | int) -> "Node":
        """The value at `path`. One that is missing is None, at the place of its nearest parent."""
        spot: SpotFields
        value, spot = self
        for step in path:
            if isinstance(value, dict) and isinstance(step, str) and step in value:
                spot = value.spots[step] if isinstance(value, Map) else spot
                value = value[step]
            elif isinstance(value, list) and isinstance(step, int) and step < len(value):
                spot = value.spots[step] if isinstance(value, Seq) else spot
                value = value[step]
            else:
                value = None
                break
        return Node(value, Spot._make(spot))

    def has(self, key: str) -> bool:
        """Whether the key is written, with or without a value."""
        return isinstance(self.value, dict) and key in self.value

    def entries(self) -> list[tuple[str, "Node"]]:
        return [(key, self.at(key)) for key in self.value] if isinstance(self.value, dict) else []

    def items(self) -> list["Node"]:
        return [self.at(index) for index in range(len(self.value))] if isinstance(self.value, list) else []

    def holding(self, entries: Iterable[tuple[str, "Node"]]) -> "Node":
        """A mapping of `entries` that stands where this node does."""
        built = Map()
        for key, node in entries:
            built[key], built.spots[key] = node.value, node.spot
        return Node(built, self.spot)

    def key_as_value(self, key: str) -> "Node":
        """This entry's key, to be read and blamed as a value is."""
        return Node(key, self.spot._replace(value_line=self.spot.key_line, value_column=self.spot.key_column))

    @property
    def place(self) -> Place:
        """Where a scalar stands; for anything else, where its key does."""
        if not isinstance(self.value, str):
            return self.key_place
        return _place(self.spot.file, self.spot.value_line, self.spot.value_column)

    @property
    def key_place(self) -> Place:
        return _place(self.spot.file, self.spot.key_line, self.spot.key_column)
