"""A pool's results: its verdict as it is today, and its plan."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, replace

from sizer.codes import (
    ASSUMED_PERIOD,
    BURSTABLE,
    FAILING_WARNINGS,
    KEPT,
    NOT_SIZED,
    PARTIAL_CLUSTER,
    SCALE_DOWN_BLOCKED,
)
from sizer.deployed.deployment import Deployment
from sizer.engine.bisection import first_true_near
from sizer.engine.problem import SizingProblem
from sizer.engine.uncertainty import judge_for
from sizer.errors import Diagnostics, ErrorCollector, ProblemList
from sizer.limits import MIB
from sizer.model.policy import Survive
from sizer.model.pool import Blocker, DeployedPool, HostFleet, HostKey, NodeGroup, Pool
from sizer.model.workload import Service
from sizer.pools.explanation import describe_shortfall, pool_sum, why_so_many
from sizer.pools.hosted import node_groups_of
from sizer.pools.room import MOST_HOSTS, PoolRequests
from sizer.pools.search import PoolOutcome
from sizer.pools.sizes import Settled, plan_pool
from sizer.quantity import display
from sizer.quantity.units import Number, divide
from sizer.results import (
    UNSCHEDULABLE,
    Action,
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
from sizer.roles.action import monthly_change
from sizer.roles.bill import Charge, disk_charge, license_charges, purchases_in, total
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


def _use(requests: PoolRequests, fleet: HostFleet) -> PoolUse:
    def requested(groups: Sequence[NodeGroup]) -> HostAmounts:
        counts = [fleet.hosts.number if group.on_each_host else group.nodes for group in groups]
        vcpu = sum(count * group.vcpu for count, group in zip(counts, groups, strict=True))
        memory = sum(count * group.memory for count, group in zip(counts, groups, strict=True))
        return _amounts(vcpu, memory, sum(counts))

    by_name: dict[tuple[str | None, bool], list[NodeGroup]] = {}
    for group in requests.groups:
        by_name.setdefault((group.service, group.on_each_host and not group.service), []).append(group)
    vcpu, memory = fleet.usable
    pods = sum(group.hosts * (group.usable.pods or 0) for group in fleet.groups)
    return PoolUse(
        **vars(_size(requests.pool, fleet)),
        usable=_amounts(*fleet.groups[0].usable.size, fleet.groups[0].usable.pods),
        capacity=_amounts(vcpu * requests.pool.overcommit, memory, pods or None),
        requested=requested(requests.groups),
        requested_by=[
            Requested(**vars(requested(groups)), service=service, on_each_host=on_each_host)
            for (service, on_each_host), groups in by_name.items()
        ],
    )


def todays_requests(pool: Pool, deployment: Deployment, services: Mapping[str, Service]) -> PoolRequests:
    """Return what today's fleets, and the workloads that no service covers, request of a pool."""
    groups = []
    for service in services.values():
        for role, proposal in service.today.items() if service.pool == pool.name else ():
            if proposal.counted_in:
                continue
            problem = SizingProblem.of(service, service.profile.roles[role])._replace(proposal=proposal)
            overhead = deployment.overhead(service.name, role)
            if judge := judge_for(problem):
                groups += node_groups_of(judge, proposal.fleet, overhead, pool)
            else:  # no demand needs it, but it runs
                idle = overhead.node_groups(service.name, proposal.fleet.at_minimum)
                groups += [group._replace(service=service.name) for group in idle]
    return PoolRequests(pool, [*groups, *deployment.pools[pool.name].others])


