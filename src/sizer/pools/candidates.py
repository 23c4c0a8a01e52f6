"""The hosts that a plan may give a pool: which machines, in which order, and how few."""

from collections.abc import Collection, Sequence
from functools import cache, cached_property

from sizer.codes import PARTIAL_CLUSTER
from sizer.errors import NoFitError, bad_input
from sizer.model.failure import Placement
from sizer.model.fleet import Machine, usual_architectures
from sizer.model.pool import DeployedPool, HostClass, HostFleet, HostGroup, Pool
from sizer.model.workload import Service
from sizer.quantity.units import Number, divide_up


class Candidates:
    """The kinds of host in `tiers`, each of which is tried only if nothing in an earlier one passes.

    A pool `keeps_hosts` where sizer can't tell that its pods would run on fewer. With `only`, it has that kind of host.
    """

    def __init__(self, deployed: DeployedPool, services: Sequence[Service], only: HostGroup | None) -> None:
        self.pool, self.allowed = deployed.pool, deployed.allowed
        self.today, self.todays_minimum = deployed.running, deployed.hosts
        is_partial = self.allowed.are_pods_unseen or PARTIAL_CLUSTER in {warning.code for warning in deployed.warnings}
        is_partial &= PARTIAL_CLUSTER not in self.pool.accept
        self.keeps_hosts = bool(self.today and (is_partial or self.allowed.blockers or self.allowed.unschedulable))
        self.tiers = [[only]] if only else self._tiers(services)
        self.kinds = [kind for tier in self.tiers for kind in tier]
        self.todays_kind = next((kind for kind in self.kinds if self.is_todays(kind.machine)), None)

    def is_todays(self, machine: Machine) -> bool:
        if not self.today:
            return False
        return machine == self.today.machine or bool(machine.name and machine.name == self.today.machine.name)

    def _tiers(self, services: Sequence[Service]) -> list[list[HostGroup]]:
        if not self.today or self.pool.pinned_machine:
            return self._by_doubt(self._machines(services))
        todays = [[self.today.groups[0]._replace(hosts=0)]]
        if self.allowed.blockers or self.allowed.keeps_machine:
            return todays
        tiers = self._by_doubt(self._machines(services))
        return [*todays, *tiers] if self.keeps_hosts else tiers or todays

    def _machines(self, services: Sequence[Service]) -> list[Machine]:
        """Return the machines that the pool may have, and that all its pods run on."""
        pool, today = self.pool, self.today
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
        if (selected := self.allowed.architectures) and not pool.pinned_machine:
            machines = [machine for machine in machines if machine.runs(selected)]
        usual = usual_architectures(today.machine if today else None)
        return [machine for machine in machines if machine.runs(usual)] or machines

    def _by_doubt(self, machines: Sequence[Machine]) -> list[list[HostGroup]]:
        """Group the kinds of host: burstable and niche ones last, and those with no price after those with one."""
        todays = {group.machine: group.usable for group in self.today.groups} if self.today else {}
        usable = cache(lambda machine: self.pool.usable(machine)._replace(other=self.allowed.other))
        tiers: dict[tuple[bool, bool], list[HostGroup]] = {}
        for machine in machines:
            if self.today and self.is_todays(machine):
                machine = self.today.machine
            room = todays.get(machine) or usable(machine._replace(name="", link=None, price=None))
            doubts = machine.is_burstable or machine.is_niche, machine.price is None
            tiers.setdefault(doubts, []).append(HostGroup(machine, room, 0))
        return [tiers[doubts] for doubts in sorted(tiers)]

    @cached_property
    def shortlist(self) -> list[list[HostGroup]]:
        """The tiers, without any kind that has no more room than another which costs no more."""
        return [_unbeaten(tier, self.pool) for tier in self.tiers]

    @property
    def rules_out_today(self) -> bool:
        """Whether today's machine is known not to be among the candidates."""
        is_known = self.today and (self.today.machine.name or self.pool.size or self.pool.pinned_machine)
        return bool(is_known) and self.todays_kind is None

    def least_hosts(self, kind: HostGroup) -> int:
        """Return the fewest hosts that a plan may have. A pool that keeps its hosts keeps its room too."""
        if not (self.keeps_hosts and self.today):
            return 0
        if self.is_todays(kind.machine):
            return self.today.hosts.number
        vcpu, memory = self.today.usable
        by_room = divide_up(vcpu, kind.usable.vcpu or 1), divide_up(memory, kind.usable.memory or 1)
        return max(self.today.hosts.number, *by_room)

    def zones(self, *, is_confined: bool) -> int:
        """Return how many zones the hosts fill. Pods that are confined to some keep the pool in all of today's."""
        return max(self.pool.policy.zones, len(self.allowed.new_hosts) if is_confined else 0)

    def fleet(self, kind: HostGroup, hosts: int, *, is_confined: bool) -> HostFleet:
        """Return so many hosts of one kind. They are today's and some more, if the pool keeps those."""
        today, new_hosts, zones = self.today, self.allowed.new_hosts, self.pool.policy.zones
        if self.keeps_hosts and today and self.is_todays(kind.machine) and hosts >= today.hosts.number:
            return today.with_more(hosts - today.hosts.number, new_hosts, zones)
        layout = []
        for number, key in enumerate(new_hosts if is_confined else ()):
            layout.append(HostClass(key, kind.usable, divide_up(hosts - number, len(new_hosts))))
        return HostFleet([kind._replace(hosts=hosts)], Placement(zones), layout)


def _unbeaten(kinds: Collection[HostGroup], pool: Pool) -> list[HostGroup]:
    def cost(kind: HostGroup) -> Number:
        return (kind.machine.price or 0) + pool.license.cost(1, pool.licensed_cores([kind._replace(hosts=1)]))

    kept: list[tuple[tuple[float, float, float], HostGroup]] = []
    for kind in sorted(kinds, key=cost):
        vcpu, memory, pods = room = float(kind.usable.vcpu), float(kind.usable.memory), kind.usable.pods or 0
        if not any(other[0] >= vcpu and other[1] >= memory and other[2] >= pods for other, _ in kept):
            kept.append((room, kind))
    return [kind for _, kind in kept]
