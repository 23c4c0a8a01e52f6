"""The result of `forecast`. Months count from now, which is 0. With ranges, loads and capacities are at the medians."""

from dataclasses import dataclass

from sizer.results.check import JudgedFleet
from sizer.results.plan import FleetSize, Plan, Reconnect, Totals


@dataclass(frozen=True)
class FleetStep(FleetSize):
    """`capacity` is the load that the fleet holds, as a multiple of today's; null if none limits it."""

    month: int
    capacity: float | None
    reconnect: Reconnect | None = None  # under the load of `month`
    chance: float | None = None  # likewise


@dataclass(frozen=True, kw_only=True)
class Upgrade(JudgedFleet):
    """A fleet to have by `month`. `added_nodes` is null unless it keeps the nodes before it."""

    month: int
    capacity: float | None
    reconnect: Reconnect | None
    chance: float | None
    added_nodes: int | None


@dataclass(frozen=True)
class Event:
    """A limit that is reached, or a warning that first applies, in that month."""

    month: int
    code: str
    message: str


@dataclass(frozen=True)
class RoleForecast:
    """A role's planned fleets, and the month in which the proposed one first fails."""

    steps: list[FleetStep]
    limits: list[Event]
    proposed: FleetSize | None
    proposed_capacity: float | None
    runs_out_month: int | None
    runs_out_on: str | None
    runs_out_message: str | None
    # With ranges: each month's load in a light draw, and in the one at the confidence.
    band: list[tuple[float, float]] | None = None
    # With a proposal: that fleet and each one after it, and the month from which none holds.
    upgrades: list[Upgrade] | None = None
    upgrades_end_month: int | None = None


@dataclass(frozen=True)
class ServiceForecast:
    """`demand` has each month's load, as a multiple of today's."""

    months: int
    demand: list[float]
    roles: dict[str, RoleForecast]
    history: list[tuple[float, float]] | None = (
        None  # the same of observed peaks, after their months, which are below 0
    )


@dataclass(frozen=True)
class MonthTotals(Totals):
    """All the fleets together, from `month` on."""

    month: int


@dataclass(frozen=True)
class Forecast:
    """`final` is each role's last fleet, with the warnings and notes. `totals` ends where a role stops fitting."""

    format_version: int
    name: str
    services: dict[str, ServiceForecast]
    totals: list[MonthTotals]
    final: Plan
    upgrade_totals: list[MonthTotals] | None = None  # by each role's `upgrades`, where any has them
