"""`forecast`: each service's fleets month by month, and their totals."""

from bisect import bisect_right

from sizer.engine.cases import Cases, growth_factor
from sizer.engine.duty import duties
from sizer.engine.remarks import Remarks
from sizer.engine.search import require_prices
from sizer.limits import FORMAT_VERSION
from sizer.model.proposal import ServiceProposal
from sizer.model.workload import Workload
from sizer.operations.plan import service_plan, whole_plan
from sizer.operations.role_plan import role_plan
from sizer.operations.sizes import totals
from sizer.operations.timeline import last_fit, role_forecast
from sizer.progress import Track, untracked
from sizer.proposals.pairing import pair
from sizer.results.forecast import NO_FIT, FleetStep, Forecast, MonthTotals, RoleForecast, ServiceForecast


def forecast(
    workload: Workload,
    *,
    months: int | None = None,
    scenario: str | None = None,
    against: str | None = None,
    explain: bool = False,
    track: Track = untracked,
) -> Forecast:
    cases = Cases(workload, months, scenario)
    [(_, proposals)] = pair([workload], against, required=against is not None)
    services, finals = {}, {}
    for service in track(workload.services.values(), "forecasting"):
        proposed = proposals.get(service.name, ServiceProposal({}))
        remarks = Remarks(service)
        roles, plans = {}, {}
        for duty in duties(cases, service):
            require_prices(duty)
            last = last_fit(duty)
            if last.duty and last.found:
                plans[duty.role.name] = role_plan(last.duty, last.found, remarks, explain=explain)
            roles[duty.role.name] = role_forecast(duty, last, proposed)
        for warning in proposed.warnings:
            remarks.warn(None, warning.code, warning.message)
        for note in proposed.notes:
            remarks.note(None, note.code, note.message)
        end, rate = cases.month_of(service), cases.leading(service).growth.rate
        demand = [round(float(growth_factor(rate, month)), 6) for month in range(end + 1)]
        services[service.name] = ServiceForecast(months=end, demand=demand, roles=roles)
        finals[service.name] = service_plan(cases, service, plans, remarks)
    return Forecast(
        format_version=FORMAT_VERSION,
        name=workload.name,
        services=services,
        totals=_totals([role for service in services.values() for role in service.roles.values()]),
        final=whole_plan(cases, finals),
    )


def _totals(roles: list[RoleForecast]) -> list[MonthTotals]:
    """For each month in which some fleet changes, until one of them no longer fits."""
    months = sorted({step.month for role in roles for step in role.steps})
    if ends := [event.month for role in roles for event in role.limits if event.code == NO_FIT]:
        months = [month for month in months if month < min(ends)]
    return [MonthTotals(**vars(totals(_running(roles, month))), month=month) for month in months]


def _running(roles: list[RoleForecast], month: int) -> list[FleetStep]:
    """Each role's fleet in that month. A role that isn't needed yet has none."""
    steps_taken = [bisect_right(role.steps, month, key=lambda step: step.month) for role in roles]
    return [role.steps[taken - 1] for role, taken in zip(roles, steps_taken, strict=True) if taken]
