"""A pool's results: its verdict as it is today, and its plan."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import fields

from sizer.codes import ASSUMED_PERIOD, BURSTABLE, FAILING_WARNINGS
from sizer.deployed.deployment import Deployment
from sizer.engine.bisection import first_true_near
from sizer.engine.problem import SizingProblem
from sizer.engine.uncertainty import judge_for
from sizer.errors import Diagnostics, ProblemList
from sizer.limits import MIB
from sizer.model.failure import Placement
from sizer.model.policy import Survive
from sizer.model.pool import HostFleet, NodeGroup, Pool
from sizer.model.workload import Service, Workload
from sizer.pools.explanation import describe_shortfall, pool_sum, why_so_many
from sizer.pools.hosted import node_group_of
from sizer.pools.room import MOST_HOSTS, PoolRequests
from sizer.pools.search import PoolOutcome, plan_pools
from sizer.quantity import display
from sizer.quantity.units import Number, divide
from sizer.results import (
    CurrentPool,
    Failure,
    HostAmounts,
    Location,
    Notice,
    Noticed,
    PoolCheck,
    PoolPlan,
    PoolSize,
    PoolUse,
    Reason,
    Requested,
)
from sizer.roles.bill import Charge, license_charges, total
from sizer.roles.plan_results import Pooled
from sizer.roles.summaries import as_failures, severity


def _amounts(vcpu: Number, memory: Number, pods: int | None) -> HostAmounts:
    return HostAmounts(display.json_number(vcpu), display.json_number(divide(memory, MIB)), pods)


def _size(pool: Pool, fleet: HostFleet) -> PoolSize:
    machine = fleet.machine
    return PoolSize(
        hosts=fleet.hosts.number,
        machine=" + ".join(group.machine.name for group in fleet.groups if group.machine.name) or None,
        vcpu=display.json_number(machine.vcpu),
        memory_mib=display.json_number(divide(machine.memory, MIB)),
        monthly_cost=total(pool_charges(pool, fleet)),
    )


def _use(demand: PoolRequests, fleet: HostFleet) -> PoolUse:
    def requested(guests: Sequence[NodeGroup]) -> HostAmounts:
        counts = [fleet.hosts.number if group.on_each_host else group.nodes for group in guests]
        vcpu = sum(count * group.vcpu for count, group in zip(counts, guests, strict=True))
        memory = sum(count * group.memory for count, group in zip(counts, guests, strict=True))
        return _amounts(vcpu, memory, sum(counts))

    by_name: dict[tuple[str | None, bool], list[NodeGroup]] = {}
    for group in demand.guests:
        by_name.setdefault((group.service, group.on_each_host and not group.service), []).append(group)
    vcpu, memory = fleet.usable
    pods = sum(group.hosts * (group.usable.pods or 0) for group in fleet.groups)
    return PoolUse(
        **vars(_size(demand.pool, fleet)),
        usable=_amounts(*fleet.groups[0].usable),
        capacity=_amounts(vcpu * demand.pool.overcommit, memory, pods or None),
        requested=requested(demand.guests),
        requested_by=[
            Requested(**vars(requested(guests)), service=service, on_each_host=on_each_host)
            for (service, on_each_host), guests in by_name.items()
        ],
    )


def todays_requests(pool: Pool, deployment: Deployment, services: Mapping[str, Service]) -> PoolRequests:
    """Return what today's fleets, and the workloads that no service covers, request of a pool."""
    groups = []
    for service in services.values():
        for role, proposal in service.today.items() if service.pool == pool.name else ():
            problem = SizingProblem.of(service, service.profile.roles[role])._replace(proposal=proposal)
            overhead = deployment.overhead(service.name, role)
            if judge := judge_for(problem):
                groups.append(node_group_of(judge, proposal.fleet, overhead, pool))
            else:  # no demand needs it, but it runs
                group = overhead.node_group(service.name, proposal.fleet.at_minimum)
                groups.append(group._replace(service=service.name))
    return PoolRequests(pool, [*groups, *deployment.pools[pool.name].others])


