"""A load rule: the load fills so many nodes, and the survivors must carry it with headroom."""

from dataclasses import replace

from sizer.engine.rules.need import NEVER, NOTHING_REQUIRED, Bound, Key, Pressure, RuleNeed
from sizer.formula.scope import Scope
from sizer.model.fleet import Fleet
from sizer.model.role import Role, Rule
from sizer.quantity import display
from sizer.quantity.units import divide, divide_up, sign
from sizer.results.plan import Constraint, Required

CPU_RULE = "cpu"  # the rule that gives `required.vcpu`


def cpu_rule(role: Role) -> Rule | None:
    return next((rule for rule in role.rules if rule.name == CPU_RULE and "load" in rule.formulas), None)


class LoadNeed(RuleNeed):
    """`busy` is in whole nodes. `idle` is the share of each node that is busy with no load, and `room` the rest."""

    KEYS = (Key("load"), Key("idle", goes_with="load", is_minor=True))
    LOAD_KEY = "load"
    RATES_THE_NODE = True

    def work_out(self) -> None:
        self.busy = self.amount("load")
        if self.busy:
            self.idle = self.amount("idle")
            self.room = self.most_busy - self.idle if self.idle else self.most_busy
            self.survivors = divide_up(self.busy, self.room) if sign(self.room) > 0 else NEVER
            self.bounds = [Bound(self.name, "survivors", self.survivors, asked_by=self)]

    def shortfall(self, bound: Bound, comparison: str) -> str:
        most_busy = display.percent(self.most_busy)
        if bound.limit >= NEVER:
            return f"an idle node is already {display.percent(self.idle)} busy, and {most_busy} is allowed"
        return f"the load fills {display.digits(self.busy, 4)} nodes, so at {most_busy} busy it needs {comparison}"

    def times_held(self, fleet: Fleet, survivors: int) -> float | None:
        return float(self.room * survivors / self.busy) if self.busy else None

    def pressure(self) -> Pressure:
        return (divide(self.busy, self.room) if self.room > 0 else NEVER,)

    def utilization(self, fleet: Fleet) -> Constraint | None:
        return self.shares(float(self.busy), fleet, float(self.idle)) if self.busy else None

    @classmethod
    def required_without_demand(cls, rule: Rule) -> Required:
        return replace(NOTHING_REQUIRED, vcpu=0.0) if rule.name == CPU_RULE else NOTHING_REQUIRED

    def required(self, fleet: Fleet) -> Required:
        if self.name != CPU_RULE:
            return NOTHING_REQUIRED
        node = self.rule.measured_on or fleet
        return replace(NOTHING_REQUIRED, vcpu=round(float(self.busy * node.vcpu), 2))

    def working(self, fleet: Fleet, scope: Scope) -> list[str]:
        if not self.busy:
            return []
        lines = self.rule.formulas["load"].equations(scope, " busy nodes")
        room = display.percent(self.most_busy)
        if self.idle:
            lines.append(f"idle: {' = '.join(self.rule.formulas['idle'].working(scope))} of each node")
            room = f"({room} − {display.percent(self.idle)})"
        survivors = display.counted(self.survivors, "survivor")
        return [*lines, f"{display.digits(self.busy)} ÷ {room}, rounded up, is {survivors}"]

    def summary(self, fleet: Fleet, scope: Scope) -> str:
        if not self.busy:
            return ""
        survivors = display.counted(self.survivors, "survivor")
        return f"the load fills {display.digits(self.busy, 3)} nodes, so it takes {survivors}"
