"""Named values, and the scope that works each one out once and so remembers the working."""

from collections.abc import Mapping
from enum import IntEnum
from typing import Any, NamedTuple

from sizer.quantity.units import Dimension, Number


class Level(IntEnum):
    """How much of the answer a value depends on. Rules stop short of the fleet, so N can be solved for."""

    CASE = 0
    NODE = 1
    MEMORY = 2
    FLEET = 3


class Words(NamedTuple):
    """The type of a text value."""

    choices: tuple[str, ...]

    def __str__(self) -> str:
        return "text"


CONDITION = "a condition"
Type = Dimension | Words | str


class Caveat(NamedTuple):
    """`about` tells one cause from another, while the numbers in the message change."""

    code: str
    message: str
    about: str


class Definition:
    """Something that a formula can name. A keyed one has a value for each of its `keys`."""

    level = Level.CASE
    demands: frozenset[str] = frozenset()
    keys: tuple[str, ...] = ()
    depth = 1

    def __init__(self, name: str, type: Type) -> None:
        self.name = name
        self.type = type

    def compute(self, scope: "Scope", key: str | None) -> Any:
        raise NotImplementedError


class Fact(Definition):
    """What the engine tells a formula about the node or the fleet."""

    def __init__(self, name: str, type: Type, level: Level) -> None:
        super().__init__(name, type)
        self.level = level

    def compute(self, scope: "Scope", key: str | None) -> Any:
        return scope.facts[self.name]


class Scope:
    __slots__ = ("caveats", "facts", "inputs", "known")

    def __init__(self, inputs: Mapping[str, Any]) -> None:
        self.inputs = inputs
        self.facts: dict[str, Any] = {}
        self.known: tuple[dict[tuple[Definition, str | None], Any], ...] = ({},)
        self.caveats: tuple[list[Caveat], ...] = ([],)

    def on_node(self, vcpu: Number, link: Number | None) -> "Scope":
        return self._narrowed({"node.vcpu": vcpu, "link": link}, 1)

    def in_fleet(self, facts: dict[str, Any]) -> "Scope":
        return self._narrowed(self.facts | facts, 2)

    def _narrowed(self, facts: dict[str, Any], levels: int) -> "Scope":
        """A scope that knows more, and shares what this one has worked out."""
        scope = Scope.__new__(Scope)
        scope.inputs = self.inputs
        scope.facts = facts
        scope.known = self.known + tuple([{} for _ in range(levels)])
        scope.caveats = self.caveats + tuple([[] for _ in range(levels)])
        return scope

    def get(self, definition: Definition, key: str | None = None) -> Any:
        known = self.known[definition.level]
        value = known.get((definition, key))
        if value is None:
            value = known[definition, key] = definition.compute(self, key)
        return value
