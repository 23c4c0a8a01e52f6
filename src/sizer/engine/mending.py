"""The smallest change that makes a failing fleet hold."""

from collections.abc import Iterator
from fractions import Fraction

from sizer.engine.requirements import RoleDemand
from sizer.engine.search import Shape, candidates, least_memory, least_nodes, most_memory, profile_shapes
from sizer.engine.verdict import shortfalls
from sizer.quantity.units import Number
from sizer.workload.model import Fleet, Pin, Service


def smallest_change(service: Service, demand: RoleDemand, fleet: Fleet) -> Fleet | None:
    """Of the fleets that hold, the one that changes the fewest things, and then changes them least."""

    def distance(option: Fleet) -> tuple[int, Fraction, Fraction, int, str]:
        changes = sum(old != new for old, new in zip(fleet[:4], option[:4], strict=True))
        vcpu = abs(Fraction(option.nodes * option.vcpu - fleet.nodes * fleet.vcpu))
        memory = abs(Fraction(option.nodes * option.memory - fleet.nodes * fleet.memory))
        return changes, vcpu, memory, option.nodes, option.machine.name if option.machine else ""

    options = (option for shape in _shapes(service, demand, fleet) for option in _options(demand, fleet, shape))
    return min((each for each in options if not shortfalls(demand, each)), key=distance, default=None)


def least_disk(demand: RoleDemand, fleet: Fleet) -> int:
    return max((d.least for needs in demand.on(fleet.vcpu, fleet.link) for d in needs.disks(fleet.memory)), default=0)


def _shapes(service: Service, demand: RoleDemand, fleet: Fleet) -> list[Shape]:
    same = Shape(fleet.vcpu, fleet.memory, fleet.machine)
    if fleet.machine and demand.role.name in service.machines:
        return [same, *(shape for group in candidates(service, demand, Pin()) for shape in group)]
    listed = {shape.vcpu for group in profile_shapes(demand.role, Pin()) for shape in group}
    return [same, *map(Shape, sorted({fleet.vcpu, *listed}))]


def _options(demand: RoleDemand, fleet: Fleet, shape: Shape) -> Iterator[Fleet]:
    cases = demand.on(shape.vcpu, shape.link)

    def within_limits(field: str, value: Number) -> Number:
        return min([value, *(b.limit for needs in cases for b in needs.bounds if b.is_most and b.field == field)])

    kept = within_limits("memory", fleet.memory)
    counts = {least_nodes(cases, shape.memory or memory) for memory in (kept, most_memory(demand))}
    for nodes in {max(1, int(within_limits("nodes", fleet.nodes))), *counts}:
        option = Fleet(nodes, shape.vcpu, shape.memory or max(kept, least_memory(cases, nodes)), shape.machine)
        yield option if fleet.disk is None else option._replace(disk=max(fleet.disk, least_disk(demand, option)))
