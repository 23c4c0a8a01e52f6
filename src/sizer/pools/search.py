"""Choosing a pool's machine and its count of hosts, for roles whose node sizes are settled."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sizer.errors import NoFitError
from sizer.model.fleet import weight
from sizer.model.pool import HostFleet, HostGroup, NodeGroup
from sizer.pools.candidates import Candidates
from sizer.pools.explanation import describe_hosts, describe_shortfall
from sizer.pools.hosted import Footprint, HostedRole
from sizer.pools.room import MOST_HOSTS, PoolRequests, fewest_hosts
from sizer.quantity.units import Number, divide_up
from sizer.results import Action
from sizer.roles.action import WORTH_CHANGING, Change, choose_action
from sizer.roles.decision import Decision

_ALTERNATIVES = 3


class Option(NamedTuple):
    """Hosts that pass. `bill` is what the choice compares: the cost for a month, or without prices their weight."""

    fleet: HostFleet
    bill: Number

    @property
    def rank(self) -> tuple[Number, int, str]:
        return self.bill, self.fleet.hosts.number, self.fleet.machine.name


class Bill(NamedTuple):
    """What a pool and its roles cost for a month, and then what tells equal bills apart."""

    cost: Number
    nodes: int
    vcpu: Number


class PoolOutcome(NamedTuple):
    """A pool's planned hosts, and the decisions of its roles by service.

    `others` pass too, the next best first. There is no `action` where today's pool isn't known.
    """

    fleet: HostFleet
    requests: PoolRequests
    zones: int
    bound_by: str
    fewer: HostFleet | None  # the next smaller pool, which shows why this one is needed
    others: Sequence[Option]
    action: Action | None
    decisions: dict[str, list[Decision]]


class _Tenants(NamedTuple):
    """What all that runs on a pool requests of it, and what its roles cost beside the hosts."""

    requests: PoolRequests
    cost: Number


class HostSearch:
    """The search for the hosts that these roles need, beside the `others` that no service covers."""

    def __init__(self, candidates: Candidates, roles: Sequence[HostedRole], others: Sequence[NodeGroup]) -> None:
        self.candidates, self.roles, self.others = candidates, roles, others
        self.pool, self.today = candidates.pool, candidates.today
        self.least = self._summed([role.on_enough_hosts for role in roles])
        self.is_confined = self.least.requests.is_confined
        self.zones = candidates.zones(is_confined=self.is_confined)
        self._tenants: dict[object, _Tenants | None] = {}

    def _summed(self, footprints: Sequence[Footprint]) -> _Tenants:
        groups = [group for footprint in footprints for group in footprint.groups]
        cost = sum(footprint.cost for footprint in footprints)
        return _Tenants(PoolRequests(self.pool, [*groups, *self.others]), cost)

    def _tenants_on(self, fleet: HostFleet) -> _Tenants | None:
        """Return what the roles need on these hosts, or None if one of them can't pass there."""
        key = fleet.hosts, *((hosts.key, hosts.hosts) for hosts in fleet.layout)
        if key not in self._tenants:
            self._tenants[key] = self._solved_on(fleet)
        return self._tenants[key]

    def _solved_on(self, fleet: HostFleet) -> _Tenants | None:
        footprints, hosts = [], fleet.hosts
        for role in self.roles:
            if not (footprint := role.footprint_on(role.overhead.hosts_in(fleet) or hosts)):
                return None
            footprints.append(footprint)
        is_least = all(
            footprint is role.on_enough_hosts for footprint, role in zip(footprints, self.roles, strict=True)
        )
        return self.least if is_least else self._summed(footprints)

    def passes(self, fleet: HostFleet) -> bool:
        tenants = self._tenants_on(fleet)
        return tenants is not None and tenants.requests.passes(fleet)

    def _fleet(self, kind: HostGroup, hosts: int) -> HostFleet:
        return self.candidates.fleet(kind, hosts, is_confined=self.is_confined)

    def _bill(self, fleet: HostFleet, roles_cost: Number) -> Number:
        if (price := fleet.price) is None:
            return fleet.weight
        return price + self.pool.license.cost(fleet.hosts.number, self.pool.licensed_cores(fleet.groups)) + roles_cost

    def _least_hosts(self, kind: HostGroup) -> int:
        """Return a count under which no hosts of this kind pass."""
        if self.pool.pinned_hosts:
            return self.pool.pinned_hosts
        return max(self.least.requests.at_least(kind.usable), self.candidates.least_hosts(kind))

    def _option(self, kind: HostGroup) -> Option | None:
        """Return the fewest hosts of this kind that pass, or the pinned count if that does."""
        hosts = self.pool.pinned_hosts or self._fewest(kind, self._least_hosts(kind))
        if not (hosts and self.passes(fleet := self._fleet(kind, hosts))):
            return None
        return self._priced(fleet)

    def _priced(self, fleet: HostFleet) -> Option:
        tenants = self._tenants_on(fleet)
        assert tenants is not None
        return Option(fleet, self._bill(fleet, tenants.cost))

    def _fewest(self, kind: HostGroup, least: int) -> int | None:
        """Today's hosts will do where the pool keeps them and they pass, even if they fill the zones unevenly."""
        keeps_these = self.candidates.keeps_hosts and self.candidates.is_todays(kind.machine)
        if keeps_these and self.passes(self._fleet(kind, kept := self.candidates.least_hosts(kind))):
            return kept
        return fewest_hosts(self.zones, lambda hosts: self.passes(self._fleet(kind, hosts)), least)

    def _least_bill(self, kind: HostGroup) -> Number:
        hosts = self._least_hosts(kind)
        if not self.candidates.keeps_hosts:
            hosts = divide_up(hosts, self.zones) * self.zones
        return self._bill(self.candidates.fleet(kind, hosts, is_confined=False), self.least.cost)

    def _best(self, tiers: Sequence[Sequence[HostGroup]], wanted: int, at_most: Number | None = None) -> list[Option]:
        """Return the best few options of the first tier with any. None is tried that must cost over `at_most`."""
        for kinds in tiers:
            if not self.candidates.keeps_hosts:  # today's may have larger hosts than its usual one
                kinds = [kind for kind in kinds if self.least.requests.takes_every_node(kind.usable)]
            options: list[Option] = []
            for least, kind in sorted(((self._least_bill(kind), kind) for kind in kinds), key=lambda pair: pair[0]):
                if at_most is not None and least > at_most:
                    return options[:wanted]
                if len(options) >= wanted and least > options[wanted - 1].bill:
                    break
                if option := self._option(kind):
                    options.append(option)
                    options.sort(key=lambda option: option.rank)
            if options:
                return options[:wanted]
        return []

    def likely_kinds(self) -> list[HostGroup]:
        """Return the few kinds of host that suit these roles best."""
        options = self._best(self.candidates.shortlist, 1 + _ALTERNATIVES)
        return [option.fleet.groups[0]._replace(hosts=0) for option in options]

    def bill(self, tiers: Sequence[Sequence[HostGroup]], at_most: Number | None) -> Bill | None:
        """Return the plan's cost. It is None if no priced hosts pass, and may be if they cost over `at_most`."""
        if not (options := self._best(tiers, 1, at_most)):
            return None
        fleet = self._beside_today(options[0], self.today)[0] if self.today else options[0].fleet
        tenants = self._tenants_on(fleet)
        if fleet.price is None or tenants is None:
            return None
        groups = tenants.requests.placed
        vcpu = sum(group.nodes * group.vcpu for group in groups)
        return Bill(self._bill(fleet, tenants.cost), sum(group.nodes for group in groups), vcpu)

    def outcome(self) -> PoolOutcome:
        """Choose the hosts. Raise NoFitError if none pass."""
        if not (options := self._best(self.candidates.tiers, 1 + _ALTERNATIVES)):
            raise NoFitError(self._why_nothing_fits())
        fleet, action = options[0].fleet, None
        if self.today:
            fleet, action = self._beside_today(options[0], self.today)
        elif not (self.least.requests.placed or self.pool.proposed or self.pool.pinned_hosts):
            none, decisions = self._fleet(fleet.groups[0], 0), self._decisions(fleet)
            return PoolOutcome(none, self.least.requests, self.zones, "empty", None, (), None, decisions)
        tenants = self._tenants_on(fleet)
        assert tenants is not None
        others = [option for option in options if option.fleet.machine != fleet.machine][:_ALTERNATIVES]
        fewer = self._fewer(fleet)
        bound_by = self._bound_by(fleet, fewer, tenants.requests)
        return PoolOutcome(fleet, tenants.requests, self.zones, bound_by, fewer, others, action, self._decisions(fleet))

    def _decisions(self, fleet: HostFleet) -> dict[str, list[Decision]]:
        decisions: dict[str, list[Decision]] = {}
        for role in self.roles:
            hosts = role.overhead.hosts_in(fleet) or fleet.hosts
            decisions.setdefault(role.service.name, []).append(role.with_alternatives(hosts))
        return decisions

    def _beside_today(self, best: Option, today: HostFleet) -> tuple[HostFleet, Action]:
        """Return the hosts to plan, and the action that leads there from today's."""
        fleet = self._unless_barely_cheaper(best).fleet
        is_same_machine = len(today.groups) == 1 and fleet.machine == today.machine
        is_unchanged = fleet is today or (is_same_machine and fleet.hosts.number == today.hosts.number)
        is_forced = self.pool.pinned_hosts or self.candidates.rules_out_today
        cost = _change_in_cost(today, fleet)
        action = choose_action(
            falls_short=not (self.passes(today) and self.passes(self.candidates.todays_minimum or today)),
            forced=cost if is_forced and not is_unchanged else None,
            is_in_doubt=self.candidates.keeps_hosts,
            cost=cost,
            least_saving=0 if is_same_machine else WORTH_CHANGING,  # any host that can go is worth removing
        )
        return today if action == "keep" else fleet, action

    def _unless_barely_cheaper(self, best: Option) -> Option:
        """Return the option of today's machine, unless the best saves enough to be worth replacing every host."""
        kind = self.candidates.todays_kind
        same = self._option(kind) if kind else None
        if same is None or (same.fleet.price is None) != (best.fleet.price is None):
            return best
        return best if Change([same.bill], [best.bill]).saves() else same

    def _fewer(self, fleet: HostFleet) -> HostFleet | None:
        """Return the pool with one host fewer, or with one fewer in each zone where its pods are confined to some."""
        hosts = fleet.hosts.number - (self.zones if self.is_confined else 1)
        if self.candidates.keeps_hosts and hosts < self.candidates.least_hosts(fleet.groups[0]):
            return None
        return self._fleet(fleet.groups[0], max(0, hosts))

    def _bound_by(self, fleet: HostFleet, fewer: HostFleet | None, requests: PoolRequests) -> str:
        """Return what fewer hosts would run into."""
        if fewer is None:
            return "blocked"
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
        pool, least, allowed = self.pool, self.least.requests, self.candidates.allowed
        largest = max(self.candidates.kinds, key=lambda kind: weight(*kind.usable.size))
        fleet = self._fleet(largest, pool.pinned_hosts or MOST_HOSTS)
        yield f"{pool.place}: no hosts fit the pool {pool.name}"
        if tenants := self._tenants_on(fleet):
            missed = tenants.requests.worst_shortfalls(fleet)
            too_large = [shortfall for shortfall in missed if shortfall.constraint == "size"]
            for shortfall in too_large or missed:  # a node that no host takes explains any lack of room
                yield f"  {describe_shortfall(tenants.requests, fleet, shortfall)}"
        else:
            role = next(
                role for role in self.roles if not role.footprint_on(role.overhead.hosts_in(fleet) or fleet.hosts)
            )
            yield f"  no fleet of {role.on_enough_hosts.groups[0].name} survives the failure on {describe_hosts(fleet)}"
        if self.today and not pool.pinned_machine and (held := [*allowed.blockers, *allowed.keeps_machine]):
            yield f"  It gains only hosts like its usual Node, because of {held[0].cause}: {held[0].workload}."
            yield "  Give Nodes that differ from the rest a pool of their own, or pin the pool's machine."
        if not pool.pinned_hosts or not least.takes_every_node(largest.usable):
            return
        if unpinned := self._fewest(largest, least.at_least(largest.usable)):
            yield f"  Without the pin, {describe_hosts(self._fleet(largest, unpinned))} would fit."


def _change_in_cost(today: HostFleet, planned: HostFleet) -> Change:
    """Return the change in price, or in weight where either has no price."""
    if today.price is None or planned.price is None:
        return Change([today.weight], [planned.weight])
    return Change([today.price], [planned.price])