def _pool_diagnostics(pool: Pool, deployed: DeployedPool, fleet: HostFleet) -> Diagnostics:
    """Return the warnings and notes about these hosts, for a check or a plan."""
    diagnostics = Diagnostics()
    diagnostics.add(deployed.warnings, deployed.notes)
    for group in fleet.groups:
        if group.machine.is_burstable:
            diagnostics.warn(BURSTABLE, f"{group.machine.name} is burstable, so it can't sustain its vCPU")
    if pool.size and pool.size.price and not pool.size.price_period:
        price = display.digits(pool.size.price)
        advice = f"if that is a purchase, write `price: {price.replace(',', '')} per 5 years`"
        diagnostics.note(ASSUMED_PERIOD, f"a host's price of {price} is taken to be for a month; {advice}")
    if assumed := [reservation.name for reservation in pool.platform.reserved if not reservation.source]:
        diagnostics.note("assumed", f"assumed, with no source: what a host keeps back for {' and '.join(assumed)}")
    return diagnostics


def _plans_diagnostics(pool: Pool, deployed: DeployedPool, fleet: HostFleet) -> Diagnostics:
    """Return those of the planned hosts, with whatever holds the pool as it is."""
    diagnostics, allowed = _pool_diagnostics(pool, deployed, fleet), deployed.allowed
    if pool.platform.has_system_pods and not (any(pool.reserved) or any(own.on_each_host for own in deployed.others)):
        advice = "pass the cluster's files with --against, or set its `reserved`"
        diagnostics.note(NOT_SIZED, f"no room is kept for the DaemonSets that each host will run; {advice}")
    if allowed.are_pods_unseen:
        cause = "Terraform shows its hosts but not what runs on them, so none is given up"
        diagnostics.warn(PARTIAL_CLUSTER, f"{cause}; pass `kubectl get pods -A -o yaml` too")
    if deployed.hosts is None:
        for blocker, workloads in _by_cause(allowed.blockers):
            diagnostics.note(NOT_SIZED, f"the hosts are chosen without regard to {blocker.cause}: {workloads}")
        return diagnostics
    for blocker, workloads in _by_cause(allowed.blockers):
        diagnostics.warn(SCALE_DOWN_BLOCKED, f"scale-down is blocked by {blocker.cause}: {workloads}; {blocker.advice}")
    for cause in allowed.unschedulable[:1]:
        diagnostics.warn(SCALE_DOWN_BLOCKED, f"scale-down is blocked, since {cause}")
    for blocker, workloads in _by_cause(allowed.keeps_machine):
        if fleet.machine != deployed.hosts.machine:
            message = f"the pinned machine is taken to meet {blocker.cause}, as today's does: {workloads}"
            diagnostics.warn(SCALE_DOWN_BLOCKED, message)
        elif pool.machines:
            diagnostics.note(KEPT, f"it keeps today's machine, because of {blocker.cause}: {workloads}")
    return diagnostics


def _by_cause(blockers: Iterable[Blocker]) -> list[tuple[Blocker, str]]:
    """Return the first blocker of each cause, with the workloads that have it."""
    alike: dict[str, list[Blocker]] = {}
    for blocker in blockers:
        alike.setdefault(blocker.cause, []).append(blocker)
    return [(same[0], display.listed([blocker.workload for blocker in same], 3)) for same in alike.values()]


def _noticed(pool: Pool, diagnostics: Diagnostics) -> Noticed:
    warnings = [Notice(warning.code, warning.message) for warning in diagnostics.warnings]
    notes = [Notice(note.code, note.message) for note in diagnostics.notes]
    return Noticed(warnings, notes, list(pool.accept))


