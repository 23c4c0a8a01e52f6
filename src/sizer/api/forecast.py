"""`forecast`: each service's fleets month by month, and their totals."""

from bisect import bisect_right
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from sizer.api.selection import Selection, select
from sizer.codes import PROPOSAL_UNREAD
from sizer.errors import Diagnostics, InputError
from sizer.limits import FORMAT_VERSION
from sizer.model.proposal import ServiceProposal
from sizer.model.workload import History, Service, Workload
from sizer.progress import Track, untracked
from sizer.quantity import display, times
from sizer.quantity.units import scalar
from sizer.reading import files
from sizer.reading.files import FilePath
from sizer.results import (
    NO_FIT,
    Budget,
    Forecast,
    MonthTotals,
    Order,
    ServiceForecast,
    totals,
)
from sizer.roles import bill, summaries
from sizer.roles.bill import Charge
from sizer.roles.decision import Decision
from sizer.roles.diagnostics import ServiceDiagnostics
from sizer.roles.orders import Needs, orders_for
from sizer.roles.plan_results import Pooled, ServiceRoles, service_roles, whole_plan
from sizer.roles.projection import NO_FLEETS, FleetSteps, RoleProjection, joined_at, planned_fleets, project_role

if TYPE_CHECKING:
    from sizer.pools.years import PoolYears


_LIKELY = Fraction(1, 2)


class _ServiceProjection(NamedTuple):
    """One service through the months.

    `planned` and `upgraded` are for the totals, and so run on to the longest period of any service.
    """

    service: Service
    result: ServiceForecast
    final: ServiceRoles
    planned: dict[str, FleetSteps]
    upgraded: dict[str, FleetSteps]
    totals_end: int


def forecast(
    workload: Workload,
    *,
    months: int | None = None,
    scenario: str | None = None,
    against: FilePath | Iterable[FilePath] | None = None,
    only: Collection[str] = (),
    explain: bool = False,
    track: Track = untracked,
) -> Forecast:
    """Give each role's fleet month by month, by default through its service's growth period."""
    paths = files.paths(against)
    [selection] = select([workload], against=paths, only=only, month=months, scenario=scenario, is_gate=bool(paths))
    longest = max(service.month for service in selection.asked_about.values())
    years, likely_years = _pool_years(selection, longest, explain=explain)
    proposals = {name: _if_read_whole(selection.deployment.proposals[name]) for name in selection.asked_about}

    def forecast_service(service: Service) -> _ServiceProjection:
        proposed = proposals[service.name]
        running = (years.hosted(service) if years else service).running(proposed)
        return _project_service(running, proposed, longest, years, is_whole=selection.is_whole, explain=explain)

    projections = selection.for_each_service(forecast_service, track, "forecasting")
    end = min(projection.totals_end for projection in projections.values())
    planned = [fleets for projection in projections.values() for fleets in projection.planned.values()]
    upgraded = [
        fleets for projection in projections.values() for fleets in (projection.planned | projection.upgraded).values()
    ]
    has_proposals = any(proposed.roles for proposed in proposals.values())
    finals = [projection.final for projection in projections.values()]
    sites = len(workload.sites) or 1
    orders = _orders(projections.values(), years, workload, longest)
    return Forecast(
        format_version=FORMAT_VERSION,
        name=workload.name,
        services={name: projection.result for name, projection in projections.items()},
        totals=_monthly_totals(planned, years, end, sites),
        final=whole_plan(workload, scenario, finals, years.last if years else Pooled()),
        upgrade_totals=_monthly_totals(upgraded, years, end, sites) if has_proposals else None,
        budget=_budget(projections.values(), years, likely_years, orders, longest, sites) if end == longest else None,
        orders=orders,
        pools=years.result() if years else {},
    )


def _if_read_whole(proposed: ServiceProposal) -> ServiceProposal:
    """Return the proposal with no fleets if a role of it couldn't be read, since that role would seem missing."""
    return proposed._replace(roles={}) if any(note.code == PROPOSAL_UNREAD for note in proposed.notes) else proposed