def _pool_diagnostics(pool: Pool, deployment: Deployment, fleet: HostFleet) -> Diagnostics:
    diagnostics = Diagnostics()
    diagnostics.add(deployment.pools[pool.name].warnings, deployment.pools[pool.name].notes)
    for group in fleet.groups:
        if group.machine.is_burstable:
            diagnostics.warn(BURSTABLE, f"{group.machine.name} is burstable, so it can't sustain its vCPU")
    if pool.size and pool.size.price and not pool.price_has_period:
        price = display.digits(pool.size.price)
        advice = f"if that is a purchase, write `price: {price.replace(',', '')} per 5 years`"
        diagnostics.note(ASSUMED_PERIOD, f"a host's price of {price} is taken to be for a month; {advice}")
    if assumed := [reservation.name for reservation in pool.platform.reserved if not reservation.source]:
        diagnostics.note("assumed", f"assumed, with no source: what a host keeps back for {' and '.join(assumed)}")
    return diagnostics


def _noticed(pool: Pool, diagnostics: Diagnostics) -> Noticed:
    warnings, notes = (
        [Notice(diagnostic.code, diagnostic.message) for diagnostic in some]
        for some in (diagnostics.warnings, diagnostics.notes)
    )
    return Noticed(warnings, notes, list(pool.accept))


def pool_check(pool: Pool, deployment: Deployment, services: Mapping[str, Service]) -> PoolCheck:
    fleet, demand = deployment.pools[pool.name].hosts, todays_requests(pool, deployment, services)
    assert fleet is not None
    noticed, missed, zones = (
        _noticed(pool, _pool_diagnostics(pool, deployment, fleet)),
        demand.shortfalls(fleet),
        pool.policy.zones,
    )

    def with_more(added: int) -> HostFleet:
        first, *others = fleet.groups
        return HostFleet([first._replace(hosts=first.hosts + added), *others], Placement(max(zones, fleet.zones.zones)))

    can_be_mended = missed and not demand.too_large([fleet.groups[0].usable])
    added = (
        first_true_near(lambda added: not demand.shortfalls(with_more(added)), 1, MOST_HOSTS) if can_be_mended else None
    )
    failures = _failures(demand, fleet, added)
    failures += as_failures(notice for notice in noticed.unaccepted if notice.code in FAILING_WARNINGS)
    resource = pool.proposed.resource if pool.proposed else None
    return PoolCheck(
        **vars(_use(demand, fleet)),
        **vars(noticed),
        ok=not failures,
        failures=failures,
        smallest_change=_size(pool, with_more(added)) if added else None,
        location=Location(*deployment.pools[pool.name].place, address=resource.address if resource else None),
        failures_with_nothing_down=_failures(_with_nothing_down(demand), fleet, None) if failures else None,
    )


def _failures(demand: PoolRequests, fleet: HostFleet, hosts_lacking: int | None) -> list[Failure]:
    return [
        Failure(
            constraint=shortfall.constraint,
            message=describe_shortfall(demand, fleet, shortfall),
            scenario=None,
            shortfall=hosts_lacking,
            unit="hosts" if hosts_lacking else None,
            severity=severity(demand.severity(fleet, shortfall)),
        )
        for shortfall in demand.shortfalls(fleet)
    ]


def _with_nothing_down(demand: PoolRequests) -> PoolRequests:
    policy = demand.pool.policy._replace(survive=Survive.NONE)
    return PoolRequests(demand.pool._replace(policy=policy, spare_hosts=0), demand.guests)


def checked_pools(deployment: Deployment, services: Mapping[str, Service]) -> dict[str, PoolCheck]:
    """Judge each proposed pool that isn't only for other services. `services` are as they run today."""
    ProblemList(pool.fault for pool in deployment.pools.values() if pool.fault).raise_any()
    pools = _pools_for(deployment.workload, services, deployment.asked_about)
    return {pool.name: pool_check(pool, deployment, services) for pool in pools if deployment.pools[pool.name].hosts}


