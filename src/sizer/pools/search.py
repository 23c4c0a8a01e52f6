"""Choosing each pool's machine and count of hosts, together with the fleets of the roles that run on it."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cache
from itertools import takewhile
from typing import NamedTuple

from sizer.codes import PARTIAL_CLUSTER
from sizer.deployed.deployment import Deployment
from sizer.errors import NoFitError, ProblemList, bad_input
from sizer.model.failure import Hosts, Placement
from sizer.model.fleet import usual_architectures, weight
from sizer.model.pool import HostFleet, HostGroup, NodeGroup, Pool, Room
from sizer.model.workload import Service
from sizer.pools.explanation import describe_hosts, describe_shortfall
from sizer.pools.hosted import HostedRole
from sizer.pools.room import MOST_HOSTS, PoolRequests, PoolShortfall, fewest_hosts
from sizer.quantity.units import Number, divide, divide_up
from sizer.results import Action
from sizer.roles import summaries
from sizer.roles.decision import Decision, outcomes_of

_ALTERNATIVES = 3
_WORTH_REPLACING = Fraction(9, 10)  # of the cost of hosts of today's machine


class Option(NamedTuple):
    """`bill` is what the choice compares: the cost for a month, or without prices the hosts' weight."""

    fleet: HostFleet
    bill: Number

    @property
    def rank(self) -> tuple[Number, int, str]:
        return self.bill, self.fleet.hosts.number, self.fleet.machine.name


class PoolOutcome(NamedTuple):
    """`others` pass too, the next best first. There is no `action` where today's pool isn't known."""

    fleet: HostFleet
    demand: PoolRequests
    bound_by: str
    others: Sequence[Option]
    action: Action | None
    decisions: dict[str, list[Decision]]


def plan_pools(
    pools: Sequence[Pool],
    deployment: Deployment,
    services: Mapping[str, Service],
    *,
    is_whole: bool,
    machines: Mapping[str, HostGroup],
) -> dict[str, PoolOutcome]:
    """`services` are on their pools. `machines` has the kind of host that a pool must keep to."""
    outcomes, problems, no_fit = {}, ProblemList(), list[str]()
    for pool in pools:
        own = [service for service in services.values() if service.pool == pool.name]
        try:
            with problems.gathering():
                outcomes[pool.name] = _PoolSearch(
                    pool, deployment, own, machines.get(pool.name), is_whole=is_whole
                ).outcome()
        except NoFitError as error:
            no_fit += error.lines
    problems.raise_any()
    if no_fit:
        raise NoFitError(no_fit)
    return outcomes


def _to_show(missed: Sequence[PoolShortfall]) -> Sequence[PoolShortfall]:
    """A node that no host takes explains any lack of room."""
    return [shortfall for shortfall in missed if shortfall.constraint == "size"] or missed


