"""One role through the months: when its fleet grows, and when a proposal or the product runs out."""

from dataclasses import replace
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
    """`at_end` is of the last month that needs the role."""
    outlook = at_end.outlook.at(at_end.outlook.cases.month_of(at_end.service))
    steps, limits = _steps(outlook.at(last.month), last.found.best) if last.found and last.found.best else ([], [])
    if not any(event.code == NO_FIT for event in limits):
        if last.month < at_end.outlook.month and (too_much := outlook.at(last.month + 1).duty()):
            limits.append(_no_fit(too_much))
        elif steps and last.month < outlook.month:
            steps.append(_none_needed(steps[-1], last.month + 1))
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


def _no_fit(duty: Duty) -> Event:
    return Event(duty.outlook.month, NO_FIT, ". ".join(["nothing fits", *remedies(duty)]))


def _none_needed(before: FleetStep, month: int) -> FleetStep:
    cost = None if before.monthly_cost is None else 0
    return replace(before, month=month, nodes=0, monthly_cost=cost, capacity=0, reconnect=None, chance=None)


def _fleet_for(duty: Duty, final: Fleet) -> Fleet | None:
    """The month's least fleet of the final shape. Where an earlier month needs more of a node, any that holds."""
    pin = duty.service.pin(duty.role.name)
    fleet = solve(duty, final.shape, pin.nodes)
    return search(duty, pin).best if shortfalls(duty, fleet) else fleet


def _warnings(deciding: Duty, fleet: Fleet) -> dict[tuple[str, str], Caveat]:
    """By their cause."""
    warnings: dict[tuple[str, str], Caveat] = {}
    for requirements in deciding.on(fleet):
        for caveat in fleet_warnings(deciding, requirements, fleet, requirements.fleet_scope(fleet)):
            warnings.setdefault((caveat.code, caveat.about), caveat)
    return warnings


def _steps(outlook: Outlook, final: Fleet) -> tuple[list[FleetStep], list[Event]]:
    def state(month: int) -> object:
        duty = outlook.at(month).duty()
        fleet = duty and _fleet_for(duty, final)
        return duty and fleet and (fleet, _warnings(deciding_duty(duty, fleet), fleet).keys())

    steps: list[FleetStep] = []
    limits: list[Event] = []
    warned: set[tuple[str, str]] = set()
    last = None
    for month in months_of_change(state, outlook.month) if outlook.only_grows else range(outlook.month + 1):
        if not (duty := outlook.at(month).duty()):
            steps += [_none_needed(steps[-1], month)] if last else []
            last = None
            continue
        if not (fleet := _fleet_for(duty, final)):
            return steps, [*limits, _no_fit(duty)]
        deciding = deciding_duty(duty, fleet)
        if fleet != last:
            size = fleet_size(deciding, fleet)
            if last and last.nodes > 1 and size.scale_out != steps[-1].scale_out:
                message = f"{steps[-1].scale_out_label} scale-out ends; {size.nodes} nodes need {size.scale_out_label}"
                limits.append(Event(month, "scale-out", message))
            holds = capacity(deciding.outlook.at_medians(), fleet, deciding)
            reconnect, chance = reconnect_time(deciding, fleet), uncertainty.chance(duty, fleet)
            steps.append(FleetStep(**vars(size), month=month, capacity=holds, reconnect=reconnect, chance=chance))
        warnings, last = _warnings(deciding, fleet), fleet
        limits += [
            Event(month, one.code, one.message) for cause, one in warnings.items() if month and cause not in warned
        ]
        warned.update(warnings)
    return steps, limits


def _runs_out(outlook: Outlook, proposal: Proposal | None) -> tuple[int | None, Failure | None]:
    """The first month in which the proposal fails, and why. Every month is judged, so that none is passed over."""
    for month in range(outlook.month + 1):
        if proposal is None:
            if outlook.at(month).duty():
                return month, MISSING
        elif (duty := outlook.as_deployed(proposal).at(month).duty()) and (missed := shortfalls(duty, proposal.fleet)):
            return month, failure(missed[0])
    return None, None
