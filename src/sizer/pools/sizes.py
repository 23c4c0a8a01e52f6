"""Choosing the node sizes of a pool's roles together with its hosts."""

from collections.abc import Sequence

from sizer.deployed.deployment import Deployment
from sizer.errors import ErrorCollector
from sizer.model.failure import Hosts, Placement
from sizer.model.fleet import Resources, weight
from sizer.model.pool import DeployedPool, HostGroup, Room
from sizer.model.workload import Service
from sizer.pools.candidates import Candidates
from sizer.pools.hosted import HostedRole
from sizer.pools.room import MOST_HOSTS, PoolRequests
from sizer.pools.search import HostSearch, PoolOutcome
from sizer.quantity.units import divide
from sizer.roles import summaries
from sizer.roles.decision import outcomes_of


def plan_pool(
    deployed: DeployedPool,
    deployment: Deployment,
    services: Sequence[Service],
    only: HostGroup | None,
    *,
    is_whole: bool,
) -> PoolOutcome:
    """Plan a pool and the roles on it. Raise NoFitError if no hosts pass."""
    candidates = Candidates(deployed, services, only)
    roles = _roles(candidates, deployment, services, is_whole=is_whole)
    return HostSearch(candidates, roles, deployed.others).outcome()


def _roles(
    candidates: Candidates, deployment: Deployment, services: Sequence[Service], *, is_whole: bool
) -> list[HostedRole]:
    """Size each role by itself, among the sizes that some host takes."""
    pool = candidates.pool
    without_roles = PoolRequests(pool, deployment.pools[pool.name].others)
    rooms = {kind.usable for kind in candidates.kinds}
    if candidates.keeps_hosts and candidates.today:
        rooms.update(group.usable for group in candidates.today.groups)
    most = Room(*Resources.largest([without_roles.largest_node(room).size for room in rooms]), None)
    machines = (kind.machine for kind in candidates.tiers[0])
    rates = [divide(machine.price, weight(machine.vcpu, machine.memory)) for machine in machines if machine.price]
    rate, roles, errors = min(rates, default=1), [], ErrorCollector()
    for service in services:
        overheads = {role: deployment.overhead(service.name, role) for role in service.profile.roles}
        largest = {role: most.less(overhead.beside).size for role, overhead in overheads.items()}
        hosting = service.hosting._replace(
            hosts=Hosts(MOST_HOSTS, Placement(pool.policy.zones)), largest=largest, rate=rate
        )
        proposed = deployment.proposals[service.name]
        with errors.gathering(), summaries.blaming(service):
            for outcome in outcomes_of(service._replace(hosting=hosting), is_whole=is_whole):
                roles.append(HostedRole(outcome, proposed, overheads[outcome.judge.role.name], pool))
    errors.raise_any()
    return roles
