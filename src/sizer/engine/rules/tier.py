"""A tier rule: the vendor's sizing table names a fleet for the demand, and no smaller one holds."""

from bisect import bisect_right
from collections.abc import Sequence

from sizer.engine.rules.need import Bound, Key, Pressure, RuleNeed
from sizer.formula.scope import Caveat, Level, Scope
from sizer.model.figures import Tiers
from sizer.model.fleet import Fleet
from sizer.quantity import display
from sizer.quantity.units import divide, divide_up
from sizer.results.plan import Constraint


class TierNeed(RuleNeed):
    """`row` is the tier for the demand with its headroom. Past the last tier, `nodes` grows in proportion."""

    KEYS = (
        Key("tier", names_tiers=True, goes_with="demand", sets_memory=True),
        Key("demand", sees=Level.CASE, goes_with="tier"),
    )
    LOAD_KEY = "demand"

    def work_out(self) -> None:
        assert self.rule.tiers is not None
        self.tiers = self.rule.tiers
        self.demand = self.amount("demand")
        self.with_headroom = divide(self.demand, self.most_busy)
        rows = self.tiers.rows
        self.row = row = rows[bisect_right(rows, self.with_headroom, hi=len(rows) - 1, key=lambda row: row.up_to)]
        self.is_beyond = self.with_headroom > row.up_to
        self.nodes = divide_up(row.nodes * self.with_headroom, row.up_to) if self.is_beyond else row.nodes
        if self.demand:
            bounds = [
                Bound(self.name, "nodes", self.nodes, asked_by=self),
                Bound(self.name, "vcpu", row.vcpu, asked_by=self),
                Bound(self.name, "memory", row.memory, asked_by=self),
            ]
            if self.failure.has_spares:
                bounds.append(Bound(self.name, "survivors", self.nodes - self.tiers.spare_nodes, asked_by=self))
            self.bounds = bounds

    def _placed(self) -> str:
        """Where the demand falls in the table."""
        demand = display.amount(self.with_headroom, self.tiers.dimension, 4)
        headroom = "" if self.with_headroom == self.demand else " with headroom"
        top = display.amount(self.row.up_to, self.tiers.dimension)
        return f"{demand}{headroom}, {'past the last tier of' if self.is_beyond else 'in the tier up to'} {top}"

    def shortfall(self, bound: Bound, comparison: str) -> str:
        return f"{self._placed()}, needs at least {comparison}"

    def times_held(self, fleet: Fleet, survivors: int) -> float | None:
        if not self.demand:
            return None
        nodes = min(fleet.nodes, survivors + self.tiers.spare_nodes)
        reached = 0.0
        for row in self.tiers.rows:
            if nodes < row.nodes or fleet.vcpu < row.vcpu or fleet.memory < row.memory:
                return reached
            reached = float(row.up_to / self.with_headroom)
        return reached * nodes / row.nodes

    def pressure(self) -> Pressure:
        return (self.nodes - self.tiers.spare_nodes, self.row.vcpu, self.row.memory)

    def utilization(self, fleet: Fleet) -> Constraint | None:
        if not self.demand:
            return None
        detail = self.summary(fleet, self.scope)
        return Constraint(busy_nodes=None, utilization=None, utilization_after_failure=None, detail=detail)

    def warnings(self) -> Sequence[Caveat]:
        if not self.is_beyond:
            return []
        message = f"{self.name} is {self._placed()}, so that tier's nodes are scaled in proportion"
        return [Caveat("extrapolated", message, about=self.name)]

    def notes(self) -> Sequence[Caveat]:
        if not any(self.with_headroom == row.up_to for row in self.tiers.rows[:-1]):
            return []
        message = f"{self.name} is on the boundary of two tiers, and takes the upper one"
        return [Caveat("tier-boundary", message, about=self.name)]

    def tables(self) -> Sequence[Tiers]:
        return [self.tiers] if self.demand else []

    def working(self, fleet: Fleet, scope: Scope) -> list[str]:
        if not self.demand:
            return []
        lines = self.rule.formulas["demand"].equations(scope)
        lines.append(f"÷ {display.percent(self.most_busy)} = {self._placed()}: {self.row}")
        if self.is_beyond:
            demand, top = (
                display.amount(value, self.tiers.dimension) for value in (self.with_headroom, self.row.up_to)
            )
            lines.append(f"ceil({self.row.nodes} × {demand} ÷ {top}) = {self.nodes:,} nodes")
        return [*lines, f"of which {self.tiers.spare_nodes} may be lost"]

    def summary(self, fleet: Fleet, scope: Scope) -> str:
        return f"{self._placed()}: {self.row._replace(nodes=self.nodes)}" if self.demand else ""
