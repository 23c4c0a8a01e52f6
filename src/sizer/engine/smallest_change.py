"""The smallest change that makes a failing proposal hold."""

from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from sizer.engine.duty import Duty
from sizer.engine.rules.need import Resource
from sizer.engine.search import candidates, profile_shapes
from sizer.engine.solving import least_disk, least_memory, least_nodes, most_memory
from sizer.engine.verdict import shortfalls
from sizer.model.failure import Placement
from sizer.model.fleet import Fleet, Pin, Shape
from sizer.model.proposal import Proposal
from sizer.quantity.units import Number


class _Distance(NamedTuple):
    """How far one proposal is from another. The last two only settle ties."""

    things_changed: int
    total_vcpu: Number
    total_memory: Number
    nodes: int
    machine: str


def smallest_change(duty: Duty, proposal: Proposal) -> Proposal | None:
    """Of the proposals that hold, the one that changes the fewest things, and then changes them least."""
    holding = []
    for layout in _layouts(duty, proposal):
        laid_out = duty if layout is proposal else duty.outlook.as_deployed(layout).duty()
        assert laid_out is not None, "a layout changes no demand"
        # Counts for each zone hold for one number of nodes only.
        keeps_count = layout.placement is not None and layout.placement.counts is not None
        for shape in _shapes(laid_out, proposal.fleet):
            for fleet in _options(laid_out, proposal.fleet, shape):
                if (fleet.nodes == proposal.fleet.nodes or not keeps_count) and not shortfalls(laid_out, fleet):
                    holding.append(layout._replace(fleet=fleet))
    return min(holding, key=lambda option: _distance(proposal, option), default=None)


def _layouts(duty: Duty, proposal: Proposal) -> list[Proposal]:
    """The proposal as it is laid out, and with the policy's zones or `ha` in place of its own."""
    policy, layouts = duty.service.base.policy, [proposal]
    if placement := proposal.placement:
        even = Placement(max(policy.zones, placement.zones))
        if even != placement:
            layouts.append(proposal._replace(placement=even, zones_are_trusted=False))
    if proposal.ha not in (None, policy.ha):
        layouts += [layout._replace(ha=policy.ha) for layout in layouts]
    return layouts


def _distance(before: Proposal, after: Proposal) -> _Distance:
    old, new = before.fleet, after.fleet
    changed = [old.nodes != new.nodes, old.vcpu != new.vcpu, old.memory != new.memory, old.machine != new.machine]
    changed += [before.placement != after.placement, before.ha != after.ha]
    return _Distance(
        things_changed=sum(changed),
        total_vcpu=abs(Fraction(new.total_vcpu - old.total_vcpu)),
        total_memory=abs(Fraction(new.nodes * new.memory - old.nodes * old.memory)),
        nodes=new.nodes,
        machine=new.machine.name if new.machine else "",
    )


def _shapes(duty: Duty, fleet: Fleet) -> list[Shape]:
    if duty.machines_of(fleet) and duty.role.name in duty.service.machines:
        return [fleet.shape, *(shape for group in candidates(duty, Pin()) for shape in group if _is_plain(shape))]
    listed = {shape.vcpu for group in profile_shapes(duty.role, Pin()) for shape in group}
    return [fleet.shape, *map(Shape, sorted({fleet.vcpu, *listed}))]


def _is_plain(shape: Shape) -> bool:
    """Whether it is a machine that anyone would be advised to change to."""
    return not (shape.machine and (shape.machine.is_burstable or shape.machine.is_niche))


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
