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
    """Where an entry's key and value start. Text from the command line has no marks."""

    file: str
    key: Mark | None = None
    value: Mark | None = None


def place_of(file: str, mark: Mark | None) -> Place:
    return Place(file, mark.line + 1, mark.column + 1) if mark else Place(file)


class Map(dict[str, Any]):
    """A mapping, with the spot of each entry."""

    __slots__ = ("spots",)

    def __init__(self, other: "Map | None" = None) -> None:
        super().__init__(other or ())
        self.spots: dict[str, Spot] = dict(other.spots) if other else {}


class Seq(list[Any]):
    """A list, with the spot of each item."""

    __slots__ = ("spots",)

    def __init__(self) -> None:
        self.spots: list[Spot] = []


class Node(NamedTuple):
    """A value of a document, and where it stands."""

    value: Any
    spot: Spot

    def at(self, *path: str | int) -> "Node":
        """The value at `path`. One that is missing is None, at the place of its nearest parent."""
        value, spot = self
        for step in path:
            if isinstance(value, dict) and isinstance(step, str) and step in value:
                spot = value.spots[step] if isinstance(value, Map) else spot
                value = value[step]
            elif isinstance(value, list) and isinstance(step, int) and step < len(value):
                spot = value.spots[step] if isinstance(value, Seq) else spot
                value = value[step]
            else:
                return Node(None, spot)
        return Node(value, spot)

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
        return Node(key, self.spot._replace(value=self.spot.key))

    @property
    def place(self) -> Place:
        """Where a scalar stands; for anything else, where its key does."""
        return place_of(self.spot.file, self.spot.value) if isinstance(self.value, str) else self.key_place

    @property
    def key_place(self) -> Place:
        return place_of(self.spot.file, self.spot.key)
