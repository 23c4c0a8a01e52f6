"""One role through the months: when its fleet grows, and when a proposal or the product runs out."""

from functools import cache
from typing import NamedTuple

from sizer.engine.bisection import first_true, months_of_change
from sizer.engine.duty import Duty, Outlook
from sizer.engine.margin import capacity
from sizer.engine.no_fit import remedies
from sizer.engine.ranking import deciding_duty
from sizer.engine.reconnects import reconnect_time
from sizer.engine.remarks import fleet_warnings
from sizer.engine.search import Search, search
from sizer.engine.solving import solve
from sizer.engine.verdict import shortfalls
from sizer.formula.scope import Caveat
from sizer.model.fleet import Fleet
from sizer.model.proposal import Proposal, ServiceProposal
from sizer.operations import uncertainty
from sizer.operations.check import MISSING, failure
from sizer.operations.sizes import fleet_size
from sizer.results.check import Failure
from sizer.results.forecast import Event, FleetStep, RoleForecast
from sizer.results.plan import NO_FIT


class Searched(NamedTuple):
    """The search for one month's fleet. There is none in a month that doesn't need the role."""

    month: int
    duty: Duty | None
    found: Search | None

    @property
    def nothing_fits(self) -> bool:
        return self.found is not None and self.found.best is None


def last_fit(at_end: Duty) -> Searched:
    """The last month, up to that of `at_end`, in which the role isn't too much for every fleet."""
    outlook, pin = at_end.outlook, at_end.service.pin(at_end.role.name)

    def searched(month: int) -> Searched:
        duty = outlook.at(month).duty() if month >= 0 else None
        return Searched(month, duty, search(duty, pin) if duty else None)

    last = Searched(outlook.month, at_end, search(at_end, pin))
    if last.nothing_fits:
        return searched(first_true(lambda month: searched(month).nothing_fits, -1, outlook.month) - 1)
    return last


def role_forecast(at_end: Duty, last: Searched, proposed: ServiceProposal) -> RoleForecast:
    outlook = at_end.outlook
    steps, limits = _steps(outlook.at(last.month), last.found.best) if last.found and last.found.best else ([], [])
    if last.month < outlook.month and (too_much := outlook.at(last.month + 1).duty()):
        limits.append(Event(last.month + 1, NO_FIT, ". ".join(["nothing fits", *remedies(too_much)])))
    proposal = proposed.roles.get(outlook.role.name)
    capacity_today = None
    if proposal:
        today = outlook.as_deployed(proposal).at(0).at_medians()
        capacity_today = capacity(today, proposal.fleet, today.duty())
    month, cause = _runs_out(outlook, proposal) if proposed.roles else (None, None)
    return RoleForecast(
        steps=steps,
        limits=limits,
        proposed=fleet_size(outlook.as_deployed(proposal).duty(), proposal.fleet) if proposal else None,
        proposed_capacity=capacity_today,
        runs_out_month=month,
        runs_out_on=cause.constraint if cause else None,
        runs_out_message=cause.message + (f" (in {cause.scenario})" if cause.scenario else "") if cause else None,
        band=uncertainty.band(at_end, last.found.best, outlook.month) if last.found and last.found.best else None,
    )


class _Month(NamedTuple):
    """A month's least fleet of the final shape, and its warnings by their cause. `duty` is the deciding one."""

    duty: Duty
    chance: float | None
    fleet: Fleet
    warnings: dict[tuple[str, str], Caveat]


def _steps(outlook: Outlook, final: Fleet) -> tuple[list[FleetStep], list[Event]]:
    @cache
    def solved(month: int) -> _Month | None:
        duty = outlook.at(month).duty()
        return _solve_month(duty, final) if duty else None

    def state(month: int) -> object:
        if not (now := solved(month)):
            return None
        stages = [need.stage() for requirements in now.duty.on(now.fleet) for need in requirements.needs]
        return now.fleet.nodes, now.warnings.keys(), stages

    steps: list[FleetStep] = []
    limits = []
    warned: set[tuple[str, str]] = set()
    for month in months_of_change(state, outlook.month):
        if not (now := solved(month)):
            continue
        before = steps[-1] if steps else None
        if not before or now.fleet.nodes != before.nodes:
            size = fleet_size(now.duty, now.fleet)
            if before and before.nodes > 1 and size.scale_out != before.scale_out:
                message = f"{before.scale_out_label} scale-out ends; {size.nodes} nodes need {size.scale_out_label}"
                limits.append(Event(month, "scale-out", message))
            holds = capacity(now.duty.outlook.at_medians(), now.fleet, now.duty)
            reconnect = reconnect_time(now.duty, now.fleet)
            steps.append(FleetStep(**vars(size), month=month, capacity=holds, reconnect=reconnect, chance=now.chance))
        new = [caveat for cause, caveat in now.warnings.items() if cause not in warned]
        limits += [Event(month, caveat.code, caveat.message) for caveat in new if month]
        warned.update(now.warnings)
    return steps, limits


def _solve_month(duty: Duty, final: Fleet) -> _Month:
    fleet = solve(duty, final.shape, duty.service.pin(duty.role.name).nodes)
    if shortfalls(duty, fleet):  # only a profile whose needs fall as demand rises gets here
        fleet = final
    chance, duty = uncertainty.chance(duty, fleet), deciding_duty(duty, fleet)
    warnings: dict[tuple[str, str], Caveat] = {}
    for requirements in duty.on(fleet):
        for caveat in fleet_warnings(duty, requirements, fleet, requirements.fleet_scope(fleet)):
            warnings.setdefault((caveat.code, caveat.about), caveat)
    return _Month(duty=duty, chance=chance, fleet=fleet, warnings=warnings)


def _runs_out(outlook: Outlook, proposal: Proposal | None) -> tuple[int | None, Failure | None]:
    """The first month in which the proposal fails, and why. Every month is judged, so that none is passed over."""
    for month in range(outlook.month + 1):
        if proposal is None:
            if outlook.at(month).duty():
                return month, MISSING
        elif (duty := outlook.as_deployed(proposal).at(month).duty()) and (missed := shortfalls(duty, proposal.fleet)):
            return month, failure(missed[0])
    return None, None
