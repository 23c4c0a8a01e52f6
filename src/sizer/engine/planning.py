"""`plan`: the fleet for every role of every service."""

from collections.abc import Iterable
from typing import Any

from sizer.engine import usage
from sizer.engine.cases import View, growth_factor
from sizer.engine.reasons import describe_no_fit
from sizer.engine.remarks import Remarks
from sizer.engine.requirements import RoleDemand, holds, role_demands
from sizer.engine.search import Search, require_prices, search
from sizer.errors import NoFitError, ProblemList
from sizer.formula.scope import Scope
from sizer.limits import FORMAT_VERSION
from sizer.profile.model import Output
from sizer.progress import tracked
from sizer.quantity import display
from sizer.quantity.units import GB, divide
from sizer.results.plan import Estimate, FleetSize, Plan, PolicyUsed, RolePlan, ServicePlan, Totals
from sizer.workload.model import Service, Workload

MACHINE_ALTERNATIVES = 5


def plan(workload: Workload, view: View, explain: bool = False) -> Plan:
    services = {}
    no_fit: list[str] = []
    problems = ProblemList()
    for service in tracked(workload.services.values(), "planning"):
        with problems.gathering():
            remarks = Remarks(service)
            roles = {}
            for demand in role_demands(service, view):
                require_prices(service, demand.role)
                found = search(service, demand, service.pin(demand.role.name))
                if found.best:
                    roles[demand.role.name] = role_plan(service, demand, found, remarks, explain)
                else:
                    no_fit += describe_no_fit(service, view, demand, found)
            services[service.name] = service_plan(service, view, roles, remarks)
    problems.raise_any()
    if no_fit:
        raise NoFitError(no_fit)
    return whole_plan(workload, view, services)


def whole_plan(workload: Workload, view: View, services: dict[str, ServicePlan]) -> Plan:
    fleets = [role for service in services.values() for role in service.roles.values()]
    return Plan(FORMAT_VERSION, workload.name, view.scenario, services, totals(fleets))


def totals(fleets: Iterable[FleetSize]) -> Totals:
    sizes = list(fleets)
    costs = [each.monthly_cost for each in sizes if each.monthly_cost is not None]
    return Totals(
        sum(each.nodes for each in sizes),
        round(sum(each.nodes * each.vcpu for each in sizes), 3),
        round(sum(each.nodes * each.memory_mib for each in sizes), 3),
        round(sum(costs), 2) if costs and len(costs) == len(sizes) else None,
    )


def service_plan(service: Service, view: View, roles: dict[str, RolePlan], remarks: Remarks) -> ServicePlan:
    profile, month = service.profile, view.month_of(service)
    shown = view.shown(service)
    policy, accuracy = shown.policy, profile.accuracy
    for name in service.pins:
        if name not in roles:
            remarks.note(name, "unused-pin", "it is pinned, but has no fleet in this plan")
    return ServicePlan(
        remarks.warnings,
        remarks.notes,
        list(service.accept),
        profile.name,
        profile.title,
        profile.years,
        {"from": profile.origin, "sha256": profile.sha256},
        {"median": float(accuracy.median_error), "worst": float(accuracy.worst_error)} if accuracy else None,
        PolicyUsed(float(policy.max_utilization), policy.zones, policy.survive, policy.min_nodes, policy.optimize),
        month,
        float(growth_factor(shown.growth.rate, month)),
        roles,
    )


def role_plan(service: Service, demand: RoleDemand, found: Search, remarks: Remarks, explain: bool) -> RolePlan:
    assert found.best is not None
    role, pin = demand.role, service.pin(demand.role.name)
    cases = demand.on(found.best.vcpu, found.best.link)
    disks = {needs: needs.disks(found.best.memory) for needs in cases}
    fleet = found.best._replace(disk=max((d.least for each in disks.values() for d in each), default=None))
    scopes = {needs: needs.fleet_scope(fleet) for needs in cases}
    memory_is_free = not (pin.memory or fleet.machine or role.shapes.fixed)
    bound_by, bound = usage.binding(demand, fleet, pin, memory_is_free)
    constraints = {needs: usage.constraints(needs, fleet, disks[needs]) for needs in cases}
    settings = _settings(role.settings, list(scopes.values()))
    estimates = {
        each.name: Estimate(display.json_number(_value(each, scopes[bound])), each.unit)
        for each in role.estimates
        if holds(each.when, scopes[bound])
    }
    for needs, scope in scopes.items():
        remarks.on_fleet(demand, needs, fleet, scope)
    _price_remarks(service, demand, found, remarks)
    others = found.others[:MACHINE_ALTERNATIVES] if fleet.machine else sorted(found.others, key=lambda each: each[:3])
    working = None
    if explain:
        from sizer.engine.working import working_of

        working = working_of(demand, fleet, scopes, found, pin)
    return RolePlan(
        **vars(usage.fleet_size(demand, fleet)),
        nodes_per_zone=None if role.singleton else fleet.nodes // demand.policy.zones,
        disk_gb=None if fleet.disk is None else int(fleet.disk // GB),
        survivors=bound.demand.survivors(fleet.nodes),
        survive=bound.demand.policy.survive,
        bound_by=bound_by,
        bound_by_scenario=bound.demand.case.name,
        required=usage.required(bound, fleet, disks[bound]),
        constraints=constraints[bound],
        scenarios={name: each for needs, each in constraints.items() if (name := needs.demand.case.name)} or None,
        settings=settings,
        estimates=estimates,
        alternatives=[usage.fleet_size(demand, each) for each in others],
        working=working,
    )


def _price_remarks(service: Service, demand: RoleDemand, found: Search, remarks: Remarks) -> None:
    name = demand.role.name
    if found.unpriced:
        machines = [each.machine.name for each in found.unpriced if each.machine]
        listed = ", ".join(machines[:3]) + (", ..." if machines[3:] else "")
        message = f"the choice by cost leaves out {display.counted(len(machines), 'machine')} with no price ({listed})"
        remarks.warn(name, "unpriced-machines", message)
    machine = found.best.machine if found.best else None
    offer = service.machines.get(name)
    if machine and machine.price is None and offer and any(each.price is not None for each in offer.allowed):
        remarks.note(name, "unpriced", f"{machine.name} has no price, so there is no total cost")


def _value(output: Output, scope: Scope) -> Any:
    value = output.formula.value(scope)
    return value if output.unit_size == 1 else divide(value, output.unit_size)


def _settings(settings: tuple[Output, ...], scopes: list[Scope]) -> dict[str, str]:
    """One fleet serves every scenario, so a setting takes the largest value that any asks for."""
    written = {}
    for each in settings:
        if values := [_value(each, scope) for scope in scopes if holds(each.when, scope)]:
            value = max(values)
            if isinstance(value, bool | str):
                written[each.name] = str(value).lower() if isinstance(value, bool) else value
            else:
                written[each.name] = display.digits(value, 12).replace(",", "")
    return written
