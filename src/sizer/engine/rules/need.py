"""A need is what one rule asks of a fleet in one case, and a bound is one such demand on one resource."""

from collections.abc import Container, Iterable, Sequence
from typing import ClassVar, Literal, NamedTuple

from sizer.errors import Diagnostic, bad_input
from sizer.formula.parser import Formula
from sizer.formula.scope import Level, Scope
from sizer.model.failure import FailureModel
from sizer.model.fleet import Fleet
from sizer.model.role import Mode, Rule
from sizer.quantity.units import PLAIN, Amount, Dimension, Number, divide, scalar, sign

Resource = Literal["nodes", "survivors", "vcpu", "memory", "disk", "target", "architecture"]
LimitSource = Literal[
    "requests", "benchmark", "shapes", "product", "policy", "failure", "standby", "scale-out", "scenarios", "host"
]
# This settles a tie between rules that ask for as many nodes: the count before rounding, and then the node size.
TieBreak = tuple[Number, ...]

NEVER = 10**60  # more nodes than any fleet has


def ratio(need: Amount, has: Amount) -> Amount:
    """A need divided by what there is of it. It is NEVER where there is nothing."""
    return divide(need, has) if has > 0 else NEVER


class Bound(NamedTuple):
    """The least of a resource that `rule` allows, or the most."""

    rule: str
    resource: Resource
    limit: Amount
    source: "Need | Mode | LimitSource"
    is_max: bool = False

    def is_minimum_of(self, resources: Container[Resource]) -> bool:
        return self.resource in resources and not self.is_max

    def nodes_needed(self, failure_model: FailureModel) -> int | None:
        """Return the nodes that this bound asks for, or None if it asks for none."""
        if self.resource == "survivors":
            return failure_model.nodes_leaving(int(scalar(self.limit)))
        return int(scalar(self.limit)) if self.resource == "nodes" and not self.is_max else None

    def severity(self, has: Number, fleet: Fleet) -> Amount:
        """The need divided by what the fleet `has`, before any rounding to whole nodes. It is over 1 for a miss."""
        if isinstance(self.source, Need):
            return self.source.severity(self, has, fleet)
        return ratio(has, self.limit) if self.is_max else ratio(self.limit, has)

    @property
    def tie_break(self) -> TieBreak:
        return self.source.tie_break() if isinstance(self.source, Need) else ()


class Utilization(NamedTuple):
    """`busy_nodes` is the load in whole nodes. A rule that has no such figure gives a `detail` instead."""

    busy_nodes: float | None = None
    normal: float | None = None
    after_failure: float | None = None
    detail: str | None = None


class Need:
    """What one rule asks of a fleet. Only `bounds`, `bounds_on` and `severity` are ever called with samples."""

    name: str
    formulas: Iterable[Formula] = ()  # those of the profile that it is worked out from

    def bounds(self) -> Sequence[Bound]:
        """Return the bounds that apply to any fleet of this node size."""
        return ()

    def bounds_on(self, fleet: Fleet, survivors: int) -> Sequence[Bound]:
        """Return the bounds that depend on the fleet's own count or memory."""
        return ()

    def severity(self, bound: Bound, has: Number, fleet: Fleet) -> Amount:
        """What one of its bounds needs, divided by what the fleet `has` of that resource."""
        return ratio(bound.limit, has)

    def nodes_needed(self, at_least: int, memory: Number | None) -> int:
        """The fewest nodes, from `at_least` up, that meet `bounds_on` with this memory each."""
        return at_least

    def claim(self, fleet: Fleet, max_memory: Number | None) -> tuple[int, TieBreak] | None:
        """The nodes that `bounds_on` needs left after the failure, if it may be the bottleneck."""
        return None

    def tie_break(self) -> TieBreak:
        return ()

    def max_load_factor(self, fleet: Fleet, survivors: int) -> float | None:
        """About how many times this load it allows. It picks the busiest peak, and tells a search where to start."""
        return None

    def utilization(self, fleet: Fleet) -> Utilization | None:
        return None

    def required(self, fleet: Fleet) -> dict[Resource, Number]:
        """The bare demand on the whole fleet, before headroom and spares."""
        return {}

    def diagnose(self) -> tuple[Sequence[Diagnostic], Sequence[Diagnostic]]:
        """Return its warnings and its notes."""
        return (), ()

    def shortfall(self, fleet: Fleet, needed: str, has: str) -> str:
        """Say what runs out. `needed` and `has` are the amounts of the bound's resource, such as `3 nodes`."""
        raise NotImplementedError

    def calculation(self, fleet: Fleet, scope: Scope) -> list[str]:
        """Return its arithmetic, for `--verbose`. `scope` knows the fleet."""
        raise NotImplementedError

    def summary(self, fleet: Fleet) -> str:
        """Return its result in a sentence, which is empty if it asks for nothing."""
        raise NotImplementedError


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
    # A rule that rates the node says how much it can do, and so is right only for the sizes that were measured.
    RATES_THE_NODE: ClassVar[bool] = False

    def __init__(self, rule: Rule, scope: Scope, max_utilization: Number, failure_model: FailureModel) -> None:
        self.name = rule.name
        self.rule = rule
        self.formulas = rule.formulas.values()
        self.scope = scope
        self.max_utilization = max_utilization
        self.failure_model = failure_model
        self.evaluate()

    def evaluate(self) -> None:
        """Evaluate the rule's formulas, which may give samples."""

    def amount(self, key: str, scope: Scope | None = None, default: Number = 0) -> Amount:
        """The value of the rule's formula under `key`."""
        if (formula := self.rule.formulas.get(key)) is None:
            return default
        value = formula.amount(scope or self.scope)
        if sign(value) < 0:
            raise bad_input(formula.place, f"{key} is negative with these inputs", "wrap it in max(0, ...)")
        return value

    def shared_out(self, busy_nodes: float, fleet: Fleet, idle: float = 0) -> Utilization:
        normal, after_failure = (
            idle + busy_nodes / nodes if nodes else None
            for nodes in (self.failure_model.active(fleet.nodes), self.failure_model.survivors(fleet.nodes))
        )
        return Utilization(busy_nodes, normal, after_failure)

    def formula_lines(self, scope: Scope) -> list[str]:
        return [f"{key}: {' = '.join(formula.working(scope))}" for key, formula in self.rule.formulas.items()]
