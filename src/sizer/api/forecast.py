"""`forecast`: each service's fleets month by month, and their totals."""

from bisect import bisect_right
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache, partial
from typing import TYPE_CHECKING, NamedTuple

from sizer.api.selection import Selection, select
from sizer.codes import PROPOSAL_UNREAD
from sizer.engine.judge import Judge
from sizer.engine.problem import SizingProblem
from sizer.engine.rules import rule_load
from sizer.engine.strategies import RoleOutcome, Strategy, strategies_of
from sizer.engine.uncertainty import judge_for
from sizer.engine.usage import node_claims
from sizer.errors import Diagnostics, InputError
from sizer.limits import FORMAT_VERSION
from sizer.model.fleet import Fleet
from sizer.model.proposal import Proposal, ServiceProposal
from sizer.model.workload import History, Service, Workload
from sizer.progress import Track, untracked
from sizer.quantity import display, times
from sizer.quantity.units import Number, read_unit, scalar
from sizer.reading import files
from sizer.reading.files import FilePath
from sizer.results import (
    NO_FIT,
    Budget,
    FleetStep,
    Forecast,
    MainLoad,
    MonthTotals,
    RoleForecast,
    ServiceForecast,
    Upgrade,
    totals,
)
from sizer.roles import bill, summaries, timeline
from sizer.roles.decision import Decision, require_prices
from sizer.roles.diagnostics import ServiceDiagnostics, assumptions, fleet_warnings
from sizer.roles.plan_results import Pooled, ServiceRoles, service_roles, whole_plan

if TYPE_CHECKING:
    from sizer.pools.years import PoolYears


class _Fleets(NamedTuple):
    """One role's fleets in turn, and the month from which it has none."""

    steps: Sequence[FleetStep | Upgrade]
    ends: int | None
    costs: Mapping[int, Number | None] = {}  # of each planned fleet, exactly, by its month

    @classmethod
    def planned(cls, planned: timeline.Timeline) -> "_Fleets":
        ends = next((event.month for event in planned.events if event.code == NO_FIT), None)
        return cls(planned.steps, ends, planned.costs)

    def cost_in(self, month: int) -> Number | None:
        step = self.in_month(month)
        return self.costs[step.month] if step and step.nodes else 0

    def in_month(self, month: int) -> FleetStep | Upgrade | None:
        taken = bisect_right(self.steps, month, key=lambda step: step.month)
        return self.steps[taken - 1] if taken else None


_NONE = _Fleets([], None)
_LIKELY = Fraction(1, 2)


class _RoleCourse(NamedTuple):
    """One role through the months. It has an `outcome` if it has a fleet in the last month."""

    result: RoleForecast
    outcome: RoleOutcome | None
    planned: _Fleets
    upgraded: _Fleets | None
    diagnostics: Diagnostics


class _ServiceCourse(NamedTuple):
    """One service through the months.

    `planned` and `upgraded` are for the totals, and so run on to the longest period of any service.
    """

    service: Service
    result: ServiceForecast
    final: ServiceRoles
    planned: dict[str, _Fleets]
    upgraded: dict[str, _Fleets]
    totals_end: int


