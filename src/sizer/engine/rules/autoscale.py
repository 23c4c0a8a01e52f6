"""An autoscaler can rest above its target. If a failure comes then, while the load rises, the nodes that are left must
carry it at 100% until new ones start. No profile writes this rule: it follows from the `cpu` rule and the policy.
"""

from typing import NamedTuple

from sizer.engine.rules.load import overload
from sizer.engine.rules.need import NEVER, Bound, Need
from sizer.model.failure import FailureModel
from sizer.model.fleet import Autoscaler, Fleet
from sizer.quantity import display
from sizer.quantity.units import DURATION, Amount, Number, divide, divide_up, larger, scalar, smaller

AUTOSCALE = "autoscale"


class CpuLoad(NamedTuple):
    """The load that an autoscaler follows.

    `busy` is the peak in nodes, `idle` each node's share with no load, and `ramp` a share of the peak.
    """

    busy: Amount
    idle: Amount
    ramp: Number
    max_utilization: Number
    failure_model: FailureModel

    def riskiest_counts(self, min_nodes: int, max_nodes: int) -> list[int]:
        """The load on each node that is left falls as the count grows, except where one more node is lost too.

        So the worst count is the minimum, or the next one that adds to the largest zone or to a host.
        """
        return [
            nodes for nodes in sorted(self.failure_model.counts_that_lose_more(max(1, min_nodes))) if nodes < max_nodes
        ]

    def after_failure(self, autoscaler: Autoscaler, nodes: int) -> Amount:
        """The most load that these nodes may be caught with."""
        resting = larger((1 + autoscaler.tolerance) * autoscaler.target - self.idle, 0)
        return smaller(self.busy, resting * nodes + self.ramp * self.busy)

    def nodes_for(self, share: Number, target: Number) -> Amount:
        """The nodes that keep this share of the peak at the target."""
        room = target - self.idle
        return divide_up(share * self.busy, room) if room > 0 else NEVER

    def highest_target(self, min_nodes: int, max_nodes: int, tolerance: Number) -> Number:
        """The inverse of `after_failure`, for exact amounts. It is zero if no target is safe."""
        busy, idle, highest = scalar(self.busy), scalar(self.idle), self.max_utilization
        for nodes in self.riskiest_counts(min_nodes, max_nodes):
            if busy > (room := (1 - idle) * self.failure_model.survivors(nodes)):
                spare = room - self.ramp * busy
                highest = min(highest, divide(divide(spare, nodes) + idle, 1 + tolerance)) if spare >= 0 else 0
        return highest


class ScaleUpNeed(Need):
    """The need to add nodes as fast as the load rises. Where an autoscaler is too slow, only its minimum counts."""

    name = AUTOSCALE

    def __init__(self, load: CpuLoad, autoscaler: Autoscaler, startup: Number, node_name: str) -> None:
        self.load, self.startup, self.node_name = load, startup, node_name
        self.needed = load.nodes_for(load.ramp, autoscaler.target)
        self.added = autoscaler.scale_up.added(max(1, autoscaler.min_nodes), startup) if autoscaler.scale_up else NEVER

    def severity(self, bound: Bound, has: Number, fleet: Fleet) -> Amount:
        return overload(self.load.busy, self.load.idle, has, self.load.max_utilization)

    def shortfall(self, fleet: Fleet, needed: str, has: str) -> str:
        added, within = display.counted(self.added, self.node_name), display.amount(self.startup, DURATION)
        slow = f"its scale-up rules add {added} in {within}, and the ramp needs {display.digits(self.needed)}"
        return f"{slow}, so only its minimum counts: the load needs {needed}, and that has {has}"


class AutoscaleNeed(Need):
    """An autoscaler's target in one case, while it rests at `nodes`."""

    name = AUTOSCALE

    def __init__(self, load: CpuLoad, autoscaler: Autoscaler, nodes: int, node_name: str) -> None:
        self.load, self.autoscaler, self.nodes, self.node_name = load, autoscaler, nodes, node_name
        self.caught_with = load.after_failure(autoscaler, nodes)

    def bounds(self) -> list[Bound]:
        room = 1 - self.load.idle
        return [Bound(self.name, "survivors", divide_up(self.caught_with, room), self)] if room > 0 else []

    def severity(self, bound: Bound, has: Number, fleet: Fleet) -> Amount:
        return overload(self.caught_with, self.load.idle, has, max_utilization=1)

    def shortfall(self, fleet: Fleet, needed: str, has: str) -> str:
        model, scaler = self.load.failure_model, self.autoscaler
        rests = f"the autoscaler can rest at {display.counted(self.nodes, self.node_name)}"
        cpu = display.percent((1 + scaler.tolerance) * scaler.target, 3)
        capacity = (1 - self.load.idle) * model.survivors(self.nodes) * fleet.vcpu
        left, load = display.digits(capacity, 3), display.digits(self.caught_with * fleet.vcpu, 3)
        return f"{rests} and {cpu} CPU, and then{model.during} has {left} vCPU for a rising load of {load}"

    def calculation(self, fleet: Fleet, scope: object) -> list[str]:
        load, scaler, model = self.load, self.autoscaler, self.load.failure_model
        resting = f"{display.digits(1 + scaler.tolerance)} × {display.percent(scaler.target)}"
        left = f"{model.survivors(self.nodes):,}"
        if load.idle:
            resting = f"({resting} − {display.percent(load.idle)})"
            left += f" at {display.percent(1 - load.idle)}"
        peak = display.rough(scalar(load.busy))
        rise = f"min({peak}, {resting} × {self.nodes:,} + {display.percent(load.ramp)} × {peak})"
        caught = display.rough(scalar(self.caught_with))
        return [
            f"at {self.nodes:,}: {rise} = {caught} {display.worth(self.node_name)} of load, on {left}{model.during}"
        ]
