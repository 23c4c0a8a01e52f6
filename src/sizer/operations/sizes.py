"""The engine's fleets, in the units of results."""

from collections.abc import Iterable

from sizer.engine.duty import Duty
from sizer.model.fleet import Fleet
from sizer.model.proposal import Proposal
from sizer.quantity import display
from sizer.quantity.units import GB, MIB, divide
from sizer.results.check import JudgedFleet
from sizer.results.plan import FleetSize, Totals


def fleet_size(duty: Duty | None, fleet: Fleet) -> FleetSize:
    """A role that has no duty has no mode of scale-out either."""
    mode = duty.mode(fleet.nodes) if duty else None
    return FleetSize(
        nodes=fleet.nodes,
        vcpu=display.json_number(fleet.vcpu),
        memory_mib=display.json_number(divide(fleet.memory, MIB)),
        machine=fleet.machine.name if fleet.machine else None,
        scale_out=mode.name if mode else None,
        scale_out_label=mode.label if mode else None,
        monthly_cost=None if fleet.cost is None else round(float(fleet.cost), 2),
    )


def judged_fleet(duty: Duty | None, proposal: Proposal) -> JudgedFleet:
    fleet, placement = proposal.fleet, proposal.placement
    zones = placement and (dict(placement.counts) if placement.counts else placement.zones)
    disk = None if fleet.disk is None else display.json_number(divide(fleet.disk, GB))
    return JudgedFleet(**vars(fleet_size(duty, fleet)), disk_gb=disk, zones=zones, ha=proposal.ha)


def totals(fleets: Iterable[FleetSize]) -> Totals:
    sizes = list(fleets)
    costs = [size.monthly_cost for size in sizes if size.monthly_cost is not None]
    return Totals(
        nodes=sum(size.nodes for size in sizes),
        vcpu=round(sum(size.nodes * size.vcpu for size in sizes), 3),
        memory_mib=round(sum(size.nodes * size.memory_mib for size in sizes), 3),
        monthly_cost=round(sum(costs), 2) if costs and len(costs) == len(sizes) else None,
    )
