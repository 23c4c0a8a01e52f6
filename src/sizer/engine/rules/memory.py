"""A memory rule: each node's own memory, plus its share of what the survivors hold between them."""

from collections.abc import Sequence
from dataclasses import replace

from sizer.engine.rules.need import NEVER, NOTHING_REQUIRED, Ask, Bound, Key, RuleNeed
from sizer.errors import bad_input
from sizer.formula.scope import Scope
from sizer.model.fleet import Fleet
from sizer.quantity import display
from sizer.quantity.units import GIB, MIB, SIZE, Number, divide, divide_up
from sizer.results.plan import Constraint, Required


class MemoryNeed(RuleNeed):
    """`spread` is what the survivors must have free between them: `shared`, with its headroom and unusable part."""

    KEYS = (
        Key("each_node", SIZE, sets_memory=True),
        Key("shared", SIZE),
        Key("usable", goes_with="shared", is_minor=True),
    )
    LOAD_KEY = "shared"
    APPLIES_WITHOUT_DEMAND = True

    def work_out(self) -> None:
        self.shared = self.amount("shared")
        self.usable = self.amount("usable", default=1) if self.shared else 1
        if not 0 < self.usable <= 1:
            raise bad_input(self.rule.formulas["usable"].place, "usable must be above 0% and at most 100%")
        self.spread = divide(self.shared, self.usable * self.most_busy) if self.shared else 0
        self.each_node = self.amount("each_node")

    def bounds_on(self, fleet: Fleet, survivors: int) -> Sequence[Bound]:
        return [Bound(self.name, "memory", self.least_memory(survivors), asked_by=self)] if survivors else []

    def shortfall(self, bound: Bound, comparison: str) -> str:
        return f"each survivor needs {comparison}"

    def times_held(self, fleet: Fleet, survivors: int) -> float | None:
        return float((fleet.memory - self.each_node) * survivors / self.spread) if self.spread else None

    def least_survivors(self, memory: Number) -> int:
        if memory > self.each_node:
            return divide_up(self.spread, memory - self.each_node)
        return 0 if memory == self.each_node and not self.spread else NEVER

    def least_memory(self, survivors: int) -> Number:
        return self.each_node + divide(self.spread, survivors) if self.spread else self.each_node

    def ask(self, fleet: Fleet, most_memory: Number | None) -> Ask | None:
        if not self.spread:
            return None
        if not most_memory:
            return Ask(survivors=1, pressure=(0,))
        survivors = self.least_survivors(most_memory)
        return Ask(survivors, (divide(self.spread, most_memory - self.each_node),)) if survivors < NEVER else None

    def utilization(self, fleet: Fleet) -> Constraint | None:
        if not self.shared:
            return None
        if fleet.memory <= self.each_node:
            return Constraint(None, None, utilization_after_failure=None, detail="a node has none free for the load")
        return self.shares(float(self.shared) / float(self.usable) / float(fleet.memory - self.each_node), fleet)

    def required(self, fleet: Fleet) -> Required:
        if "shared" not in self.rule.formulas:
            return NOTHING_REQUIRED
        return replace(NOTHING_REQUIRED, memory_mib=divide_up(self.shared, MIB))

    def working(self, fleet: Fleet, scope: Scope) -> list[str]:
        survivors = self.failure.survivors(fleet.nodes)
        line = self.summary(fleet, scope)
        if self.shared:
            own, shared = _like(self.each_node, fleet.memory), _like(self.shared, fleet.memory)
            shares = f"{display.percent(self.most_busy)} × {display.percent(self.usable)}"
            line = f"{own} + {shared} ÷ ({survivors:,} × {shares}) = {line}"
        return [*self.formula_lines(scope), line]

    def summary(self, fleet: Fleet, scope: Scope) -> str:
        needed = self.least_memory(self.failure.survivors(fleet.nodes))
        return f"{_like(needed, fleet.memory)} on each survivor, of {display.memory(fleet.memory)}"


def _like(size: Number, memory: Number) -> str:
    """In the unit that the node's memory is shown in, so that the two can be compared."""
    return f"{display.digits(size / GIB, 4)} GiB" if memory % GIB == 0 else f"{display.digits(size / MIB, 4)} MiB"
