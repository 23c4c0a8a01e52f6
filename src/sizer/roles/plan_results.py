"""A plan's results, each built once from what the stages of `plan.py` decided."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any, NamedTuple, TypeVar

from sizer.engine import usage
from sizer.engine.case import Case, Requirements
from sizer.engine.judge import Judge
from sizer.engine.rules.load import cpu_rule
from sizer.engine.rules.need import Resource
from sizer.engine.strategies import RoleOutcome, Strategy
from sizer.formula.parser import applies
from sizer.formula.scope import CONDITION, Scope, Words
from sizer.limits import FORMAT_VERSION
from sizer.model.fleet import Fleet
from sizer.model.management import ManagementNodes
from sizer.model.pool import HostGroup
from sizer.model.role import Role
from sizer.model.workload import Service, Workload
from sizer.quantity import display
from sizer.quantity.units import GB, MIB, PLAIN, Number, divide, divide_up, scalar
from sizer.results import (
    BillLine,
    Estimate,
    FleetSize,
    ListPrices,
    Load,
    ManagementPlan,
    Patch,
    Plan,
    PolicyUsed,
    PoolPlan,
    Required,
    RolePlan,
    ServicePlan,
    Totals,
    totals,
)
from sizer.roles import summaries
from sizer.roles.bill import Charge, total
from sizer.roles.calculation import calculation_of
from sizer.roles.decision import Decision, current_totals
from sizer.roles.diagnostics import ServiceDiagnostics
from sizer.roles.explanation import explanation_of

_MACHINE_ALTERNATIVES = 5
_CONFIDENCES = (50, 90, 99)
SomeTotals = TypeVar("SomeTotals", bound=Totals)


class ServiceRoles(NamedTuple):
    """A service's roles as results. Its `diagnostics` are still open, since its patches may add a warning."""

    service: Service
    roles: dict[str, RolePlan]
    load: Load
    diagnostics: ServiceDiagnostics
    bill: list[BillLine]
    outcomes: dict[str, RoleOutcome]


class Pooled(NamedTuple):
    """What planning the pools gives: every service on its planned hosts, and the decisions of those on a pool."""

    services: Mapping[str, Service] = {}
    decisions: Mapping[str, list[Decision]] = {}
    pools: Mapping[str, PoolPlan] = {}
    charges: Sequence[Charge] = ()
    machines: Mapping[str, HostGroup] = {}

    def with_disks(self, in_all: SomeTotals, sites: int) -> SomeTotals:
        """Return some totals with the cost of the management nodes' disks, which is in no role's or pool's."""
        disks = total(charge.times(sites) for charge in self.charges if charge.kind == "disk")
        if in_all.monthly_cost is None or not disks:
            return in_all
        return replace(in_all, monthly_cost=round(in_all.monthly_cost + disks, 2))


def service_roles(
    decisions: Sequence[Decision], diagnostics: ServiceDiagnostics, *, explain: bool, other_cases: Sequence[Case] = ()
) -> ServiceRoles:
    """Turn a service's decisions into results.

    `other_cases` are those of roles that have no fleet in the end, though they had a load.
    """
    service, roles, cases = diagnostics.service, {}, list(other_cases)
    for decision in decisions:
        judge, fleet = decision.outcome.judge, decision.outcome.fleet
        deciding = judge.deciding(fleet.fixed)
        roles[judge.role.name] = _role_plan(decision, deciding, diagnostics, explain=explain)
        cases += deciding.cases
    bill = [charge.times(service.site_count).line for decision in decisions for charge in decision.charges]
    load = replace(summaries.sized_load(service, cases), assumed=sorted(diagnostics.assumed_inputs))
    outcomes = {decision.outcome.judge.role.name: decision.outcome for decision in decisions}
    return ServiceRoles(service, roles, load, diagnostics, bill, outcomes)