class _PoolSearch:
    def __init__(
        self, pool: Pool, deployment: Deployment, services: Sequence[Service], only: HostGroup | None, *, is_whole: bool
    ) -> None:
        self.pool, self.today, self.others = pool, deployment.pools[pool.name].hosts, deployment.pools[pool.name].others
        self.is_partial = PARTIAL_CLUSTER in {warning.code for warning in deployment.pools[pool.name].warnings} - {
            *pool.accept
        }
        self.tiers = [[only]] if only else self._kinds_of_host(services)
        self.roles = list(self._roles(deployment, services, is_whole=is_whole))
        self.enough_hosts = max((role.enough_hosts for role in self.roles), default=0)
        self._demands: dict[str, tuple[PoolRequests, Number] | None] = {}
        self.least, self.least_cost = self._summed([role.on_enough_hosts for role in self.roles])

    def _kinds_of_host(self, services: Sequence[Service]) -> list[list[HostGroup]]:
        """In groups, the most trusted first. Today's Nodes show what their own machine really has."""
        pool, today = self.pool, self.today
        if machine := pool.pinned_machine or pool.size:
            machines = [machine]
        elif pool.machines:
            machines = list(pool.machines.allowed)
        elif today:
            machines = [today.machine]
        else:
            cause = f"the pool {pool.name} keeps today's machine, which can't be read"
            raise bad_input(pool.place, cause, "pass --against with its Nodes or its plan, or give it `machines`")
        for service in services:
            if not (
                machines := [
                    machine for machine in machines if machine.runs(supported := service.profile.architectures)
                ]
            ):
                cause = f"{service.name} runs on {' or '.join(supported)}, and no machine of the pool {pool.name} does"
                raise NoFitError([f"{pool.place}: {cause}"])
        usual = usual_architectures(today.machine if today else None)
        machines = [machine for machine in machines if machine.runs(usual)] or machines
        usable = cache(pool.usable)
        seen = {
            group.machine.name: group.usable for group in (today.groups if today else ()) if group.machine in machines
        }
        by_doubt: dict[tuple[bool, bool], list[HostGroup]] = {}
        for machine in machines:
            room = seen.get(machine.name) or usable(machine._replace(name="", link=None, price=None))
            by_doubt.setdefault((machine.is_burstable or machine.is_niche, machine.price is None), []).append(
                HostGroup(machine, room, 0)
            )
        return [by_doubt[doubt] for doubt in sorted(by_doubt)]

    def _roles(self, deployment: Deployment, services: Sequence[Service], *, is_whole: bool) -> Iterator[HostedRole]:
        """Each role's node size is chosen once, among those that some host takes."""
        kinds, bare = [kind for tier in self.tiers for kind in tier], PoolRequests(self.pool, self.others)
        rooms = [bare.largest_node(usable) for usable in {kind.usable for kind in kinds}]
        most = Room(max(room.vcpu for room in rooms), max(room.memory for room in rooms), None)
        rates = (
            divide(machine.price, weight(machine.vcpu, machine.memory))
            for machine, *_ in self.tiers[0]
            if machine.price
        )
        hosts, rate, no_fit = Hosts(MOST_HOSTS, Placement(self.pool.policy.zones)), min(rates, default=1), list[str]()
        for service in services:
            overheads = {role: deployment.overhead(service.name, role) for role in service.profile.roles}
            largest = {role: most.less(overhead.beside).size for role, overhead in overheads.items()}
            hosted = service._replace(hosting=service.hosting._replace(hosts=hosts, largest=largest, rate=rate))
            try:
                with summaries.blaming(hosted):
                    for first in outcomes_of(hosted, is_whole=is_whole):
                        yield HostedRole(
                            first, deployment.proposals[service.name], overheads[first.judge.role.name], self.pool
                        )
            except NoFitError as error:
                no_fit += error.lines
        if no_fit:
            raise NoFitError(no_fit)

    def _summed(self, taken: Sequence[tuple[NodeGroup, Number]]) -> tuple[PoolRequests, Number]:
        return PoolRequests(self.pool, [*(guests for guests, _ in taken), *self.others]), sum(cost for _, cost in taken)

    def demand(self, hosts: Hosts) -> tuple[PoolRequests, Number] | None:
        """What the roles need on these hosts, and what they cost. It is None if one of them can't pass there."""
        if hosts.number >= self.enough_hosts and hosts.zones == Placement(self.pool.policy.zones):
            return self.least, self.least_cost
        if (key := repr(hosts)) not in self._demands:
            taken = list(takewhile(bool, (role.taking(hosts) for role in self.roles)))
            self._demands[key] = (
                self._summed([share for share in taken if share]) if len(taken) == len(self.roles) else None
            )
        return self._demands[key]

    def passes(self, fleet: HostFleet) -> bool:
        found = self.demand(fleet.hosts)
        return found is not None and not found[0].shortfalls(fleet)

    def _bill(self, fleet: HostFleet, of_roles: Number) -> Number:
        if (price := fleet.price) is None:
            return fleet.weight
        return price + self.pool.license.cost(fleet.hosts.number, fleet.total_vcpu) + of_roles

    def _at_least(self, kind: HostGroup) -> int:
        """Where some Pods may be missing from the files, the pool keeps all the room that it has."""
        least = self.least.at_least(kind.usable)
        if self.is_partial and self.today:
            vcpu, memory = self.today.usable
            least = max(least, divide_up(vcpu, kind.usable.vcpu or 1), divide_up(memory, kind.usable.memory or 1))
        return self.pool.pinned_hosts or least

    def _option(self, kind: HostGroup) -> Option | None:
        zones, least = self.pool.policy.zones, self._at_least(kind)
        fleet: HostFleet | None = HostFleet([kind._replace(hosts=least)], Placement(zones))
        if not self.pool.pinned_hosts:
            fleet = fewest_hosts(kind, zones, self.passes, least)
        found = self.demand(fleet.hosts) if fleet and self.passes(fleet) else None
        return Option(fleet, self._bill(fleet, found[1])) if fleet and found else None

    def _best(self, kinds: Sequence[HostGroup]) -> list[Option]:
        """The best few. A machine is tried only while the least that it could cost would put it among them."""
        zones = self.pool.policy.zones

        def floor(kind: HostGroup) -> Number:
            hosts = divide_up(self._at_least(kind), zones) * zones
            return self._bill(HostFleet([kind._replace(hosts=hosts)], Placement(zones)), self.least_cost)

        large_enough = [kind for kind in kinds if not self.least.too_large([kind.usable])]
        options: list[Option] = []
        for least, kind in sorted(((floor(kind), kind) for kind in large_enough), key=lambda pair: pair[0]):
            if len(options) > _ALTERNATIVES and least > options[_ALTERNATIVES].bill:
                break
            if option := self._option(kind):
                options = sorted([*options, option], key=lambda candidate: candidate.rank)
        return options[: _ALTERNATIVES + 1]

    def outcome(self) -> PoolOutcome:
        if not (options := next(filter(None, map(self._best, self.tiers)), None)):
            raise NoFitError(self._why_nothing_fits())
        fleet, action = self._beside_today(options[0])
        found = self.demand(fleet.hosts)
        assert found is not None
        decisions: dict[str, list[Decision]] = {}
        for role in self.roles:
            decisions.setdefault(role.service.name, []).append(role.with_alternatives(fleet.hosts))
        others = [option for option in options if option.fleet.machine != fleet.machine][:_ALTERNATIVES]
        return PoolOutcome(fleet, found[0], self._bound_by(fleet, found[0]), others, action, decisions)

    def _beside_today(self, best: Option) -> tuple[HostFleet, Action | None]:
        """Any host that can go is worth removing. Replacing them all with another machine must save a tenth."""
        if not (today := self.today):
            return best.fleet, None
        own = next((kind for tier in self.tiers for kind in tier if kind.machine == today.machine), None)
        if own and (same := self._option(own)) and (same.fleet.price is None) == (best.fleet.price is None):
            best = same if best.bill > _WORTH_REPLACING * same.bill else best
        fleet, is_priced = best.fleet, best.fleet.price is not None and today.price is not None
        old, new = (host_fleet.price or 0 if is_priced else host_fleet.weight for host_fleet in (today, fleet))
        is_same = len(today.groups) == 1 and fleet.machine == today.machine
        if not self.passes(today):
            return fleet, "increase"
        if is_same and fleet.hosts.number == today.hosts.number:
            return fleet, "keep"
        if self.pool.pinned_hosts or (self.pool.pinned_machine and not is_same):
            return fleet, "increase" if new > old else "decrease"
        if not self.is_partial and (new < old if is_same else new <= _WORTH_REPLACING * old):
            return fleet, "decrease"
        return today if (own or self.is_partial) and len(today.groups) == 1 else fleet, "keep"

    def _bound_by(self, fleet: HostFleet, demand: PoolRequests) -> str:
        """What one host fewer would run into."""
        fewer = fleet.one_fewer
        if missed := demand.shortfalls(fewer):
            return {"load": "cpu"}.get(missed[0].constraint, missed[0].constraint)
        if self.pool.pinned_hosts:
            return "pin"
        if not self.passes(fewer):
            return "failure"
        if self.pool.policy.zones > 1:
            return "zones"
        worth = demand.worth(fleet.groups[0].usable)
        return max(worth, key=worth.__getitem__)

    def _why_nothing_fits(self) -> Iterator[str]:
        pool = self.pool
        kind = max((kind for tier in self.tiers for kind in tier), key=lambda group: weight(*group.usable[:2]))
        fleet = HostFleet([kind._replace(hosts=pool.pinned_hosts or MOST_HOSTS)], Placement(pool.policy.zones))
        yield f"{pool.place}: no hosts fit the pool {pool.name}"
        if found := self.demand(fleet.hosts):
            yield from (
                f"  {describe_shortfall(found[0], fleet, shortfall)}"
                for shortfall in _to_show(found[0].shortfalls(fleet))
            )
        else:
            role = next(role for role in self.roles if not role.taking(fleet.hosts))
            yield f"  no fleet of {role.on_enough_hosts[0].name} survives the failure on {describe_hosts(fleet)}"
        if pool.pinned_hosts and not self.least.too_large([kind.usable]):
            unpinned = fewest_hosts(kind, pool.policy.zones, self.passes, self.least.at_least(kind.usable))
            if unpinned:
                yield f"  Without the pin, {describe_hosts(unpinned)} would fit."