def _planned_fleets(service: Service) -> dict[str, _Fleets]:
    return {
        strategy.judge.role.name: _Fleets.planned(timeline.planned_steps(strategy, timeline.last_fit(strategy)))
        for strategy in strategies_of(service, or_earlier=True)
    }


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

    def forecast_service(service: Service) -> _ServiceCourse:
        proposed = proposals[service.name]
        running = (years.hosted(service) if years else service).running(proposed)
        return _service_course(running, proposed, longest, years, is_whole=selection.is_whole, explain=explain)

    courses = selection.for_each_service(forecast_service, track, "forecasting")
    end = min(course.totals_end for course in courses.values())
    planned = [fleets for course in courses.values() for fleets in course.planned.values()]
    upgraded = [fleets for course in courses.values() for fleets in (course.planned | course.upgraded).values()]
    has_proposals = any(proposed.roles for proposed in proposals.values())
    finals = [course.final for course in courses.values()]
    return Forecast(
        format_version=FORMAT_VERSION,
        name=workload.name,
        services={name: course.result for name, course in courses.items()},
        totals=_monthly_totals(planned, years, end),
        final=whole_plan(workload, scenario, finals, years.last if years else Pooled()),
        upgrade_totals=_monthly_totals(upgraded, years, end) if has_proposals else None,
        budget=_budget(courses.values(), years, likely_years, longest) if end == longest else None,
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


def _budget(
    courses: Collection[_ServiceCourse], years: "PoolYears | None", likely_years: "PoolYears | None", months: int
) -> Budget | None:
    costs = _yearly_costs([fleets for course in courses for fleets in course.planned.values()], years, months)
    if costs is None:
        return None
    likely_fleets = [fleets for course in courses for fleets in _likely_fleets(course, likely_years, months)]
    likely_costs = _yearly_costs(likely_fleets, likely_years, months)
    return None if likely_costs is None else Budget(round(sum(likely_costs), 2), round(sum(costs), 2), costs)


def _yearly_costs(roles: list[_Fleets], years: "PoolYears | None", months: int) -> list[float] | None:
    """Return each year's cost, from month 1 on, or None if anything lacks a price or stops fitting."""
    if any(role.ends is not None for role in roles) or (years and years.no_fit):
        return None

    @cache
    def cost_from(change: int) -> Number | None:
        costs = [*(role.cost_in(change) for role in roles), years.hosts_cost(change) if years else 0]
        return None if None in costs else sum(filter(None, costs))

    changes = sorted({0, *(step.month for role in roles for step in role.steps), *(years.plans if years else ())})
    monthly = [cost_from(changes[bisect_right(changes, month) - 1]) for month in range(months + 1)]
    if None in monthly:
        return None
    return [bill.money(sum(filter(None, monthly[first : first + 12]))) for first in range(1, months + 1, 12)]


def _service_course(
    service: Service, proposed: ServiceProposal, longest: int, years: "PoolYears | None", *, is_whole: bool,
    explain: bool,
) -> _ServiceCourse:  # fmt: skip
    strategies = summaries.needed_roles(service, is_whole=is_whole, or_earlier=True)
    judges = [strategy.judge for strategy in strategies]
    courses = {strategy.judge.role.name: _role_course(strategy, proposed, longest) for strategy in strategies}
    if years and service.pool:
        courses = {role: _by_year(course, years, service.name, role) for role, course in courses.items()}
    decisions = [Decision.of(role_course.outcome) for role_course in courses.values() if role_course.outcome]
    ended = [case for judge in judges if not courses[judge.role.name].outcome for case in judge.cases]
    final = service_roles(decisions, ServiceDiagnostics(service), explain=explain, other_cases=ended)
    for course in courses.values():
        final.diagnostics.add(course.diagnostics.warnings, course.diagnostics.notes)
    final.diagnostics.add(proposed.warnings, proposed.notes)

    planned, totals_end = {name: course.planned for name, course in courses.items()}, longest
    if service.month < longest and not all(scenario.conditions.growth.is_flat for scenario in service.scenarios):
        planned, totals_end = _grown_on(service, planned, longest, final.diagnostics)
    result = ServiceForecast(
        months=service.month,
        demand=[round(float(scalar(service.growth.factor(month))), 6) for month in range(service.month + 1)],
        roles={name: course.result for name, course in courses.items()},
        history=_past_loads(service.history) if service.history else None,
    )
    upgraded = {name: course.upgraded for name, course in courses.items() if course.upgraded}
    return _ServiceCourse(service, result, final, planned, upgraded, totals_end)


def _by_year(course: _RoleCourse, years: "PoolYears", service: str, role: str) -> _RoleCourse:
    """Return the course of a role on a pool, whose planned fleets are those that each year's hosts are bought for."""
    planned, last = years.steps(service, role), years.decision(service, role)
    events = [event for event in course.result.limits if event.code != NO_FIT] + planned.events
    return course._replace(
        result=replace(course.result, steps=planned.steps, limits=events),
        outcome=last.outcome if last else None,
        planned=_Fleets.planned(planned),
    )


def _role_course(strategy: Strategy, proposed: ServiceProposal, longest: int) -> _RoleCourse:
    judge = strategy.judge
    problem, diagnostics = judge.problem.as_deployed, Diagnostics()
    require_prices(problem)
    last = timeline.last_fit(strategy)
    planned = timeline.planned_steps(strategy, last)
    proposal = proposed.roles.get(judge.role.name)
    deployed = problem._replace(proposal=proposal)
    month, cause = (proposed.roles and timeline.runs_out(deployed)) or (None, None)
    band = judge.band(last.fleet, problem.month) if last.fleet else None
    path = _upgrade_path(judge, proposal, month, last.fleet, diagnostics) if proposal else None
    result = RoleForecast(
        steps=planned.steps,
        limits=planned.events,
        proposed=summaries.fleet_size(judge_for(deployed), proposal.fleet) if proposal else None,
        proposed_capacity=timeline.capacity(deployed._replace(month=0), proposal.fleet) if proposal else None,
        runs_out_month=month,
        runs_out_on=cause.constraint if cause else None,
        runs_out_message=cause.message + (f" (in {cause.scenario})" if cause.scenario else "") if cause else None,
        band=band and [(round(light, 3), round(heavy, 3)) for light, heavy in band],
        upgrades=path.steps if path else None,
        upgrades_end_month=path.ends if path else None,
        likely_runs_out_month=None if month is None else timeline.likely_runs_out(deployed, earliest=month),
        node_name=judge.role.node_name,
        main_load=_main_load(judge, last.fleet) if last.fleet else None,
    )
    is_needed_at_the_end = judge.problem.month == problem.month
    outcome = (
        RoleOutcome.of(last.strategy, last.found) if last.strategy and last.found and is_needed_at_the_end else None
    )
    upgraded = _upgraded(problem, path, last.fleet, longest) if path else None
    return _RoleCourse(result, outcome, _Fleets.planned(planned), upgraded, diagnostics)


def _upgrade_path(
    judge: Judge, proposal: Proposal, fails_in: int | None, final: Fleet | None, diagnostics: Diagnostics
) -> timeline.UpgradePath | None:
    name, problem = judge.role.name, judge.problem.as_deployed
    if not (deployed := judge_for(judge.problem._replace(proposal=proposal))):
        return None
    for assumed in assumptions(deployed, proposal):
        diagnostics.note("assumed", f"not verified in the proposal: {assumed.message}", role=name)
    path = timeline.upgrade_path(problem, proposal, fails_in, final)
    # The last fleet that is advised may have doubts that the planned one doesn't.
    at_last = judge_for(problem._replace(month=path.steps[-1].month, proposal=path.last))
    if len(path.steps) > 1 and at_last:
        for doubt in fleet_warnings(at_last.deciding(path.last.fleet), path.last.fleet):
            diagnostics.warn(doubt.code, f"with the nodes added, {doubt.message}", doubt.cause, name)
    return path


def _upgraded(problem: SizingProblem, path: timeline.UpgradePath, final: Fleet | None, longest: int) -> _Fleets:
    if path.ends is not None or problem.month >= longest:
        return _Fleets(path.steps, path.ends)
    further = problem._replace(month=longest)
    try:
        later = timeline.upgrade_path(
            further, path.last, timeline.next_failure(further, path.last, after=problem.month), final
        )
    except InputError:  # the load is past sizer's limits by then, which `_grown_on` says
        return _Fleets(path.steps, ends=problem.month + 1)
    return _Fleets([*path.steps, *later.steps[1:]], later.ends)


def _grown_on(
    service: Service, planned: dict[str, _Fleets], end: int, diagnostics: Diagnostics
) -> tuple[dict[str, _Fleets], int]:
    """The planned fleets past the service's own period, and the month that they reach. It notes where they change."""
    note, planned = partial(diagnostics.note, "grows-on"), planned.copy()
    lead = f"its growth period ends at month {service.month}, and the monthly totals"
    try:
        further = _planned_fleets(service._replace(month=end))
    except InputError:
        note(f"{lead} end there, since by month {end} its load is past sizer's limits")
        return planned, service.month
    for name, later in further.items():
        before = planned.get(name, _NONE)
        planned[name] = joined = _joined(before, later, service.month + 1)
        if joined.ends != before.ends:
            note(f"{lead} end where it outgrows every fleet, in month {joined.ends}", role=name)
        elif joined.steps != before.steps:
            fleet = f"{joined.steps[-1].nodes:,} × {display.digits(joined.steps[-1].vcpu)} vCPU"
            note(f"{lead} have it growing on at that rate, to {fleet} by month {end}", role=name)
    return planned, end


def _likely_fleets(course: _ServiceCourse, years: "PoolYears | None", longest: int) -> Iterable[_Fleets]:
    """Return the service's planned fleets at 50% confidence."""
    if years and course.service.pool:
        return [_Fleets.planned(years.steps(course.service.name, role)) for role in course.planned]
    if not course.service.ranges:
        return course.planned.values()
    service = course.service.at_confidence(_LIKELY)
    own = _planned_fleets(service)
    further = _planned_fleets(service._replace(month=longest)) if service.month < longest else {}
    joined = {name: _joined(own.get(name, _NONE), later, service.month + 1) for name, later in further.items()}
    return (own | joined).values()


def _main_load(judge: Judge, fleet: Fleet) -> MainLoad | None:
    """The input that alone makes up two thirds of the bottleneck's load, if one does."""
    role, service, claims = judge.role, judge.service, node_claims(judge, fleet)
    rules = (rule for claim in claims for rule in role.rules if rule.name == claim.rule)
    if not (rule := next(rules, None)):
        return None
    today = service.scenarios[0].conditions.inputs
    whole = rule_load(role, rule, fleet.shape, today)
    for name in sorted(rule.demands):
        input, amount = service.profile.inputs[name], today.get(name)
        alone = {key: value for key, value in today.items() if key == name or key not in rule.demands}
        if isinstance(amount, Number) and amount and 3 * rule_load(role, rule, fleet.shape, alone) >= 2 * whole:
            unit = {"rate": "/s", "bandwidth": "Mb/s", "size": "GB"}.get(input.kind, "")
            today_in_unit = float(amount / read_unit(unit).value)
            return MainLoad(input.label, today_in_unit, "vCPU" if input.kind == "vcpu" else unit)
    return None


def _joined(own: _Fleets, later: _Fleets, month: int) -> _Fleets:
    """Take `own` before that month, and `later` from then on."""
    if own.ends is not None:
        return own
    steps = list(own.steps)
    costs = {**later.costs, month: later.cost_in(month)}
    costs |= {start: cost for start, cost in own.costs.items() if start < month}
    if (first := later.in_month(month)) and not (steps and totals([first]) == totals(steps[-1:])):
        steps.append(replace(first, month=month))
    return _Fleets([*steps, *(step for step in later.steps if step.month > month)], later.ends, costs)


def _monthly_totals(roles: list[_Fleets], years: "PoolYears | None", end: int) -> list[MonthTotals]:
    """Return the totals of each month up to `end` in which some fleet or pool changes, until a role no longer fits."""
    end = min([end, *(role.ends - 1 for role in roles if role.ends is not None)])
    plans, found = years.plans if years else {0: Pooled()}, []
    for month in sorted({step.month for role in roles for step in role.steps}.union(plans if years else ())):
        pools = plans[max(start for start in plans if start <= month)].pools.values()
        fleets = filter(None, (role.in_month(month) for role in roles))
        found += [MonthTotals(**vars(totals(fleets, pools)), month=month)] if month <= end else []
    return found


def _past_loads(history: History) -> list[tuple[float, float]]:
    """The middle of each part of the history, in months before its end, and that part's peak."""
    months = 12 * times.seconds_between(history.start, history.end) / times.YEAR
    parts = len(history.outline)
    return [(round(months * ((part + 0.5) / parts - 1), 3), load) for part, load in enumerate(history.outline) if load]
