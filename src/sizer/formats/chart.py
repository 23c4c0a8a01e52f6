"""Where the lines of a chart of demand against capacity go."""

import math
from typing import NamedTuple

from sizer.results.forecast import RoleForecast, ServiceForecast

WIDTH, HEIGHT = 480, 200
LEFT, RIGHT, TOP, BOTTOM = 44, 466, 12, 172
_ROOM_SHOWN = 2.5  # capacity far above demand is cut off, or it would flatten the demand


class Chart(NamedTuple):
    demand: str
    capacity: str
    proposed: float | None
    runs_out: tuple[float, float] | None
    months: list[tuple[float, int]]
    loads: list[tuple[float, str]]
    cut_off: bool


def chart(service: ServiceForecast, role: RoleForecast) -> Chart:
    """Both lines are in multiples of today's load, so that any kind of rule can be drawn."""
    months = max(1, service.months)
    demand = service.demand if service.months else service.demand * 2
    capacities = [each.capacity for each in role.steps if each.capacity is not None]
    highest = max([*demand, *capacities, role.proposed_capacity or 0])
    step = _round_step(min(highest, _ROOM_SHOWN * max(demand)) / 4)
    top = step * (math.floor(min(highest, _ROOM_SHOWN * max(demand)) / step) + 1)

    def x(month: float) -> float:
        return round(LEFT + (RIGHT - LEFT) * month / months, 1)

    def y(load: float | None) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * min(top if load is None else load, top) / top, 1)

    end = next((each.month for each in role.limits if each.code == "no-fit"), months)
    ends = [*(each.month for each in role.steps[1:]), end]
    stairs = [
        f"{x(at)},{y(each.capacity)}"
        for each, until in zip(role.steps, ends, strict=False)
        for at in (each.month, until)
    ]
    every = next(each for each in (1, 3, 6, 12, 24, 60, 120) if months / each <= 8)
    out = role.runs_out_month
    return Chart(
        " ".join(f"{x(month)},{y(load)}" for month, load in enumerate(demand)),
        " ".join(stairs),
        y(role.proposed_capacity) if role.proposed else None,
        None if out is None else (x(out), y(demand[out])),
        [(x(month), month) for month in range(0, service.months + 1, every)],
        [(y(step * index), f"{step * index:g}×") for index in range(round(top / step) + 1)],
        highest > top or len(capacities) < len(role.steps),
    )


def _round_step(least: float) -> float:
    power = 10.0 ** math.floor(math.log10(least))
    return next(each * power for each in (1, 2, 5, 10) if each * power >= least)