def _role_plan(decision: Decision, deciding: Judge, diagnostics: ServiceDiagnostics, *, explain: bool) -> RolePlan:
    """Return one role's result. `deciding` is the exact judge whose numbers it shows."""
    outcome = decision.outcome
    judge, found, fleet = outcome.judge, outcome.found, outcome.fleet
    bottleneck = usage.bottleneck(deciding, fleet)
    case, model, chance = bottleneck.requirements.case, deciding.failure_model, summaries.chance(judge, fleet)
    by_scenario = usage.by_scenario(deciding, fleet)
    constraints = {name: summaries.constraints(peaks, fleet) for name, peaks in by_scenario.items()}
    outputs = _outputs(judge, deciding, fleet, case)
    diagnostics.on_fleet(judge, deciding, fleet, outputs.scopes)
    diagnostics.on_planned_memory(judge, deciding, fleet)
    diagnostics.on_search(outcome.strategy, found)
    diagnostics.on_replanned_settings(judge.problem, outputs.settings)
    explained = usage.busiest_cases(deciding, fleet, case) if explain else []
    return RolePlan(
        **vars(decision.size),
        nodes_per_zone=model.per_zone(fleet.nodes),
        disk_gb=None if fleet.disk is None else int(fleet.disk // GB),
        survivors=case.failure_model.survivors(fleet.nodes),
        survive=case.failure_model.survive.value,
        bound_by=bottleneck.rule,
        bound_by_scenario=case.scenario,
        required=_required(judge.role, by_scenario[case.scenario], fleet),
        constraints=constraints[case.scenario],
        scenarios={name: in_scenario for name, in_scenario in constraints.items() if name} or None,
        settings=outputs.settings,
        estimates=outputs.estimates,
        alternatives=[summaries.fleet_size(deciding, other) for other in _alternatives(fleet, found.others)],
        working=calculation_of(deciding, outcome, explained, chance) if explain else None,
        ha=model.ha,
        reconnect=summaries.reconnect(deciding, fleet),
        chance=chance,
        by_confidence=None if chance is None else _by_confidence(outcome.strategy, fleet),
        spread=summaries.spread(judge, fleet),
        bound_by_moment=case.peak_at,
        explanation=explanation_of(deciding, fleet, outcome, chance) if explain else None,
        node_name=judge.problem.node_name,
        current=decision.current,
        autoscale_replay=summaries.autoscale_replay(judge, fleet),
        max_utilization=float(case.policy.max_utilization),
        pool=judge.service.pool,
        runs_as=judge.service.runs_as(judge.role),
        what_fails=model.what_fails,
        counted_in=decision.counted_in,
    )


class _Outputs(NamedTuple):
    """A role's settings and estimates.

    `scopes` remember all that the settings and estimates used, so that the notes can name those defaults too.
    """

    settings: dict[str, str]
    estimates: dict[str, Estimate]
    scopes: list[Scope]


def _outputs(judge: Judge, deciding: Judge, fleet: Fleet, bottleneck: Case) -> _Outputs:
    scopes = {in_case.case: in_case.fleet_scope(fleet) for in_case in deciding.requirements(fleet)}
    at_minimum = [in_case.fleet_scope(fleet.at_minimum) for in_case in deciding.requirements(fleet) if fleet.autoscaler]
    settings = _settings(judge, fleet, [*scopes.values(), *at_minimum])
    estimates = {
        output.name: Estimate(display.json_number(scalar(output.amount(scopes[bottleneck]))), output.unit)
        for output in judge.role.estimates
        if applies(output.when, scopes[bottleneck])
    }
    return _Outputs(settings, estimates, list(scopes.values()))


def service_plan(planned: ServiceRoles) -> ServicePlan:
    service, profile = planned.service, planned.service.profile
    policy, accuracy = service.scenarios[0].conditions.policy, profile.accuracy
    for name in service.pins:
        if name not in planned.roles:
            planned.diagnostics.note("unused-pin", "it is pinned, but has no fleet in this plan", role=name)
    for nodes in service.management:
        size = f"the size of its {display.plural(nodes.node_name)}"
        planned.diagnostics.note(
            "management", f"{size} is from {nodes.source}" if nodes.source else f"{size} is assumed"
        )
    error = {"median": float(accuracy.median_error), "worst": float(accuracy.worst_error)} if accuracy else None
    return ServicePlan(
        **vars(planned.diagnostics.result()),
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
            confidence=summaries.confidence(service),
        ),
        month=service.month,
        growth_factor=float(scalar(service.growth.factor(service.month))),
        roles=planned.roles,
        start=service.start,
        observed=summaries.observed_summary(service.history, profile) if service.history else None,
        growth_is_observed=service.growth.is_observed,
        load=planned.load,
        management=[_management(service, nodes, holder) for nodes, holder in service.management.items()],
    )


def _management(service: Service, nodes: ManagementNodes, holder: str) -> ManagementPlan:
    return ManagementPlan(
        node_name=nodes.node_name,
        nodes=nodes.nodes,
        vcpu=display.json_number(nodes.vcpu),
        memory_mib=display.json_number(divide(nodes.memory, MIB)),
        disk_gb=summaries.gigabytes(nodes.disk or None),
        source=nodes.source,
        counted_in=None if holder == service.name else holder,
        pool=service.pool if holder == service.name else None,
    )


