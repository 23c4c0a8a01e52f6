"""A forecast's totals. They run to the end of the longest growth period, and agree there with `plan --at`."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from sizer.engine.cases import Cases
from sizer.engine.duty import duties
from sizer.engine.remarks import Remarks
from sizer.errors import InputError
from sizer.model.proposal import ServiceProposal
from sizer.model.workload import Service
from sizer.operations.sizes import totals
from sizer.operations.timeline import last_fit, role_forecast
from sizer.quantity import display
from sizer.results.forecast import FleetStep, MonthTotals, RoleForecast, Upgrade
from sizer.results.plan import NO_FIT


class Fleets(NamedTuple):
    """One role's fleets in turn, and the month from which it has none."""

    steps: Sequence[FleetStep | Upgrade]
    ends: int | None

    @classmethod
    def of(cls, role: RoleForecast) -> "Fleets":
        return cls(role.steps, next((event.month for event in role.limits if event.code == NO_FIT), None))

    def in_month(self, month: int) -> FleetStep | Upgrade | None:
        taken = bisect_right(self.steps, month, key=lambda step: step.month)
        return self.steps[taken - 1] if taken else None


def fleets_through(
    longest: Cases, service: Service, roles: dict[str, RoleForecast], *, own_end: int, remarks: Remarks
) -> dict[str, Fleets]:
    """A service's fleets, carried on past its own growth period. A note says so where that changes them."""
    own = {name: Fleets.of(role) for name, role in roles.items()}
    end = longest.month_of(service)
    if own_end == end or all(scenario.conditions[service.name].growth.is_flat for scenario in longest.scenarios):
        return own
    lead = f"its growth period ends at month {own_end}, and the monthly totals"
    try:
        further = {
            duty.role.name: Fleets.of(role_forecast(duty, last_fit(duty), ServiceProposal({})))
            for duty in duties(longest, service, or_earlier=True)
        }
    except InputError:
        remarks.note(None, "grows-on", f"{lead} end there, since by month {end} its load is past sizer's limits")
        return own | {"": Fleets([], ends=own_end + 1)}
    for name, later in further.items():
        before = own.get(name, Fleets([], None))
        own[name] = carried_on = _carried_on(before, later, own_end + 1)
        if carried_on.ends != before.ends:
            remarks.note(name, "grows-on", f"{lead} end where it outgrows every fleet, in month {carried_on.ends}")
        elif carried_on.steps != before.steps:
            last = carried_on.steps[-1]
            fleet = f"{last.nodes:,} × {display.digits(last.vcpu)} vCPU"
            remarks.note(name, "grows-on", f"{lead} have it growing on at that rate, to {fleet} by month {end}")
    return own


def _carried_on(own: Fleets, later: Fleets, month: int) -> Fleets:
    """`own` before that month, and `later` from then on."""
    if own.ends is not None:
        return own
    steps = list(own.steps)
    if (first := later.in_month(month)) and not (steps and totals([first]) == totals(steps[-1:])):
        steps.append(replace(first, month=month))
    return Fleets([*steps, *(step for step in later.steps if step.month > month)], later.ends)


def monthly_totals(roles: list[Fleets]) -> list[MonthTotals]:
    """For each month in which some fleet changes, until one of them no longer fits."""
    months = sorted({step.month for role in roles for step in role.steps})
    if ends := [role.ends for role in roles if role.ends is not None]:
        months = [month for month in months if month < min(ends)]
    return [
        MonthTotals(**vars(totals(filter(None, (role.in_month(month) for role in roles)))), month=month)
        for month in months
    ]
