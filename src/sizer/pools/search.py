"""Choosing each pool's machine and count of hosts, together with the fleets of the roles that run on it."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from sizer.codes import PARTIAL_CLUSTER
from sizer.deployed.deployment import Deployment
from sizer.errors import ErrorCollector, NoFitError, bad_input
from sizer.model.failure import Hosts, Placement
from sizer.model.fleet import Machine, Resources, usual_architectures, weight
from sizer.model.pool import HostFleet, HostGroup, Pool, Room
from sizer.model.workload import Service
from sizer.pools.explanation import describe_hosts, describe_shortfall
from sizer.pools.hosted import Footprint, HostedRole
from sizer.pools.room import MOST_HOSTS, PoolRequests, fewest_hosts
from sizer.quantity.units import Number, divide, divide_up
from sizer.results import Action
from sizer.roles import summaries
from sizer.roles.action import WORTH_CHANGING, Change, choose_action
from sizer.roles.decision import Decision, outcomes_of

_ALTERNATIVES = 3


class Option(NamedTuple):
    """Hosts that pass. `bill` is what the choice compares: the cost for a month, or without prices their weight."""

    fleet: HostFleet
    bill: Number

    @property
    def rank(self) -> tuple[Number, int, str]:
        return self.bill, self.fleet.hosts.number, self.fleet.machine.name


class PoolOutcome(NamedTuple):
    """A pool's planned hosts, and the decisions of its roles by service.

    `others` pass too, the next best first. There is no `action` where today's pool isn't known.
    """

    fleet: HostFleet
    requests: PoolRequests
    bound_by: str
    others: Sequence[Option]
    action: Action | None
    decisions: dict[str, list[Decision]]


class _Tenants(NamedTuple):
    """What all that runs on a pool requests of it, and what its roles cost beside the hosts."""

    requests: PoolRequests
    cost: Number


def _candidates(pool: Pool, today: HostFleet | None, services: Sequence[Service]) -> list[Machine]:
    """Return the machines that the pool may have, and that all these services run on."""
    if fixed := pool.pinned_machine or pool.size:
        machines = [fixed]
    elif pool.machines:
        machines = list(pool.machines.allowed)
    elif today:
        machines = [today.machine]
    else:
        cause = f"the pool {pool.name} keeps today's machine, which can't be read"
        raise bad_input(pool.place, cause, "pass --against with its Nodes or its plan, or give it `machines`")
    first_with = {service.profile.architectures: service for service in reversed(services)}
    for supported, service in reversed(first_with.items()):
        machines = [machine for machine in machines if machine.runs(supported)]
        if not machines:
            cause = f"{service.name} runs on {' or '.join(supported)}, and no machine of the pool {pool.name} does"
            raise NoFitError([f"{pool.place}: {cause}"])
    usual = usual_architectures(today.machine if today else None)
    return [machine for machine in machines if machine.runs(usual)] or machines


def _tiers(pool: Pool, today: HostFleet | None, machines: Sequence[Machine]) -> list[list[HostGroup]]:
    """Group the kinds of host, in the order to try them: burstable and niche ones last, and unpriced after priced."""
    shown_by_nodes = {group.machine: group.usable for group in today.groups} if today else {}
    usable = cache(pool.usable)
    tiers: dict[tuple[bool, bool], list[HostGroup]] = {}
    for machine in machines:
        room = shown_by_nodes.get(machine) or usable(machine._replace(name="", link=None, price=None))
        doubts = machine.is_burstable or machine.is_niche, machine.price is None
        tiers.setdefault(doubts, []).append(HostGroup(machine, room, 0))
    return [tiers[doubts] for doubts in sorted(tiers)]


class PoolSearch:
    """The search for one pool's hosts. With `only`, it keeps to that kind of host."""

    def __init__(
        self, pool: Pool, deployment: Deployment, services: Sequence[Service], only: HostGroup | None, *, is_whole: bool
    ) -> None:
        deployed = deployment.pools[pool.name]
        self.pool, self.today, self.others = pool, deployed.hosts, deployed.others
        self.zones = Placement(pool.policy.zones)
        unaccepted = {warning.code for warning in deployed.warnings}.difference(pool.accept)
        self.is_partial = PARTIAL_CLUSTER in unaccepted
        self.tiers = [[only]] if only else _tiers(pool, self.today, _candidates(pool, self.today, services))
        self.kinds = [kind for tier in self.tiers for kind in tier]
        self.roles = self._roles(deployment, services, is_whole=is_whole)
        self.enough_hosts = max((role.enough_hosts for role in self.roles), default=0)
        self.least = self._summed([role.on_enough_hosts for role in self.roles])
        self._tenants: dict[Hosts, _Tenants | None] = {}

    def _roles(self, deployment: Deployment, services: Sequence[Service], *, is_whole: bool) -> list[HostedRole]:
        """Choose each role's node size once, among those that some host takes."""
        without_roles = PoolRequests(self.pool, self.others)
        rooms = {kind.usable for kind in self.kinds}
        most = Room(*Resources.largest([without_roles.largest_node(room).size for room in rooms]), None)
        priced = (kind.machine for kind in self.tiers[0])
        rates = [divide(machine.price, weight(machine.vcpu, machine.memory)) for machine in priced if machine.price]
        rate, roles, errors = min(rates, default=1), [], ErrorCollector()
        for service in services:
            overheads = {role: deployment.overhead(service.name, role) for role in service.profile.roles}
            hosting = service.hosting._replace(
                hosts=Hosts(MOST_HOSTS, self.zones),
                largest={role: most.less(overhead.beside).size for role, overhead in overheads.items()},
                rate=rate,
            )
            proposed = deployment.proposals[service.name]
            with errors.gathering(), summaries.blaming(service):
                for outcome in outcomes_of(service._replace(hosting=hosting), is_whole=is_whole):
                    roles.append(HostedRole(outcome, proposed, overheads[outcome.judge.role.name], self.pool))
        errors.raise_any()
        return roles

    def _summed(self, footprints: Sequence[Footprint]) -> _Tenants:
        groups = [group for footprint in footprints for group in footprint.groups]
        cost = sum(footprint.cost for footprint in footprints)
        return _Tenants(PoolRequests(self.pool, [*groups, *self.others]), cost)

    def _tenants_on(self, hosts: Hosts) -> _Tenants | None:
        """Return what the roles need on these hosts, or None if one of them can't pass there."""
        if hosts.number >= self.enough_hosts and hosts.zones == self.zones:
            return self.least
        if hosts not in self._tenants:
            self._tenants[hosts] = self._solved_on(hosts)
        return self._tenants[hosts]

    def _solved_on(self, hosts: Hosts) -> _Tenants | None:
        footprints = []
        for role in self.roles:
            if not (footprint := role.footprint_on(hosts)):
                return None
            footprints.append(footprint)
        return self._summed(footprints)

    def passes(self, fleet: HostFleet) -> bool:
        tenants = self._tenants_on(fleet.hosts)
        return tenants is not None and tenants.requests.passes(fleet)

    def _fleet(self, kind: HostGroup, hosts: int) -> HostFleet:
        return HostFleet([kind._replace(hosts=hosts)], self.zones)

    def _bill(self, fleet: HostFleet, roles_cost: Number) -> Number:
        if (price := fleet.price) is None:
            return fleet.weight
        return price + self.pool.license.cost(fleet.hosts.number, fleet.total_vcpu) + roles_cost

    def _least_hosts(self, kind: HostGroup) -> int:
        """Return a count under which no hosts of this kind pass. A pool whose Pods may be missing keeps its room."""
        if self.pool.pinned_hosts:
            return self.pool.pinned_hosts
        least = self.least.requests.at_least(kind.usable)
        if self.is_partial and self.today:
            vcpu, memory = self.today.usable
            least = max(least, divide_up(vcpu, kind.usable.vcpu or 1), divide_up(memory, kind.usable.memory or 1))
        return least

    def _option(self, kind: HostGroup) -> Option | None:
        """Return the fewest hosts of this kind that pass, or the pinned count if that does."""
        hosts = self.pool.pinned_hosts or self._fewest(kind, self._least_hosts(kind))
        fleet = self._fleet(kind, hosts) if hosts else None
        if fleet is None or not self.passes(fleet):
            return None
        tenants = self._tenants_on(fleet.hosts)
        assert tenants is not None
        return Option(fleet, self._bill(fleet, tenants.cost))

    def _fewest(self, kind: HostGroup, least: int) -> int | None:
        return fewest_hosts(self.zones.zones, lambda hosts: self.passes(self._fleet(kind, hosts)), least)

    def _least_bill(self, kind: HostGroup) -> Number:
        hosts = divide_up(self._least_hosts(kind), self.zones.zones) * self.zones.zones
        return self._bill(self._fleet(kind, hosts), self.least.cost)

    def _best_few(self, kinds: Sequence[HostGroup]) -> list[Option]:
        """Return the best options. A kind is tried only while the least that it could cost would put it among them."""
        bounded = [
            (self._least_bill(kind), kind) for kind in kinds if self.least.requests.takes_every_node(kind.usable)
        ]
        options: list[Option] = []
        for least_bill, kind in sorted(bounded, key=lambda pair: pair[0]):
            if len(options) > _ALTERNATIVES and least_bill > options[_ALTERNATIVES].bill:
                break
            if option := self._option(kind):
                options.append(option)
                options.sort(key=lambda option: option.rank)
        return options[: _ALTERNATIVES + 1]

    def outcome(self) -> PoolOutcome:
        """Choose the hosts. Raise NoFitError if none pass."""
        options = next(filter(None, map(self._best_few, self.tiers)), None)
        if not options:
            raise NoFitError(self._why_nothing_fits())
        fleet, action = options[0].fleet, None
        if self.today:
            fleet, action = self._beside_today(options[0], self.today)
        tenants = self._tenants_on(fleet.hosts)
        assert tenants is not None
        decisions: dict[str, list[Decision]] = {}
        for role in self.roles:
            decisions.setdefault(role.service.name, []).append(role.with_alternatives(fleet.hosts))
        others = [option for option in options if option.fleet.machine != fleet.machine][:_ALTERNATIVES]
        return PoolOutcome(fleet, tenants.requests, self._bound_by(fleet, tenants.requests), others, action, decisions)

    def _beside_today(self, best: Option, today: HostFleet) -> tuple[HostFleet, Action]:
        """Return the hosts to plan, and the action that leads there from today's."""
        todays_kind = next((kind for kind in self.kinds if kind.machine == today.machine), None)
        fleet = self._unless_barely_cheaper(best, todays_kind).fleet
        is_one_kind = len(today.groups) == 1
        is_same_machine = is_one_kind and fleet.machine == today.machine
        is_unchanged = is_same_machine and fleet.hosts.number == today.hosts.number
        is_pinned = self.pool.pinned_hosts or (self.pool.pinned_machine and not is_same_machine)
        cost = _change_in_cost(today, fleet)
        action = choose_action(
            falls_short=not self.passes(today),
            forced=cost if is_pinned and not is_unchanged else None,
            is_in_doubt=self.is_partial,
            cost=cost,
            least_saving=0 if is_same_machine else WORTH_CHANGING,  # any host that can go is worth removing
        )
        may_stay = is_one_kind and (todays_kind or self.is_partial)
        return today if action == "keep" and may_stay and not is_unchanged else fleet, action

    def _unless_barely_cheaper(self, best: Option, todays_kind: HostGroup | None) -> Option:
        """Return the option of today's machine, unless the best saves enough to be worth replacing every host."""
        same = self._option(todays_kind) if todays_kind else None
        if same is None or (same.fleet.price is None) != (best.fleet.price is None):
            return best
        return best if Change([same.bill], [best.bill]).saves() else same

    def _bound_by(self, fleet: HostFleet, requests: PoolRequests) -> str:
        """Return what one host fewer would run into."""
        fewer = fleet.one_fewer
        if missed := requests.worst_shortfalls(fewer):
            return "cpu" if missed[0].constraint == "load" else missed[0].constraint
        if self.pool.pinned_hosts:
            return "pin"
        if not self.passes(fewer):
            return "failure"
        if self.pool.policy.zones > 1:
            return "zones"
        worth = requests.worth(fleet.groups[0].usable)
        return max(worth, key=worth.__getitem__)

    def _why_nothing_fits(self) -> Iterator[str]:
        pool, least = self.pool, self.least.requests
        largest = max(self.kinds, key=lambda kind: weight(*kind.usable.size))
        fleet = self._fleet(largest, pool.pinned_hosts or MOST_HOSTS)
        yield f"{pool.place}: no hosts fit the pool {pool.name}"
        if tenants := self._tenants_on(fleet.hosts):
            missed = tenants.requests.worst_shortfalls(fleet)
            too_large = [shortfall for shortfall in missed if shortfall.constraint == "size"]
            for shortfall in too_large or missed:  # a node that no host takes explains any lack of room
                yield f"  {describe_shortfall(tenants.requests, fleet, shortfall)}"
        else:
            role = next(role for role in self.roles if not role.footprint_on(fleet.hosts))
            yield f"  no fleet of {role.on_enough_hosts.groups[0].name} survives the failure on {describe_hosts(fleet)}"
        if not pool.pinned_hosts or not least.takes_every_node(largest.usable):
            return
        if unpinned := self._fewest(largest, least.at_least(largest.usable)):
            yield f"  Without the pin, {describe_hosts(self._fleet(largest, unpinned))} would fit."


def _change_in_cost(today: HostFleet, planned: HostFleet) -> Change:
    """Return the change in price, or in weight where either has no price."""
    if today.price is None or planned.price is None:
        return Change([today.weight], [planned.weight])
    return Change([today.price], [planned.price])