def _pool_years(selection: Selection, months: int, *, explain: bool) -> "tuple[PoolYears | None, PoolYears | None]":
    """Plan the pools year by year, at the policy's confidence and at 50%. A workload with no pools has neither."""
    if not selection.deployment.pools:
        return None, None
    from sizer.pools.results import PoolPlanner  # a workload with no pool loads no code for one
    from sizer.pools.years import PoolYears

    planner = PoolPlanner(selection.deployment, is_whole=selection.is_whole)
    years = PoolYears(planner, selection.services, months, explain=explain)
    if not any(service.ranges for service in selection.services.values()):
        return years, years
    likely = {name: service.at_confidence(_LIKELY) for name, service in selection.services.items()}
    return years, PoolYears(planner, likely, months, explain=False)


def _orders(
    projections: Collection[_ServiceProjection], years: "PoolYears | None", workload: Workload, months: int
) -> list[Order]:
    """Return the orders. A pool's hosts, and what runs on them, are needed from the start of their year."""
    sites = len(workload.sites) or 1

    def needs(changes: Iterable[int], charges_in: Callable[[int], Sequence[Charge]], *, is_yearly: bool) -> Needs:
        return {max(0, month - is_yearly): [charge.times(sites) for charge in charges_in(month)] for month in changes}

    every = [needs(years.plans, years.charges_in, is_yearly=True)] if years else []
    for projection in projections:
        for role in projection.planned.values():
            every.append(
                needs((step.month for step in role.steps), role.charges_in, is_yearly=bool(projection.service.pool))
            )
    return orders_for(every, workload.pools, months)


def _budget(
    projections: Collection[_ServiceProjection], years: "PoolYears | None", likely_years: "PoolYears | None",
    orders: Sequence[Order], months: int, sites: int,
) -> Budget | None:  # fmt: skip
    planned = [fleets for projection in projections for fleets in projection.planned.values()]
    if not (charges := _charges_by_month(planned, years, sites)) or (costs := _yearly_costs(charges, months)) is None:
        return None
    likely_fleets = [
        fleets for projection in projections for fleets in _likely_fleets(projection, likely_years, months)
    ]
    if (likely_costs := _yearly_costs(_charges_by_month(likely_fleets, likely_years, sites), months)) is None:
        return None
    running = {month: [charge.running for charge in own] for month, own in charges.items()}
    cash = _yearly_costs(running, months) or []
    for order in orders if cash else ():
        cash[order.year(len(cash))] += order.amount
    return Budget(
        likely=round(sum(likely_costs), 2),
        at_confidence=round(sum(costs), 2),
        years=costs,
        cash_years=[round(cost, 2) for cost in cash],
        running=[charge.line for charge in running[0] if charge.cost],
    )


def _charges_by_month(roles: list[FleetSteps], years: "PoolYears | None", sites: int) -> dict[int, list[Charge]]:
    """Return all the charges from each month in which any changes. There are none if anything stops fitting."""
    if any(role.ends is not None for role in roles) or (years and years.no_fit):
        return {}
    holders: list[FleetSteps | PoolYears] = [*([years] if years else []), *roles]
    changes = sorted({0, *(step.month for role in roles for step in role.steps), *(years.plans if years else ())})
    return {month: [charge.times(sites) for one in holders for charge in one.charges_in(month)] for month in changes}


def _yearly_costs(charges: Mapping[int, Sequence[Charge]], months: int) -> list[float] | None:
    """Return each year's cost, from month 1 on, or None if there are no charges or anything lacks a price."""
    changes, costs = list(charges), [bill.exact_total(own) for own in charges.values()]
    if not costs or None in costs:
        return None
    monthly = [costs[bisect_right(changes, month) - 1] for month in range(months + 1)]
    return [bill.money(sum(filter(None, monthly[first : first + 12]))) for first in range(1, months + 1, 12)]


