"""`forecast`: each service's fleets month by month, and their totals."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from sizer.engine.assumptions import assumptions
from sizer.engine.cases import Cases
from sizer.engine.duty import duties
from sizer.engine.remarks import Remarks
from sizer.engine.search import require_prices
from sizer.limits import FORMAT_VERSION
from sizer.model.proposal import ServiceProposal
from sizer.model.workload import Service, Workload
from sizer.operations.blame import blaming
from sizer.operations.monthly_totals import Fleets, fleets_through, monthly_totals
from sizer.operations.plan import service_plan, whole_plan
from sizer.operations.role_plan import role_plan
from sizer.operations.seen import past_loads
from sizer.operations.sized_load import SizedLoad
from sizer.operations.timeline import last_fit, role_forecast
from sizer.operations.upgrades import carried_on, upgrade_path, warn_of_last_fleet
from sizer.progress import Track, untracked
from sizer.proposals.pairing import pair
from sizer.results.forecast import Forecast, ServiceForecast
from sizer.results.plan import ServicePlan


def forecast(
    workload: Workload,
    *,
    months: int | None = None,
    scenario: str | None = None,
    against: Sequence[str] = (),
    explain: bool = False,
    track: Track = untracked,
) -> Forecast:
    cases = Cases(workload, months, scenario)
    [(_, proposals)] = pair([workload], against, required=bool(against))
    longest = Cases(workload, max(map(cases.month_of, workload.services.values())), scenario)
    services, finals = {}, {}
    fleets: list[Fleets] = []
    upgraded: list[Fleets] = []
    for name, service in track(workload.services.items(), "forecasting"):
        with blaming(service):
            one = _one_service(cases, longest, service, proposals.get(name, ServiceProposal({})), explain=explain)
        services[name], finals[name] = one.forecast, one.final
        fleets += one.fleets.values()
        upgraded += (one.fleets | one.upgraded).values()
    return Forecast(
        format_version=FORMAT_VERSION,
        name=workload.name,
        services=services,
        totals=monthly_totals(fleets),
        final=whole_plan(cases, finals),
        upgrade_totals=monthly_totals(upgraded) if any(proposed.roles for proposed in proposals.values()) else None,
    )


class _OneService(NamedTuple):
    """`fleets` are the planned ones, and `upgraded` start from the proposals. Both run through the longest period."""

    forecast: ServiceForecast
    final: ServicePlan
    fleets: dict[str, Fleets]
    upgraded: dict[str, Fleets]


def _one_service(
    cases: Cases, longest: Cases, service: Service, proposed: ServiceProposal, *, explain: bool
) -> _OneService:
    remarks, load = Remarks(cases, service), SizedLoad(cases, service)
    roles, plans, upgraded = {}, {}, {}
    for duty in duties(cases, service, or_earlier=True):
        name = duty.role.name
        require_prices(duty)
        last = last_fit(duty)
        outlook = duty.outlook.at(cases.month_of(service))
        if last.duty and last.found and duty.outlook.month == outlook.month:
            plans[name] = role_plan(last.duty, last.found, remarks, load, explain=explain)
        else:
            load.add(duty)
        roles[name] = role_forecast(duty, last, proposed)
        if (proposal := proposed.roles.get(name)) and (deployed := duty.outlook.as_deployed(proposal).duty()):
            for assumed in assumptions(deployed, proposal):
                remarks.note(name, "assumed", f"in the proposal, {assumed.message}")
            final = last.found.best if last.found else None
            path = upgrade_path(outlook, proposal, roles[name].runs_out_month, final)
            roles[name] = replace(roles[name], upgrades=path.steps, upgrades_end_month=path.ends)
            warn_of_last_fleet(path, outlook, remarks)
            path = carried_on(path, outlook.at(longest.month_of(service)), outlook.month, final)
            upgraded[name] = Fleets(path.steps, path.ends)
    remarks.on_proposal(proposed)
    end, growth = cases.month_of(service), cases.leading(service).growth
    fleets = fleets_through(longest, service, roles, own_end=end, remarks=remarks)
    demand = [round(float(growth.factor(month)), 6) for month in range(end + 1)]
    history = past_loads(service.history) if service.history else None
    return _OneService(
        forecast=ServiceForecast(months=end, demand=demand, roles=roles, history=history),
        final=service_plan(cases, service, plans, remarks=remarks, load=load),
        fleets=fleets,
        upgraded=upgraded,
    )
