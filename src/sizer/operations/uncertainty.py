"""What results say of a service that has ranges, or observed growth."""

import math

from sizer.engine import verdict
from sizer.engine.duty import Duty
from sizer.engine.ranking import causes_of_spread, chance_by_trend, sampled_loads
from sizer.engine.sampling import SAMPLE, draw_of
from sizer.engine.search import search
from sizer.model.fleet import Fleet
from sizer.model.growth import step_at
from sizer.model.workload import Service
from sizer.operations.sizes import fleet_size
from sizer.quantity.units import divide
from sizer.results.plan import Cause, FleetSize

_PERCENTS = (50, 90, 99)


def confidence(service: Service) -> float | None:
    return float(service.base.policy.confidence) if service.ranges else None


def chance(duty: Duty, fleet: Fleet) -> float | None:
    """Rounded down, so that a fleet that fails never shows the confidence."""
    if not duty.is_uncertain:
        return None
    share = verdict.chance(duty, fleet) if duty.batches else chance_by_trend(duty, fleet)
    return math.floor(share * 10_000) / 10_000


def fleets_by_confidence(duty: Duty, planned: Fleet) -> dict[str, FleetSize | None] | None:
    if not duty.is_uncertain:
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
    if not duty.is_uncertain or (today := duty.outlook.at(0).duty()) is None:
        return None
    growth = duty.outlook.cases.leading(duty.service).growth
    if duty.batches is None:
        light = growth._replace(step=step_at(1 - duty.confidence))
        return [
            (round(light.rough_factor(month), 3), round(growth.rough_factor(month), 3)) for month in range(months + 1)
        ]
    loads = sampled_loads(today, fleet)
    median = sorted(loads)[len(loads) // 2]
    growths = [growth.drawn(draw_of(duty.service, number)) for number in SAMPLE]
    heavy = math.ceil(duty.confidence * len(SAMPLE)) - 1
    edges = []
    for month in range(months + 1):
        grown = sorted(
            2 ** (load - median) * drawn.rough_factor(month) for load, drawn in zip(loads, growths, strict=True)
        )
        edges.append((round(grown[-heavy - 1], 3), round(grown[heavy], 3)))
    return edges
