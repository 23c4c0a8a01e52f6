"""A tier rule: the vendor's sizing table names a fleet for the demand, and no smaller one passes."""

from collections.abc import Sequence

from sizer.engine.rules.need import Bound, Key, Resource, RuleNeed, TieBreak, Utilization
from sizer.errors import Diagnostic
from sizer.model.fleet import Fleet
from sizer.model.formula.scope import Level, Scope
from sizer.quantity import display
from sizer.quantity.units import Amount, divide, divide_up, scalar


class TierNeed(RuleNeed):
    """`row` is the tier for the demand with its headroom. Past the last tier, `nodes` grows in proportion."""

    KEYS = (
        Key("tier", names_tiers=True, goes_with="demand", sets_memory=True),
        Key("demand", sees=Level.CASE, goes_with="tier"),
    )
    LOAD_KEY = "demand"

    def evaluate(self) -> None:
        assert self.rule.tiers is not None
        self.tiers = self.rule.tiers
        self.demand = self.amount("demand")
        self.with_headroom = divide(self.demand, self.max_utilization)
        self.row = row = next((row for row in self.tiers.rows if self.with_headroom < row.up_to), self.tiers.rows[-1])
        self.is_beyond = bool(self.with_headroom > row.up_to)
        self.nodes = divide_up(row.nodes * self.with_headroom, row.up_to) if self.is_beyond else row.nodes

    def bounds(self) -> Sequence[Bound]:
        if not self.demand:
            return ()
        asked: dict[Resource, Amount] = {"nodes": self.nodes, "vcpu": self.row.vcpu, "memory": self.row.memory}
        if self.failure_model.has_spares:
            asked["survivors"] = self.nodes - self.tiers.spare_nodes
        return [Bound(self.name, resource, limit, self) for resource, limit in asked.items()]

    def tie_break(self) -> TieBreak:
        return (scalar(self.nodes) - self.tiers.spare_nodes, self.row.vcpu, self.row.memory)

    def max_load_factor(self, fleet: Fleet, survivors: int) -> float | None:
        if not self.demand:
            return None
        nodes = min(fleet.nodes, survivors + self.tiers.spare_nodes)
        reached = 0.0
        for row in self.tiers.rows:
            if nodes < row.nodes or fleet.vcpu < row.vcpu or fleet.memory < row.memory:
                return reached
            reached = float(row.up_to / scalar(self.with_headroom))
        return reached * nodes / row.nodes

    def utilization(self, fleet: Fleet) -> Utilization | None:
        return Utilization(detail=self.summary(fleet)) if self.demand else None

    def diagnose(self) -> tuple[Sequence[Diagnostic], Sequence[Diagnostic]]:
        if self.is_beyond:
            message = f"{self.name} is {self._placed()}, so that tier's nodes are scaled in proportion"
            return [Diagnostic("extrapolated", message, cause=self.name)], ()
        if any(self.with_headroom == row.up_to for row in self.tiers.rows[:-1]):
            message = f"{self.name} is on the boundary of two tiers, and takes the upper one"
            return (), [Diagnostic("tier-boundary", message, cause=self.name)]
        return (), ()

    def _placed(self) -> str:
        """Say where the demand falls in the table."""
        demand = display.amount(self.with_headroom, self.tiers.dimension, 4)
        headroom = "" if self.with_headroom == self.demand else " with headroom"
        top = display.amount(self.row.up_to, self.tiers.dimension)
        return f"{demand}{headroom}, {'past the last tier of' if self.is_beyond else 'in the tier up to'} {top}"

    def shortfall(self, bound: Bound, comparison: str) -> str:
        return f"{self._placed()}, needs at least {comparison}"

    def calculation(self, fleet: Fleet, scope: Scope) -> list[str]:
        if not self.demand:
            return []
        lines = self.rule.formulas["demand"].equations(scope)
        lines.append(f"÷ {display.percent(self.max_utilization)} = {self._placed()}: {self.row}")
        if self.is_beyond:
            demand, top = (display.amount(one, self.tiers.dimension) for one in (self.with_headroom, self.row.up_to))
            lines.append(f"ceil({self.row.nodes} × {demand} ÷ {top}) = {display.digits(self.nodes)} nodes")
        return [*lines, f"of which {self.tiers.spare_nodes} may be lost"]

    def summary(self, fleet: Fleet) -> str:
        return f"{self._placed()}: {self.row._replace(nodes=int(scalar(self.nodes)))}" if self.demand else ""
