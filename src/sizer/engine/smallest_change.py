"""The smallest change that makes a failing fleet hold."""

from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from sizer.engine.duty import Duty
from sizer.engine.rules.need import Resource
from sizer.engine.search import candidates, profile_shapes
from sizer.engine.solving import least_disk, least_memory, least_nodes, most_memory
from sizer.engine.verdict import shortfalls
from sizer.model.fleet import Fleet, Pin, Shape
from sizer.quantity.units import Number


class _Distance(NamedTuple):
    """How far one fleet is from another. The last two only settle ties."""

    things_changed: int
    total_vcpu: Number
    total_memory: Number
    nodes: int
    machine: str


def smallest_change(duty: Duty, fleet: Fleet) -> Fleet | None:
    """Of the fleets that hold, the one that changes the fewest things, and then changes them least."""
    options = (option for shape in _shapes(duty, fleet) for option in _options(duty, fleet, shape))
    holding = (option for option in options if not shortfalls(duty, option))
    return min(holding, key=lambda option: _distance(fleet, option), default=None)


def _distance(old: Fleet, new: Fleet) -> _Distance:
    changed = [old.nodes != new.nodes, old.vcpu != new.vcpu, old.memory != new.memory, old.machine != new.machine]
    return _Distance(
        things_changed=sum(changed),
        total_vcpu=abs(Fraction(new.total_vcpu - old.total_vcpu)),
        total_memory=abs(Fraction(new.nodes * new.memory - old.nodes * old.memory)),
        nodes=new.nodes,
        machine=new.machine.name if new.machine else "",
    )


def _shapes(duty: Duty, fleet: Fleet) -> list[Shape]:
    if fleet.machine and duty.role.name in duty.service.machines:
        return [fleet.shape, *(shape for group in candidates(duty, Pin()) for shape in group)]
    listed = {shape.vcpu for group in profile_shapes(duty.role, Pin()) for shape in group}
    return [fleet.shape, *map(Shape, sorted({fleet.vcpu, *listed}))]


def _options(duty: Duty, fleet: Fleet, shape: Shape) -> Iterator[Fleet]:
    """Fleets of this shape that keep the count, keep the memory, or have the fewest nodes."""
    ceilings = [bound for requirements in duty.on(shape) for bound in requirements.bounds if bound.is_most]

    def within_limits(resource: Resource, value: Number) -> Number:
        return min([value, *(bound.limit for bound in ceilings if bound.resource == resource)])

    kept_nodes = max(1, int(within_limits("nodes", fleet.nodes)))
    kept_memory = within_limits("memory", fleet.memory)
    counts = {least_nodes(duty, shape, shape.memory or memory) for memory in (kept_memory, most_memory(duty))}
    for nodes in sorted({kept_nodes, *counts}):
        memory = shape.memory or max(kept_memory, least_memory(duty, shape, nodes))
        option = Fleet(nodes, shape.vcpu, memory, shape.machine)
        if fleet.disk is not None:
            option = option._replace(disk=max(fleet.disk, least_disk(duty, option) or 0))
        yield option
