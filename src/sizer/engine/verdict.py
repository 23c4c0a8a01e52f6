"""Whether a fleet holds. `plan` searches with this function and `check` calls it, so they can't disagree."""

from typing import NamedTuple

from sizer.engine.duty import Duty
from sizer.engine.rules.need import Bound, Resource
from sizer.model.fleet import Fleet
from sizer.quantity.units import Number


class Shortfall(NamedTuple):
    """A bound that a fleet misses, and what the fleet has of that resource."""

    scenario: str | None
    bound: Bound
    has: Number
    cause: str | None = None  # why it has so little, where that isn't plain

    @property
    def gap(self) -> Number:
        return self.has - self.bound.limit if self.bound.is_most else self.bound.limit - self.has


def shortfalls(duty: Duty, fleet: Fleet) -> list[Shortfall]:
    """Every requirement that the fleet misses, in any case. It holds when there are none."""
    missed = []
    for requirements in duty.on(fleet):
        survivors = requirements.failure.survivors(fleet.nodes)
        has: dict[Resource, Number] = {
            "nodes": fleet.nodes,
            "survivors": survivors,
            "vcpu": fleet.vcpu,
            "memory": fleet.memory,
            "disk": fleet.disk or 0,
        }
        bounds = requirements.bounds.copy()
        for need in requirements.needs:
            bounds += need.bounds_on(fleet, survivors)
        for bound in bounds:
            value = has[bound.resource]
            if value > bound.limit if bound.is_most else value < bound.limit:
                cause = requirements.failure.why_so_few(fleet.nodes) if bound.resource == "survivors" else None
                missed.append(Shortfall(requirements.case.name, bound, value, cause=cause))
    supported = duty.service.profile.architectures
    if (machine := fleet.machine) and not machine.runs(supported):
        why = (
            f"{machine.name} is {' and '.join(machine.architectures)}, and the product runs on {' or '.join(supported)}"
        )
        missed.append(Shortfall(requirements.case.name, Bound("architecture", "architecture", 1, why), has=0))
    return missed
