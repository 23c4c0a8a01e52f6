"""`plan`: the fleet for every role of every service."""

from sizer.engine.cases import Cases
from sizer.engine.duty import duties
from sizer.engine.no_fit import describe_no_fit
from sizer.engine.remarks import Remarks
from sizer.engine.search import require_prices, search
from sizer.errors import NoFitError, ProblemList
from sizer.limits import FORMAT_VERSION
from sizer.model.workload import Service, Workload
from sizer.operations.blame import blaming
from sizer.operations.role_plan import role_plan
from sizer.operations.seen import seen
from sizer.operations.sized_load import SizedLoad
from sizer.operations.sizes import totals
from sizer.operations.uncertainty import confidence
from sizer.progress import Track, untracked
from sizer.results.plan import Plan, PolicyUsed, RolePlan, ServicePlan


def plan(
    workload: Workload,
    *,
    at: int | None = None,
    scenario: str | None = None,
    explain: bool = False,
    track: Track = untracked,
) -> Plan:
    cases = Cases(workload, at, scenario)
    services = {}
    no_fit: list[str] = []
    problems = ProblemList()
    for service in track(workload.services.values(), "planning"):
        with problems.gathering(), blaming(service):
            remarks, load = Remarks(cases, service), SizedLoad(cases, service)
            roles = {}
            for duty in duties(cases, service):
                require_prices(duty)
                found = search(duty, service.pin(duty.role.name))
                if found.best:
                    roles[duty.role.name] = role_plan(duty, found, remarks, load, explain=explain)
                else:
                    no_fit += describe_no_fit(duty, found)
            services[service.name] = service_plan(cases, service, roles, remarks=remarks, load=load)
    problems.raise_any()
    if no_fit:
        raise NoFitError(no_fit)
    return whole_plan(cases, services)


def whole_plan(cases: Cases, services: dict[str, ServicePlan]) -> Plan:
    return Plan(
        format_version=FORMAT_VERSION,
        name=cases.workload.name,
        scenario=cases.scenario,
        services=services,
        totals=totals(role for service in services.values() for role in service.roles.values()),
    )


def service_plan(
    cases: Cases, service: Service, roles: dict[str, RolePlan], *, remarks: Remarks, load: SizedLoad
) -> ServicePlan:
    profile, month, leading = service.profile, cases.month_of(service), cases.leading(service)
    policy, accuracy = leading.policy, profile.accuracy
    for name in service.pins:
        if name not in roles:
            remarks.note(name, "unused-pin", "it is pinned, but has no fleet in this plan")
    error = {"median": float(accuracy.median_error), "worst": float(accuracy.worst_error)} if accuracy else None
    return ServicePlan(
        warnings=remarks.warnings,
        notes=remarks.notes,
        accept=list(service.accept),
        profile=profile.name,
        profile_title=profile.title,
        profile_years=profile.years,
        profile_origin={"from": profile.origin, "sha256": profile.sha256},
        profile_error=error,
        policy=PolicyUsed(
            max_utilization=float(policy.max_utilization),
            zones=policy.zones,
            survive=policy.survive.value,
            min_nodes=policy.min_nodes,
            optimize=policy.optimize,
            ha=policy.ha,
            reconnect_within=None if policy.reconnect_within is None else float(policy.reconnect_within),
            confidence=confidence(service),
        ),
        month=month,
        growth_factor=float(leading.growth.factor(month)),
        roles=roles,
        start=cases.workload.start_of(service),
        observed=seen(service.history, profile) if service.history else None,
        growth_is_observed=leading.growth.is_observed,
        load=load.result(),
    )