def pool_check(pool: Pool, deployment: Deployment, services: Mapping[str, Service]) -> PoolCheck:
    """Judge today's hosts of a pool, with today's fleets on them."""
    today, requests = deployment.pools[pool.name], todays_requests(pool, deployment, services)
    assert today.hosts is not None
    fleet, noticed = today.hosts, _noticed(pool, _pool_diagnostics(pool, today, today.hosts))
    enough = _with_enough_hosts(requests, fleet, today.allowed.new_hosts)
    failures = _failures(requests, fleet, enough.hosts.number - fleet.hosts.number if enough else None)
    failures += _unschedulable(today.allowed.unschedulable)
    failures += as_failures(notice for notice in noticed.unaccepted if notice.code in FAILING_WARNINGS)
    resource = pool.proposed.resource if pool.proposed else None
    unjudged = _by_cause(blocker for blocker in today.allowed.blockers if not blocker.is_judged)
    running = _size(pool, today.running or fleet)
    return PoolCheck(
        **vars(replace(_use(requests, fleet), monthly_cost=running.monthly_cost)),
        running_hosts=running.hosts if running.hosts > fleet.hosts.number else None,
        **vars(noticed),
        ok=not failures,
        spare_hosts=pool.spare_hosts,
        zone_may_be_down=bool(pool.spare_hosts) and pool.policy.survive.loses_zone and fleet.zones.zones > 1,
        failures=failures,
        smallest_change=_size(pool, enough) if enough else None,
        location=Location(*today.place, address=resource.address if resource else None),
        failures_with_nothing_down=_failures(_with_nothing_down(requests), fleet, None) if failures else None,
        assumed=[Notice("placement", f"{blocker.cause} ({workloads})") for blocker, workloads in unjudged],
    )


def _unschedulable(causes: Sequence[str]) -> list[Failure]:
    """Return one failure for all the workloads that have no host, which is the more severe the more there are."""
    if not causes:
        return []
    message = causes[0] + (f", and {len(causes) - 1:,} more have none" if causes[1:] else "")
    return [
        Failure(
            UNSCHEDULABLE, message, scenario=None, shortfall=len(causes), unit="workloads", severity=1 + len(causes)
        )
    ]


def _with_enough_hosts(requests: PoolRequests, fleet: HostFleet, new_hosts: Sequence[HostKey]) -> HostFleet | None:
    """Return a failing fleet with the fewest more of its usual hosts that pass, or None if more wouldn't help.

    Where pods are confined to some zones, each zone gets as many.
    """
    if requests.passes(fleet):
        return None
    step = max(1, len(new_hosts)) if requests.is_confined else 1

    def with_more(steps: int) -> HostFleet:
        return fleet.with_more(steps * step, new_hosts, requests.pool.policy.zones)

    steps = first_true_near(lambda steps: requests.passes(with_more(steps)), 1, MOST_HOSTS)
    return with_more(steps) if steps else None


def _failures(requests: PoolRequests, fleet: HostFleet, hosts_lacking: int | None) -> list[Failure]:
    return [
        Failure(
            constraint=shortfall.constraint,
            message=describe_shortfall(requests, fleet, shortfall),
            scenario=None,
            shortfall=hosts_lacking,
            unit="hosts" if hosts_lacking else None,
            severity=severity(shortfall.severity()),
        )
        for shortfall in requests.worst_shortfalls(fleet)
    ]


def _with_nothing_down(requests: PoolRequests) -> PoolRequests:
    policy = requests.pool.policy._replace(survive=Survive.NONE)
    return PoolRequests(requests.pool._replace(policy=policy, spare_hosts=0), requests.groups)


def checked_pools(deployment: Deployment, services: Mapping[str, Service]) -> dict[str, PoolCheck]:
    """Judge each proposed pool that isn't only for other services. `services` are as they run today."""
    ProblemList(pool.fault for pool in deployment.pools.values() if pool.fault).raise_any()
    pools = _pools_for(deployment, services)
    return {pool.name: pool_check(pool, deployment, services) for pool in pools if deployment.pools[pool.name].hosts}


def _pools_for(deployment: Deployment, services: Mapping[str, Service]) -> list[Pool]:
    """Return the pools that have a service which was asked about, or no service at all."""
    hidden = {service.pool for service in services.values()} - {services[name].pool for name in deployment.asked_about}
    return [deployed.pool for name, deployed in deployment.pools.items() if name not in hidden]