def _project_service(
    service: Service, proposed: ServiceProposal, longest: int, years: "PoolYears | None", *, is_whole: bool,
    explain: bool,
) -> _ServiceProjection:  # fmt: skip
    strategies = summaries.needed_roles(service, is_whole=is_whole, or_earlier=True)
    judges = [strategy.judge for strategy in strategies]
    projections = {strategy.judge.role.name: project_role(strategy, proposed, longest) for strategy in strategies}
    if years and service.pool:
        projections = {
            role: _by_year(projection, years, service.name, role) for role, projection in projections.items()
        }
    decisions = [Decision.of(role.outcome) for role in projections.values() if role.outcome]
    ended = [case for judge in judges if not projections[judge.role.name].outcome for case in judge.cases]
    final = service_roles(decisions, ServiceDiagnostics(service), explain=explain, other_cases=ended)
    for projection in projections.values():
        final.diagnostics.add(projection.diagnostics.warnings, projection.diagnostics.notes)
    final.diagnostics.add(proposed.warnings, proposed.notes)

    planned, totals_end = {name: projection.planned for name, projection in projections.items()}, longest
    if service.month < longest and not all(scenario.conditions.growth.is_flat for scenario in service.scenarios):
        planned, totals_end = _grown_on(service, planned, longest, final.diagnostics)
    result = ServiceForecast(
        months=service.month,
        demand=[round(float(scalar(service.growth.factor(month))), 6) for month in range(service.month + 1)],
        roles={name: projection.result for name, projection in projections.items()},
        history=_past_loads(service.history) if service.history else None,
    )
    upgraded = {name: projection.upgraded for name, projection in projections.items() if projection.upgraded}
    return _ServiceProjection(service, result, final, planned, upgraded, totals_end)


def _by_year(projection: RoleProjection, years: "PoolYears", service: str, role: str) -> RoleProjection:
    """Return the projection of a role on a pool. Its fleets are those that each year's hosts are bought for."""
    planned, last = years.steps(service, role), years.decision(service, role)
    events = [event for event in projection.result.limits if event.code != NO_FIT] + planned.events
    return projection._replace(
        result=replace(projection.result, steps=planned.steps, limits=events),
        outcome=last.outcome if last else None,
        planned=FleetSteps.planned(planned),
    )


def _grown_on(
    service: Service, planned: dict[str, FleetSteps], end: int, diagnostics: Diagnostics
) -> tuple[dict[str, FleetSteps], int]:
    """The planned fleets past the service's own period, and the month that they reach. It notes where they change."""
    note, planned = partial(diagnostics.note, "grows-on"), planned.copy()
    lead = f"its growth period ends at month {service.month}, and the monthly totals"
    try:
        further = planned_fleets(service._replace(month=end))
    except InputError:
        note(f"{lead} end there, since by month {end} its load is past sizer's limits")
        return planned, service.month
    for name, later in further.items():
        before = planned.get(name, NO_FLEETS)
        planned[name] = joined = joined_at(before, later, service.month + 1)
        if joined.ends != before.ends:
            note(f"{lead} end where it outgrows every fleet, in month {joined.ends}", role=name)
        elif joined.steps != before.steps:
            fleet = f"{joined.steps[-1].nodes:,} × {display.digits(joined.steps[-1].vcpu)} vCPU"
            note(f"{lead} have it growing on at that rate, to {fleet} by month {end}", role=name)
    return planned, end


def _likely_fleets(projection: _ServiceProjection, years: "PoolYears | None", longest: int) -> Iterable[FleetSteps]:
    """Return the service's planned fleets at 50% confidence."""
    if years and projection.service.pool:
        return [FleetSteps.planned(years.steps(projection.service.name, role)) for role in projection.planned]
    if not projection.service.ranges:
        return projection.planned.values()
    service = projection.service.at_confidence(_LIKELY)
    own = planned_fleets(service)
    further = planned_fleets(service._replace(month=longest)) if service.month < longest else {}
    joined = {name: joined_at(own.get(name, NO_FLEETS), later, service.month + 1) for name, later in further.items()}
    return (own | joined).values()


def _monthly_totals(roles: list[FleetSteps], years: "PoolYears | None", end: int, sites: int) -> list[MonthTotals]:
    """Return the totals of each month up to `end` in which some fleet or pool changes, until a role no longer fits."""
    end = min([end, *(role.ends - 1 for role in roles if role.ends is not None)])
    plans, found = years.plans if years else {0: Pooled()}, []
    for month in sorted({step.month for role in roles for step in role.steps}.union(plans if years else ())):
        pooled = plans[max(start for start in plans if start <= month)]
        fleets = filter(None, (role.in_month(month) for role in roles))
        if month <= end:
            in_all = pooled.with_disks(totals(fleets, pooled.pools.values(), sites), sites)
            found.append(MonthTotals(**vars(in_all), month=month))
    return found


def _past_loads(history: History) -> list[tuple[float, float]]:
    """The middle of each part of the history, in months before its end, and that part's peak."""
    months = 12 * times.seconds_between(history.start, history.end) / times.YEAR
    parts = len(history.outline)
    return [(round(months * ((part + 0.5) / parts - 1), 3), load) for part, load in enumerate(history.outline) if load]
