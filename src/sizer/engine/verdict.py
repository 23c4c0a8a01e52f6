"""Whether a fleet holds. `plan` searches with this function and `check` calls it, so they can't disagree."""

from typing import NamedTuple

from sizer.engine.requirements import Bound, MemoryNeed, Requirements, RoleDemand
from sizer.quantity.units import Number
from sizer.workload.model import Fleet


class Shortfall(NamedTuple):
    needs: Requirements
    bound: Bound
    has: Number
    memory: MemoryNeed | None = None

    @property
    def gap(self) -> Number:
        return self.has - self.bound.limit if self.bound.is_most else self.bound.limit - self.has


def shortfalls(demand: RoleDemand, fleet: Fleet) -> list[Shortfall]:
    """Every requirement that the fleet misses, in any case. It holds when there are none."""
    found = []
    for needs in demand.on(fleet.vcpu, fleet.link):
        left = needs.demand.survivors(fleet.nodes)
        has = {"nodes": fleet.nodes, "survivors": left, "vcpu": fleet.vcpu, "memory": fleet.memory}
        for bound in needs.bounds:
            value = has[bound.field]
            if value > bound.limit if bound.is_most else value < bound.limit:
                found.append(Shortfall(needs, bound, value))
        for memory in needs.memories:
            if left and left < memory.least_survivors(fleet.memory):
                bound = Bound(memory.rule.name, "memory", memory.on_each(left), False, "each survivor needs")
                found.append(Shortfall(needs, bound, fleet.memory, memory))
        if fleet.disk is not None:
            for disk in needs.disks(fleet.memory):
                if fleet.disk < disk.least:
                    bound = Bound(disk.rule.name, "disk", disk.least, False, "it needs")
                    found.append(Shortfall(needs, bound, fleet.disk))
    if fleet.machine and not fleet.machine.runs(demand.profile):
        runs_on = " or ".join(demand.profile.architectures)
        reason = f"{fleet.machine.name} is {fleet.machine.architecture}, and the product runs on {runs_on}"
        found.append(Shortfall(needs, Bound("architecture", "architecture", 1, False, reason), 0))
    return found