def pool_plan(
    outcome: PoolOutcome, deployment: Deployment, services: Mapping[str, Service], *, explain: bool
) -> PoolPlan:
    fleet, pool = outcome.fleet, outcome.requests.pool
    use, zones = _use(outcome.requests, fleet), outcome.zones
    return PoolPlan(
        **vars(use),
        **vars(_noticed(pool, _plans_diagnostics(pool, deployment.pools[pool.name], fleet))),
        platform=pool.platform.name,
        hosts_per_zone=None if use.hosts % zones else use.hosts // zones,
        zones=zones,
        spare_hosts=pool.spare_hosts,
        overcommit=display.json_number(pool.overcommit),
        bound_by=outcome.bound_by,
        alternatives=[_size(pool, other.fleet) for other in outcome.others],
        current=_current(pool_check(pool, deployment, services), outcome.action, use) if outcome.action else None,
        explanation=_explanation(outcome) if explain else None,
    )


def _current(today: PoolCheck, action: Action, planned: PoolUse) -> CurrentPool:
    in_use = {field.name: getattr(today, field.name) for field in fields(PoolUse)}
    change = monthly_change(action, today.monthly_cost, planned.monthly_cost)
    return CurrentPool(
        **in_use,
        ok=today.ok,
        failures=today.failures,
        action=action,
        monthly_change=change,
        running_hosts=today.running_hosts,
    )


def _explanation(outcome: PoolOutcome) -> list[Reason]:
    fleet, requests = outcome.fleet, outcome.requests
    rows, hosts = list(pool_sum(requests, fleet)), display.counted(fleet.hosts.number, "host")
    return [
        Reason("binding", "Calculation", ["; ".join(filter(None, row)) for row in rows], rows),
        Reason("fleet", f"Why {hosts}", [why_so_many(requests, outcome.fewer, outcome.bound_by)]),
    ]


def pool_charges(pool: Pool, fleet: HostFleet) -> list[Charge]:
    hosts = fleet.hosts.number
    machines = [(group.machine.name or "host", group.hosts, group.machine.quote) for group in fleet.groups]
    return [
        Charge(pool.name, "hosts", hosts, "host", fleet.price, purchases_in(machines)),
        *license_charges(pool.name, pool.license, hosts, pool.licensed_cores(fleet.groups), "host", pool.site_count),
    ]


class PoolPlanner:
    """Plans a workload's pools for any month, from what the files show of them."""

    def __init__(self, deployment: Deployment, *, is_whole: bool) -> None:
        self.deployment, self.is_whole = deployment, is_whole

    def planned(self, services: Mapping[str, Service], *, explain: bool = False, like: Pooled | None = None) -> Pooled:
        """Plan each pool for all these services, unless none of those on it was asked about.

        Each pool keeps the machine, and each role the node size, that it has in the plan that this is to be `like`.
        """
        deployment, outcomes, errors = self.deployment, {}, ErrorCollector()
        fleets = {
            (name, decision.outcome.judge.role.name): decision.outcome.fleet
            for name, decisions in (like.decisions.items() if like else ())
            for decision in decisions
        }
        for pool in _pools_for(deployment, services):
            own = [service for service in services.values() if service.pool == pool.name]
            settled = Settled(like.machines.get(pool.name), fleets) if like else None
            with errors.gathering():
                outcomes[pool.name] = plan_pool(
                    deployment.pools[pool.name], deployment, own, settled, is_whole=self.is_whole
                )
        errors.raise_any()
        decisions = {name: own for outcome in outcomes.values() for name, own in outcome.decisions.items()}
        on_planned_hosts = {name: own[0].outcome.judge.service for name, own in decisions.items()}
        pools, charges = {}, []
        for name, outcome in outcomes.items():
            pools[name] = pool_plan(outcome, deployment, services, explain=explain)
            charges += pool_charges(outcome.requests.pool, outcome.fleet)
            charges += [disk_charge(*disks) for disks in deployment.pools[name].management_disks]
        machines = {name: outcome.fleet.groups[0] for name, outcome in outcomes.items()}
        return Pooled({**services, **on_planned_hosts}, decisions, pools, charges, machines)
