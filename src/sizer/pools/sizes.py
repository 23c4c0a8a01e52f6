"""Choosing the node sizes of a pool's roles together with its hosts.

A node that just misses a host can double the bill, so a role that is planned afresh tries its other sizes too.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sizer.deployed.deployment import Deployment
from sizer.engine.search import is_avoided
from sizer.engine.strategies import PlanAfresh
from sizer.errors import ErrorCollector
from sizer.model.failure import Hosts, Placement
from sizer.model.fleet import Fleet, Resources, weight
from sizer.model.pool import DeployedPool, HostGroup, NodeGroup, Room
from sizer.model.workload import Service
from sizer.pools.candidates import Candidates
from sizer.pools.hosted import HostedRole
from sizer.pools.room import MOST_HOSTS, PoolRequests
from sizer.pools.search import Bill, HostSearch, PoolOutcome
from sizer.quantity.units import divide
from sizer.roles import summaries
from sizer.roles.decision import outcomes_of

# Choices of sizes to try, times the roles in each. It bounds the time that a pool of many roles takes.
_EFFORT = 3000
_MOST_ROLES_IN_TURN = 40  # among more, one role's size hardly moves the bill


class Settled(NamedTuple):
    """What a plan must keep to: a kind of host, and a fleet of each role's node size, by its service and its name."""

    kind: HostGroup | None
    fleets: Mapping[tuple[str, str], Fleet]


def plan_pool(
    deployed: DeployedPool, deployment: Deployment, services: Sequence[Service], like: Settled | None, *, is_whole: bool
) -> PoolOutcome:
    """Plan a pool and the roles on it. Raise NoFitError if no hosts pass."""
    candidates = Candidates(deployed, services, like.kind if like else None)
    roles = _roles(candidates, deployment, services, is_whole=is_whole)
    if like:
        roles = [_of_settled_size(role, like) for role in roles]
    elif candidates.tiers[0][0].machine.price is not None:
        roles = _SizeSearch(candidates, roles, deployed.others).cheapest()
    return HostSearch(candidates, roles, deployed.others).outcome()


def _of_settled_size(role: HostedRole, like: Settled) -> HostedRole:
    strategy = role.unconstrained.strategy
    settled = like.fleets.get((role.service.name, strategy.judge.role.name))
    fleet = strategy.with_node_size_of(settled) if settled and isinstance(strategy, PlanAfresh) else None
    return role.with_size_of(fleet) if fleet else role


def _sizes_of(role: HostedRole) -> list[Fleet]:
    """Return the role's fleet at each size that it may have here, with its own choice first."""
    strategy, found, _ = role.unconstrained
    assert found.best is not None
    if not (isinstance(strategy, PlanAfresh) and role.service.base.policy.optimize in ("balanced", "cost")):
        return [found.best]
    fleets = [found.best] if strategy.is_counted else [found.best, *found.others]
    return [fleet for fleet in fleets if not is_avoided(strategy.judge, fleet)] or [found.best]


_Choice = tuple[int, ...]  # for each role, the index of its size


class _SizeSearch:
    """The search for the sizes that give the lowest bill. With one role that has a choice, it tries them all."""

    def __init__(self, candidates: Candidates, roles: Sequence[HostedRole], others: Sequence[NodeGroup]) -> None:
        self.candidates, self.roles, self.others = candidates, roles, others
        self.sizes = [_sizes_of(role) for role in roles]
        self._hosted: dict[tuple[int, int], HostedRole] = {}
        self._bills: dict[_Choice, Bill | None] = {}
        self._searches: dict[_Choice, HostSearch] = {}
        self._tiers = candidates.shortlist
        self.best: _Choice = (0,) * len(roles)

    def _role(self, number: int, size: int) -> HostedRole:
        if (number, size) not in self._hosted:
            self._hosted[number, size] = self.roles[number].with_size_of(self.sizes[number][size])
        return self._hosted[number, size]

    def _roles_at(self, choice: _Choice) -> list[HostedRole]:
        return [self._role(number, size) for number, size in enumerate(choice)]

    def _try(self, choice: _Choice, *, takes_fewer_nodes: bool = False) -> None:
        """Take the choice if it costs less than the best so far, or as much for fewer nodes if that counts."""
        if choice in self._bills:
            return
        best = self._bills.get(self.best)
        self._searches[choice] = search = HostSearch(self.candidates, self._roles_at(choice), self.others)
        bill = self._bills[choice] = search.bill(self._tiers, at_most=best and best.cost)
        if bill and (best is None or (bill < best if takes_fewer_nodes else bill.cost < best.cost)):
            self.best = choice

    def cheapest(self) -> list[HostedRole]:
        """Return the roles at the sizes with the lowest bill that was found."""
        flexible = [number for number, sizes in enumerate(self.sizes) if len(sizes) > 1]
        if not flexible:
            return list(self.roles)
        self._try(self.best)
        if len(flexible) == 1:
            for choice in self._changes_to(flexible[0]):
                self._try(choice, takes_fewer_nodes=True)
        else:
            self._try_common_limits()
            self._try_each_role(flexible)
        return self._roles_at(self.best)

    def _changes_to(self, number: int) -> list[_Choice]:
        best = self.best
        return [(*best[:number], size, *best[number + 1 :]) for size in range(len(self.sizes[number]))]

    @property
    def _has_effort_left(self) -> bool:
        return len(self._bills) * len(self.roles) < _EFFORT

    def _try_common_limits(self) -> None:
        """The largest node decides which hosts are of use, so try a limit on every role's size at once."""
        rooms = [[_room(fleet) for fleet in sizes] for sizes in self.sizes]
        limits = sorted({fleet.vcpu for sizes in self.sizes for fleet in sizes}, reverse=True)
        choices = []
        for limit in limits:
            indexes = []
            for sizes, room in zip(self.sizes, rooms, strict=True):
                ranks = [(max(fleet.vcpu, limit), own, fleet.nodes) for fleet, own in zip(sizes, room, strict=True)]
                indexes.append(ranks.index(min(ranks)))
            choices.append(tuple(indexes))
        for choice in sorted(dict.fromkeys(choices), key=lambda own: sum(map(list.__getitem__, rooms, own))):
            if self._has_effort_left:
                self._try(choice)

    def _try_each_role(self, flexible: Sequence[int]) -> None:
        """Change one role's size at a time, the largest role first, until no change saves anything."""
        if len(flexible) > _MOST_ROLES_IN_TURN or not self._bills[self.best]:
            return
        # One role seldom changes which machines are best, so only those are tried.
        self._tiers = [
            list(dict.fromkeys(kind for search in self._searches.values() for kind in search.likely_kinds()))
        ]
        before = None
        while before != self.best:
            before = self.best
            for number in sorted(flexible, key=lambda number: -_room(self.sizes[number][0])):
                for choice in self._changes_to(number):
                    if not self._has_effort_left:
                        return
                    self._try(choice)


def _room(fleet: Fleet) -> float:
    """Return roughly what a fleet takes of a pool."""
    return float(fleet.nodes * weight(fleet.vcpu, fleet.memory))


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