def whole_plan(
    workload: Workload,
    scenario: str | None,
    planned: Sequence[ServiceRoles],
    pooled: Pooled,
    *,
    patches: list[Patch] | None = None,
    helm_values: dict[str, Any] | None = None,
) -> Plan:
    services = {own.service.name: service_plan(own) for own in planned}
    roles = [role for service in services.values() for role in service.roles.values()]
    sites = len(workload.sites) or 1
    bill = [*(charge.times(sites).line for charge in pooled.charges), *(line for own in planned for line in own.bill)]
    in_all = totals((role for role in roles if not role.counted_in), pooled.pools.values(), sites)
    if in_all.monthly_cost is not None:  # each line is rounded once, for all the sites
        in_all.monthly_cost = round(sum(line.monthly_cost or 0 for line in bill), 2)
    today = current_totals(roles, pooled.pools.values(), sites)
    return Plan(
        format_version=FORMAT_VERSION,
        name=workload.name,
        scenario=scenario,
        services=services,
        totals=in_all,
        current_totals=today and pooled.with_disks(today, sites),
        pools=dict(pooled.pools),
        bill=bill,
        sites=list(workload.sites),
        currency=workload.currency,
        list_prices=[ListPrices(*price_list) for price_list in workload.price_lists],
        patches=patches,
        helm_values=helm_values,
    )


def _required(role: Role, peaks: list[Requirements], fleet: Fleet) -> Required:
    """The most of each resource that any rule asks for."""
    most: dict[Resource, Number] = {"vcpu": 0} if cpu_rule(role) else {}
    for need in (need for requirements in peaks for need in requirements.needs):
        for resource, amount in need.required(fleet).items():
            most[resource] = max(amount, most[resource]) if most.get(resource) else amount
    return Required(
        vcpu=round(float(most["vcpu"]), 2) if "vcpu" in most else None,
        memory_mib=divide_up(most["memory"], MIB) if "memory" in most else None,
        disk_gb=round(float(divide(most["disk"], GB)), 3) if "disk" in most else None,
    )


def _alternatives(fleet: Fleet, others: Sequence[Fleet]) -> Sequence[Fleet]:
    if fleet.machine:
        return others[:_MACHINE_ALTERNATIVES]
    return sorted(others, key=lambda other: (other.nodes, other.vcpu, other.memory))


def _by_confidence(strategy: Strategy, planned: Fleet) -> dict[str, FleetSize | None]:
    """The fleet that a plan would have at each of a few confidences."""
    sizes: dict[str, FleetSize | None] = {}
    for percent in _CONFIDENCES:
        confidence = Fraction(percent, 100)
        judge = strategy.judge
        fleet: Fleet | None = planned
        if confidence != strategy.problem.confidence:
            judge = judge.at_confidence(confidence)
            fleet = strategy.judged_by(judge).planned_fleet()
        if fleet is None:
            sizes[f"{percent}%"] = None
        else:
            sizes[f"{percent}%"] = summaries.fleet_size(judge if fleet.autoscaler else strategy.judge, fleet)
    return sizes


def _settings(judge: Judge, fleet: Fleet, scopes: Collection[Scope]) -> dict[str, str]:
    """Return a fleet's settings. It serves every scenario, so each takes the largest value that any asks for."""
    settings = {}
    for output in judge.role.settings:
        formula, asking = output.formula, [scope for scope in scopes if applies(output.when, scope)]
        # A setting that caps the load must allow that of every sample in which the fleet passes.
        caps_load = output.input and formula.demands and formula.type == PLAIN
        if caps_load and (largest := judge.sampled_maximum(output, fleet)):
            settings[output.name] = _digits(largest) + output.suffix
        elif asking and formula.type == CONDITION:
            settings[output.name] = "true" if any(map(formula.value, asking)) else "false"
        elif asking and isinstance(formula.type, Words):
            settings[output.name] = max(str(formula.value(scope)) for scope in asking)
        elif asking:
            settings[output.name] = _digits(max(scalar(output.amount(scope)) for scope in asking)) + output.suffix
    return {**settings, **judge.role.standby.settings} if judge.failure_model.ha == "active-standby" else settings


def _digits(amount: Number | float) -> str:
    return display.digits(amount, 12).replace(",", "")