def _pools_for(workload: Workload, services: Mapping[str, Service], shown: Collection[str]) -> list[Pool]:
    hidden = {service.pool for service in services.values()} - {services[name].pool for name in shown}
    return [pool for name, pool in workload.pools.items() if name not in hidden]


def pool_plan(
    outcome: PoolOutcome, deployment: Deployment, services: Mapping[str, Service], *, explain: bool
) -> PoolPlan:
    fleet, demand = outcome.fleet, outcome.demand
    pool, use, current = demand.pool, _use(demand, fleet), None
    if outcome.action:
        today = pool_check(pool, deployment, services)
        change = None
        if today.monthly_cost is not None and use.monthly_cost is not None:
            change = 0 if outcome.action == "keep" else round(use.monthly_cost - today.monthly_cost, 2)
        in_use = {field.name: getattr(today, field.name) for field in fields(PoolUse)}
        current = CurrentPool(
            **in_use, ok=today.ok, failures=today.failures, action=outcome.action, monthly_change=change
        )
    zones = pool.policy.zones
    return PoolPlan(
        **vars(use),
        **vars(_noticed(pool, _pool_diagnostics(pool, deployment, fleet))),
        platform=pool.platform.name,
        hosts_per_zone=None if use.hosts % zones else use.hosts // zones,
        zones=zones,
        spare_hosts=pool.spare_hosts,
        overcommit=display.json_number(pool.overcommit),
        bound_by=outcome.bound_by,
        alternatives=[_size(pool, other.fleet) for other in outcome.others],
        current=current,
        explanation=_explanation(outcome) if explain else None,
    )


def _explanation(outcome: PoolOutcome) -> list[Reason]:
    fleet, demand = outcome.fleet, outcome.demand
    rows, hosts = list(pool_sum(demand, fleet)), display.counted(fleet.hosts.number, "host")
    return [
        Reason("binding", "Calculation", ["; ".join(filter(None, row)) for row in rows], rows),
        Reason("fleet", f"Why {hosts}", [why_so_many(demand, fleet, outcome.bound_by)]),
    ]


def pool_charges(pool: Pool, fleet: HostFleet) -> list[Charge]:
    hosts = fleet.hosts.number
    return [
        Charge(pool.name, "hosts", hosts, "host", fleet.price),
        *license_charges(pool.name, pool.license, hosts, fleet.total_vcpu, "host"),
    ]


class PoolPlanner:
    """Plans a workload's pools for any month, from what the files show of them."""

    def __init__(self, deployment: Deployment, *, is_whole: bool) -> None:
        self.deployment, self.is_whole = deployment, is_whole

    def planned(
        self, every: Mapping[str, Service], shown: Collection[str], *, explain: bool = False, like: Pooled | None = None
    ) -> Pooled:
        """A pool is planned for `every` service on it, and given if it has one that is `shown`, or none at all.

        It keeps to the machine that it has in the plan that it is to be `like`.
        """
        deployment = self.deployment
        services = {name: deployment.running(service) for name, service in every.items()}
        wanted = _pools_for(deployment.workload, services, shown)
        outcomes = plan_pools(
            wanted, deployment, services, is_whole=self.is_whole, machines=like.machines if like else {}
        )
        decisions = {name: some for outcome in outcomes.values() for name, some in outcome.decisions.items()}
        planned = services | {name: some[0].outcome.judge.service for name, some in decisions.items()}
        return Pooled(
            services=planned,
            decisions=decisions,
            pools={
                name: pool_plan(outcome, deployment, services, explain=explain) for name, outcome in outcomes.items()
            },
            charges=[
                charge for outcome in outcomes.values() for charge in pool_charges(outcome.demand.pool, outcome.fleet)
            ],
            machines={name: outcome.fleet.groups[0] for name, outcome in outcomes.items()},
        )
