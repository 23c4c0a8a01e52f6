"""A load rule: the load fills so many nodes, and those left after a failure must carry it with headroom."""

import math
from collections.abc import Sequence

from sizer.engine.rules.need import NEVER, Bound, Key, Need, Resource, RuleNeed, TieBreak, Utilization, ratio
from sizer.formula.scope import Scope
from sizer.model.fleet import Fleet
from sizer.model.role import Role, Rule
from sizer.quantity import display
from sizer.quantity.units import Amount, Number, divide, divide_up, scalar, sign

CPU_RULE = "cpu"  # the rule that gives `required.vcpu`


def cpu_rule(role: Role) -> Rule | None:
    return next((rule for rule in role.rules if rule.name == CPU_RULE and "load" in rule.formulas), None)


def overload(busy: Amount, idle: Amount, nodes: Number, max_utilization: Number) -> Amount:
    """The utilization of so many nodes, divided by its limit."""
    return ratio(busy + idle * nodes, nodes * max_utilization)


class LoadNeed(RuleNeed):
    """The nodes that a load keeps busy.

    `busy` is in whole nodes. `idle` is the share of each node that is in use with no load, and `room` the rest.
    """

    KEYS = (Key("load"), Key("idle", goes_with="load", is_minor=True))
    LOAD_KEY = "load"
    RATES_THE_NODE = True

    def evaluate(self) -> None:
        self.busy = self.amount("load")
        self.has_load = bool(self.busy)
        if self.has_load:
            self.idle = self.amount("idle")
            self.room = self.max_utilization - self.idle if self.idle else self.max_utilization
            self.survivors = divide_up(self.busy, self.room) if sign(self.room) > 0 else NEVER

    def bounds(self) -> Sequence[Bound]:
        return [Bound(self.name, "survivors", self.survivors, self)] if self.has_load else ()

    def severity(self, bound: Bound, has: Number, fleet: Fleet) -> Amount:
        return overload(self.busy, self.idle, has, self.max_utilization)

    def tie_break(self) -> TieBreak:
        return (scalar(divide(self.busy, self.room)) if self.room > 0 else NEVER,)

    def max_load_factor(self, fleet: Fleet, survivors: int) -> float | None:
        return float(scalar(self.room * survivors) / scalar(self.busy)) if self.has_load else None

    def utilization(self, fleet: Fleet) -> Utilization | None:
        return self.shared_out(float(scalar(self.busy)), fleet, float(scalar(self.idle))) if self.has_load else None

    def required(self, fleet: Fleet) -> dict[Resource, Number]:
        return {"vcpu": scalar(self.busy) * (self.rule.measured_on or fleet).vcpu} if self.name == CPU_RULE else {}

    def shortfall(self, fleet: Fleet, needed: str, has: str) -> str:
        limit, label, during = display.percent(self.max_utilization), self.rule.label, self.failure_model.during
        if self.survivors >= NEVER:
            return f"{label} is at {display.percent(self.idle)} with no load; the limit is {limit}"
        if not (survivors := self.failure_model.survivors(fleet.nodes)):
            return f"no {self.failure_model.node_name} is left for {label}{during}"
        verb = "reach" if label.endswith("s") else "reaches"
        used = scalar(self.idle + divide(self.busy, survivors))
        # It is rounded up where it would otherwise read as within the limit.
        shown = round(100 * used) if round(100 * used) > 100 * self.max_utilization else math.ceil(1000 * used) / 10
        is_cpu = self.name == CPU_RULE and not self.rule.measured_on
        whole = f"each {self.failure_model.node_name}'s {display.digits(fleet.vcpu)} vCPU" if is_cpu else "capacity"
        return f"{label} {verb} {display.digits(shown)}% of {whole}{during}; the limit is {limit}"

    def calculation(self, fleet: Fleet, scope: Scope) -> list[str]:
        if not self.has_load:
            return []
        lines = self.rule.formulas["load"].equations(scope, " nodes' worth of load")
        room = display.percent(self.max_utilization)
        if self.idle:
            lines.append(f"idle: {' = '.join(self.rule.formulas['idle'].working(scope))} of each node")
            room = f"({room} − {display.percent(self.idle)})"
        return [
            *lines,
            f"{display.digits(self.busy)} ÷ {room}, rounded up, is {self._needed(self.failure_model.during)}",
        ]

    def summary(self, fleet: Fleet) -> str:
        if not self.has_load:
            return ""
        needed = self._needed(" left" if self.failure_model.during else "")
        return (
            f"{display.rough(scalar(self.busy))} {display.worth(self.failure_model.node_name)} of load needs {needed}"
        )

    def _needed(self, when: str) -> str:
        if self.survivors >= NEVER:
            return "more nodes than any fleet has"
        return display.counted(self.survivors, self.failure_model.node_name) + when


class BusiestNodeNeed(Need):
    """Under an uneven load any node may become the busiest, as a leader does, so each must hold that one's CPU."""

    name = CPU_RULE

    def __init__(self, cpu: LoadNeed, vcpu: Amount) -> None:
        self.vcpu, self.max_utilization, self.node_name = vcpu, cpu.max_utilization, cpu.failure_model.node_name

    def bounds(self) -> Sequence[Bound]:
        return [Bound(self.name, "vcpu", divide(self.vcpu, self.max_utilization), self)]

    def shortfall(self, fleet: Fleet, needed: str, has: str) -> str:
        used, limit = display.percent(divide(self.vcpu, fleet.vcpu), 3), display.percent(self.max_utilization)
        return f"the load is uneven, and the busiest {self.node_name} reaches {used} of its {has}; the limit is {limit}"
