"""What results say of a service that has ranges."""

import math

from sizer.engine import verdict
from sizer.engine.duty import Duty
from sizer.engine.ranking import causes_of_spread, sampled_loads
from sizer.engine.sampling import SAMPLE, draw_of
from sizer.engine.search import search
from sizer.model.fleet import Fleet
from sizer.model.workload import Service
from sizer.operations.sizes import fleet_size
from sizer.quantity.units import divide
from sizer.results.plan import Cause, FleetSize

_PERCENTS = (50, 90, 99)


def confidence(service: Service) -> float | None:
    return float(service.base.policy.confidence) if service.ranges else None


def chance(duty: Duty, fleet: Fleet) -> float | None:
    """Rounded down, so that a fleet that fails never shows the confidence."""
    if duty.batches is None:
        return None
    return math.floor(verdict.chance(duty, fleet) * 10_000) / 10_000


def fleets_by_confidence(duty: Duty, planned: Fleet) -> dict[str, FleetSize | None] | None:
    if duty.batches is None:
        return None
    pin = duty.service.pin(duty.role.name)
    sizes = {}
    for percent in _PERCENTS:
        wanted = divide(percent, 100)
        fleet = planned if wanted == duty.confidence else search(duty.with_confidence(wanted), pin).best
        sizes[f"{percent}%"] = fleet_size(duty, fleet) if fleet else None
    return sizes


def spread(duty: Duty, fleet: Fleet) -> list[Cause] | None:
    if duty.batches is None:
        return None
    shares = causes_of_spread(duty, fleet)
    return [Cause(path, duty.service.ranges[path].written, round(share, 2)) for path, share in shares.items()]


def band(duty: Duty, fleet: Fleet, months: int) -> list[tuple[float, float]] | None:
    """For each month, the load that the fleet meets in a light draw and in a heavy one, against today's median."""
    if duty.batches is None or (today := duty.outlook.at(0).duty()) is None:
        return None
    loads = sampled_loads(today, fleet)
    median = sorted(loads)[len(loads) // 2]
    growth = duty.outlook.cases.leading(duty.service).growth
    rates = [float(growth.drawn(draw_of(duty.service, number)).rate) for number in SAMPLE]
    heavy = math.ceil(duty.confidence * len(SAMPLE)) - 1
    edges = []
    for month in range(months + 1):
        grown = sorted(
            2 ** (load - median) * (1 + rate) ** (month / 12) for load, rate in zip(loads, rates, strict=True)
        )
        edges.append((round(grown[-heavy - 1], 3), round(grown[heavy], 3)))
    return edges
