"""Named values, and the scope that works each one out once and remembers it for `--explain`."""

from collections.abc import Callable, Iterator, Mapping
from enum import Enum, IntEnum
from typing import Any, NamedTuple

from sizer.errors import Diagnostic
from sizer.quantity.units import Amount, Dimension

# An amount, a flag or a choice's name; a keyed input has an amount for each name.
Value = Amount | bool | str | Mapping[str, Amount]
# What the engine tells formulas: amounts, and functions that depend on the policy.
Facts = Mapping[str, Amount | str | Callable[[Amount], Amount] | None]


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


class Truth(Enum):
    """The type of a value that is true or false."""

    CONDITION = "a condition"

    def __str__(self) -> str:
        return self.value


CONDITION = Truth.CONDITION
Type = Dimension | Words | Truth


class Definition:
    """Something that a formula can name. A keyed one has a value for each of its `keys`.

    `demands` are the demand inputs that it depends on, and `depth` is how many steps lie under it.
    """

    level = Level.CASE
    demands: frozenset[str] = frozenset()
    keys: tuple[str, ...] = ()
    drives_sum = False  # whether sum() adds over the names that its value has
    named: "tuple[Definition, ...]" = ()  # those that it is defined by
    depth = 1
    degree: int | None = 0  # see `tree.degree`

    def __init__(self, name: str, type: Type) -> None:
        self.name = name
        self.type = type

    def compute(self, scope: "Scope", key: str | None) -> object:
        raise NotImplementedError


class Fact(Definition):
    """What the engine tells a formula about the node or the fleet."""

    def __init__(self, name: str, type: Type, level: Level) -> None:
        super().__init__(name, type)
        self.level = level

    def compute(self, scope: "Scope", key: str | None) -> object:
        return scope.facts[self.name]


class Scope:
    """The inputs and facts that formulas see, and at each level what has been worked out from them."""

    def __init__(
        self, inputs: Mapping[str, Value], facts: Facts | None = None, level: Level = Level.CASE,
        outer: "Scope | None" = None,
    ) -> None:  # fmt: skip
        self.inputs = inputs
        self.facts = facts or {}
        self.known: list[dict[tuple[Definition, str | None], Any]] = outer.known.copy() if outer else []
        self.warnings: list[list[Diagnostic]] = outer.warnings.copy() if outer else []
        while len(self.known) <= level:
            self.known.append({})
            self.warnings.append([])

    def knowing(self, facts: Facts, level: Level) -> "Scope":
        """A scope that reaches `level`, and shares what this one has worked out."""
        return Scope(self.inputs, {**self.facts, **facts}, level, outer=self)

    def get(self, definition: Definition, key: str | None = None) -> Any:
        """Return a definition's value. It has the definition's type, which the parser has checked."""
        known = self.known[definition.level]
        value = known.get((definition, key))
        if value is None:
            value = known[definition, key] = definition.compute(self, key)
        return value

    def assume(self, definition: Definition, value: Value) -> None:
        self.known[definition.level][definition, None] = value

    def worked_out(self) -> Iterator[tuple[Definition, str | None, Any]]:
        """Each definition that a formula has used, with its key and its value."""
        for known in self.known:
            for (definition, key), value in list(known.items()):
                yield definition, key, value
