"""A need: what one rule asks of a fleet, in one case. Each kind of rule answers the questions that concern it."""

from collections.abc import Sequence
from typing import ClassVar, Literal, NamedTuple

from sizer.errors import bad_input
from sizer.formula.scope import Caveat, Level, Scope
from sizer.model.failure import Failure
from sizer.model.figures import Tiers
from sizer.model.fleet import Fleet
from sizer.model.role import Rule
from sizer.quantity.units import PLAIN, Dimension, Number, sign
from sizer.results.plan import Constraint, Required

Resource = Literal["nodes", "survivors", "vcpu", "memory", "disk", "architecture"]
# Settles a tie between rules that ask for as many nodes: the survivors before rounding, then the size of node.
Pressure = tuple[Number, ...]

NEVER = 10**60  # survivors that no fleet has
NOTHING_REQUIRED = Required(vcpu=None, memory_mib=None, disk_gb=None)


class Bound(NamedTuple):
    """The least of a resource that `rule` allows, or the most. A plain limit has words in place of a need."""

    rule: str
    resource: Resource
    limit: Number
    asked_by: "Need | str"
    is_most: bool = False


class Ask(NamedTuple):
    """The survivors that a need asks for, as a claim to have set the fleet's size."""

    survivors: int
    pressure: Pressure


class Need:
    """`bounds` hold for any fleet of the node that it was made for. By default, a need asks for nothing."""

    name: str
    bounds: Sequence[Bound] = ()

    # Judging a fleet

    def bounds_on(self, fleet: Fleet, survivors: int) -> Sequence[Bound]:
        """Further bounds, which depend on the fleet's own count or memory."""
        return ()

    def shortfall(self, bound: Bound, comparison: str) -> str:
        """Why a bound is missed. `comparison` reads as `3 nodes; this has 2 nodes: 1 short`."""
        raise NotImplementedError

    def times_held(self, fleet: Fleet, survivors: int) -> float | None:
        """About how many times this load it would allow. It only tells the search for `max_scale` where to start."""
        return None

    # Solving for a fleet

    def least_survivors(self, memory: Number) -> int:
        """The survivors that it takes beyond `bounds`, on nodes with this memory."""
        return 0

    def least_nodes(self, at_least: int) -> int:
        """For a need that depends on the count itself: the fewest nodes that meet it, from `at_least` up."""
        return at_least

    def least_memory(self, survivors: int) -> Number:
        return 0

    def least_disk(self, memory: Number) -> int | None:
        return None

    # Reporting on a fleet that holds

    def pressure(self) -> Pressure:
        """How hard its `bounds` press."""
        return ()

    def ask(self, fleet: Fleet, most_memory: Number | None) -> Ask | None:
        """What it asks for beyond `bounds`, where nodes may have up to `most_memory`."""
        return None

    def utilization(self, fleet: Fleet) -> Constraint | None:
        return None

    def required(self, fleet: Fleet) -> Required:
        return NOTHING_REQUIRED

    def warnings(self) -> Sequence[Caveat]:
        return ()

    def notes(self) -> Sequence[Caveat]:
        return ()

    def tables(self) -> Sequence[Tiers]:
        """The figures that it reads by itself, and so no scope remembers."""
        return ()

    def working(self, fleet: Fleet, scope: Scope) -> list[str]:
        """Its arithmetic, for `--explain`. `scope` knows the fleet."""
        raise NotImplementedError

    def summary(self, fleet: Fleet, scope: Scope) -> str:
        """The same in one line. Empty where it asks for nothing."""
        return "".join(self.working(fleet, scope)[-1:])


class Key(NamedTuple):
    """A key of a kind of rule, in a profile. It holds a formula of `dimension`, which may see as far as `sees`."""

    name: str
    dimension: Dimension = PLAIN
    sees: Level = Level.NODE
    goes_with: str | None = None
    names_tiers: bool = False  # it holds the name of a table of tiers, which gives the later keys their dimension
    sets_memory: bool = False
    is_minor: bool = False  # it is left out where a message lists the kinds


class RuleNeed(Need):
    """The need of one of a profile's rules."""

    KEYS: ClassVar[Sequence[Key]]
    LOAD_KEY: ClassVar[str]  # the key whose value follows the load
    LEAST_LEVEL: ClassVar[Level] = Level.CASE
    APPLIES_WITHOUT_DEMAND: ClassVar[bool] = False
    # Whether a rule that sees the node tells how much it can do, and so holds only for sizes that were measured.
    RATES_THE_NODE: ClassVar[bool] = False

    def __init__(self, rule: Rule, scope: Scope, most_busy: Number, failure: Failure) -> None:
        self.name = rule.name
        self.rule = rule
        self.scope = scope
        self.most_busy = most_busy
        self.failure = failure
        self.work_out()

    def work_out(self) -> None:
        """Evaluate the rule's formulas, and set `bounds`."""

    @classmethod
    def required_without_demand(cls, rule: Rule) -> Required:
        """What the rule reports even where it doesn't apply."""
        return NOTHING_REQUIRED

    def amount(self, key: str, scope: Scope | None = None, default: Number = 0) -> Number:
        """The value of the rule's formula under `key`."""
        if (formula := self.rule.formulas.get(key)) is None:
            return default
        value = formula.number(scope or self.scope)
        if sign(value) < 0:
            raise bad_input(formula.place, f"{key} is negative with these inputs; wrap it in max(0, ...)")
        return value

    def shares(self, full_nodes: float, fleet: Fleet, idle: float = 0) -> Constraint:
        """The utilization under a load that fills so many nodes."""
        normal, after_failure = (
            round(idle + full_nodes / nodes, 3) if nodes else None
            for nodes in (self.failure.active(fleet.nodes), self.failure.survivors(fleet.nodes))
        )
        return Constraint(round(full_nodes, 3), normal, utilization_after_failure=after_failure, detail=None)

    def formula_lines(self, scope: Scope) -> list[str]:
        """A line of working for each of the rule's formulas."""
        return [f"{key}: {' = '.join(formula.working(scope))}" for key, formula in self.rule.formulas.items()]
