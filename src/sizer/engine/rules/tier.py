"""A tier rule: the vendor's sizing table names a fleet for the demand, and no smaller one passes."""

from collections.abc import Sequence
from fractions import Fraction

from sizer.codes import EXTRAPOLATED
from sizer.engine.rules.need import Bound, Key, Resource, RuleNeed, TieBreak, Utilization, ratio
from sizer.errors import Diagnostic
from sizer.formula.parser import dependencies
from sizer.formula.scope import Level, Scope
from sizer.model.failure import Quorum
from sizer.model.fleet import Fleet
from sizer.model.inputs import Input
from sizer.quantity import display
from sizer.quantity.units import Amount, Number, divide, divide_up, scalar


class TierNeed(RuleNeed):
    """The size that a vendor's table gives for a demand.

    `row` is the tier for the demand with its headroom. Past the last tier, `nodes` grows in proportion.
    """

    KEYS = (
        Key("tier", names_tiers=True, goes_with="demand", sets_memory=True),
        Key("demand", sees=Level.CASE, goes_with="tier"),
    )
    LOAD_KEY = "demand"

    def evaluate(self) -> None:
        assert self.rule.tiers is not None
        self.tiers = self.rule.tiers
        self.demand = self.amount("demand")
        if any(isinstance(named, Input) and named.nodes_of for named in self.rule.formulas["demand"].named):
            self.max_utilization = 1  # another role's count has its headroom already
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

    def severity(self, bound: Bound, has: Number, fleet: Fleet) -> Amount:
        if not (self.is_beyond and bound.resource in ("nodes", "survivors")):
            return ratio(bound.limit, has)
        rounding = self.nodes - divide(self.row.nodes * self.with_headroom, self.row.up_to)
        return ratio(bound.limit - rounding, has)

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
            message = f"{self.name} at {self._placed()}, so that tier's nodes are scaled in proportion"
            return [Diagnostic(EXTRAPOLATED, message, cause=self.name)], ()
        if any(self.with_headroom == row.up_to for row in self.tiers.rows[:-1]):
            message = f"{self.name} is on the boundary of two tiers, and takes the upper one"
            return (), [Diagnostic("tier-boundary", message, cause=self.name)]
        return (), ()

    def _placed(self) -> str:
        """Say how the input becomes the demand that is looked up, and where that falls in the table."""
        top, demand, with_headroom = (
            display.amount(amount, self.tiers.dimension)
            for amount in (self.row.up_to, _rounded(self.demand), _rounded(self.with_headroom))
        )
        used = [input for input in dependencies([self.rule.formulas["demand"]]) if isinstance(input, Input)]
        given = [input for input in used if input.name in self.scope.inputs]
        demands = [input for input in given if input.is_demand and not input.keys]
        if len(demands) == 1 and (plain := self.scope.inputs[demands[0].name]) != self.demand:
            causes = ", ".join(input.label for input in given if not input.is_demand)
            demand = f"{demands[0].show(plain, 3)} counts as {demand}" + (f" ({causes})" if causes else "")
        if self.max_utilization != 1:
            demand += f", or {with_headroom} at {display.percent(self.max_utilization)}"
        where = "past the vendor's last tier of" if self.is_beyond else "the vendor's tier up to"
        return f"{demand}: {where} {top}"

    def shortfall(self, fleet: Fleet, needed: str, has: str) -> str:
        return f"the tier for {self.rule.label} needs {needed}, and this fleet has {has} ({self._placed()})"

    def calculation(self, fleet: Fleet, scope: Scope) -> list[str]:
        if not self.demand:
            return []
        lines = self.rule.formulas["demand"].equations(scope)
        lines.append(f"{self._placed()}, which is {self.row}")
        if self.is_beyond:
            demand, top = (
                display.amount(amount, self.tiers.dimension) for amount in (self.with_headroom, self.row.up_to)
            )
            lines.append(f"ceil({self.row.nodes} × {demand} ÷ {top}) = {display.digits(self.nodes)} nodes")
        return [*lines, f"of which {self.tiers.spare_nodes} may be lost"]

    def summary(self, fleet: Fleet) -> str:
        return f"{self._placed()}, {self._fleet()}" if self.demand else ""

    def _fleet(self) -> str:
        if self.nodes == 1 and isinstance(self.failure_model, Quorum):
            return f"which takes {display.digits(self.row.vcpu)} vCPU and {display.memory(self.row.memory)} each"
        return f"which takes {self.row._replace(nodes=int(scalar(self.nodes)))}"


def _rounded(amount: Amount) -> Number:
    return Fraction(f"{float(scalar(amount)):.3g}")
