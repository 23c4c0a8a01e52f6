"""A disk rule: each node needs what it stores, with headroom, and at least any minimum."""

from collections.abc import Sequence

from sizer.engine.rules.need import Bound, Key, Resource, RuleNeed, TieBreak, Utilization
from sizer.model.fleet import Fleet
from sizer.model.formula.scope import Level, Scope
from sizer.quantity import display
from sizer.quantity.units import GB, SIZE, Amount, Number, divide, divide_up, larger, scalar


class DiskNeed(RuleNeed):
    """Its formulas may see the node's memory, so they are evaluated only once that is known."""

    KEYS = (Key("disk", SIZE, sees=Level.MEMORY), Key("min_disk", SIZE, sees=Level.MEMORY))
    LOAD_KEY = "disk"
    LEAST_LEVEL = Level.MEMORY
    APPLIES_WITHOUT_DEMAND = True

    def _amount_on(self, fleet: Fleet, key: str) -> Amount:
        return self.amount(key, self.scope.knowing({"node.memory": fleet.memory}, Level.MEMORY))

    def _stored(self, fleet: Fleet) -> Number:
        return scalar(self._amount_on(fleet, "disk"))

    def _gigabytes_needed(self, fleet: Fleet) -> Amount:
        with_headroom = divide(self._amount_on(fleet, "disk"), self.max_utilization)
        return divide_up(larger(with_headroom, self._amount_on(fleet, "min_disk")), GB)

    def bounds_on(self, fleet: Fleet, survivors: int) -> Sequence[Bound]:
        return () if fleet.disk is None else [Bound(self.name, "disk", self._gigabytes_needed(fleet) * GB, self)]

    def claim(self, fleet: Fleet, max_memory: Number | None) -> tuple[int, TieBreak] | None:
        """A disk adds no nodes, so it is the bottleneck only of a role that has no spares to add."""
        return (1, (0, stored)) if not self.failure_model.has_spares and (stored := self._stored(fleet)) else None

    def max_load_factor(self, fleet: Fleet, survivors: int) -> float | None:
        if fleet.disk is None or not (stored := self._stored(fleet)):
            return None
        return float(fleet.disk * self.max_utilization / stored)

    def utilization(self, fleet: Fleet) -> Utilization | None:
        if not fleet.disk or not (stored := self._stored(fleet)):
            return None
        used = float(divide(stored, fleet.disk))
        return Utilization(normal=used, after_failure=used, detail=f"{display.amount(stored, SIZE, 3)} stored")

    def required(self, fleet: Fleet) -> dict[Resource, Number]:
        return {"disk": self._stored(fleet)} if "disk" in self.rule.formulas else {}

    def shortfall(self, fleet: Fleet, needed: str, has: str) -> str:
        return f"each node needs {needed}, and has {has}"

    def calculation(self, fleet: Fleet, scope: Scope) -> list[str]:
        headroom = f"disk ÷ {display.percent(self.max_utilization)}, " if self._stored(fleet) else ""
        needed = display.digits(self._gigabytes_needed(fleet))
        return [*self.formula_lines(scope), f"{headroom}no less than min_disk, in whole GB: {needed} GB"]

    def summary(self, fleet: Fleet) -> str:
        stored = f", to store {display.amount(amount, SIZE, 3)}" if (amount := self._stored(fleet)) else ""
        return f"each node needs {display.digits(self._gigabytes_needed(fleet))} GB{stored}"
