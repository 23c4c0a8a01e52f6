"""A disk rule: what each node stores, with headroom, and any floor."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from sizer.engine.rules.need import NOTHING_REQUIRED, Ask, Bound, Key, RuleNeed
from sizer.formula.scope import Level, Scope
from sizer.model.fleet import Fleet
from sizer.quantity import display
from sizer.quantity.units import GB, SIZE, Number, divide, divide_up
from sizer.results.plan import Constraint, Required


class _OnNode(NamedTuple):
    stored: Number
    least: int


class DiskNeed(RuleNeed):
    """Its formulas may see the node's memory, so they are worked out only once that is known."""

    KEYS = (Key("disk", SIZE, sees=Level.MEMORY), Key("min_disk", SIZE, sees=Level.MEMORY))
    LOAD_KEY = "disk"
    LEAST_LEVEL = Level.MEMORY
    APPLIES_WITHOUT_DEMAND = True

    def _on(self, memory: Number) -> _OnNode:
        scope = self.scope.knowing({"node.memory": memory}, Level.MEMORY)
        stored, floor = self.amount("disk", scope), self.amount("min_disk", scope)
        return _OnNode(stored, least=divide_up(max(divide(stored, self.most_busy), floor), GB) * GB)

    def bounds_on(self, fleet: Fleet, survivors: int) -> Sequence[Bound]:
        return [] if fleet.disk is None else [Bound(self.name, "disk", self._on(fleet.memory).least, asked_by=self)]

    def shortfall(self, bound: Bound, comparison: str) -> str:
        return f"it needs at least {comparison}"

    def times_held(self, fleet: Fleet, survivors: int) -> float | None:
        if fleet.disk is None or not (stored := self._on(fleet.memory).stored):
            return None
        return float(fleet.disk * self.most_busy / stored)

    def least_disk(self, memory: Number) -> int | None:
        return self._on(memory).least

    def ask(self, fleet: Fleet, most_memory: Number | None) -> Ask | None:
        """A disk adds no nodes, so it sets the size only of a role that has no spares to add."""
        if self.failure.has_spares or not (stored := self._on(fleet.memory).stored):
            return None
        return Ask(survivors=1, pressure=(0, stored))

    def utilization(self, fleet: Fleet) -> Constraint | None:
        if "disk" not in self.rule.formulas or not fleet.disk or not (stored := self._on(fleet.memory).stored):
            return None
        used = round(float(divide(stored, fleet.disk)), 3)
        detail = f"{display.amount(stored, SIZE)} stored"
        return Constraint(busy_nodes=None, utilization=used, utilization_after_failure=used, detail=detail)

    def required(self, fleet: Fleet) -> Required:
        if "disk" not in self.rule.formulas:
            return NOTHING_REQUIRED
        return replace(NOTHING_REQUIRED, disk_gb=round(float(divide(self._on(fleet.memory).stored, GB)), 3))

    def working(self, fleet: Fleet, scope: Scope) -> list[str]:
        stored, least = self._on(fleet.memory)
        headroom = f"disk ÷ {display.percent(self.most_busy)}, " if stored else ""
        return [*self.formula_lines(scope), f"{headroom}no less than min_disk, in whole GB: {least // GB:,} GB"]

    def summary(self, fleet: Fleet, scope: Scope) -> str:
        return f"each node needs {self._on(fleet.memory).least // GB:,} GB"
