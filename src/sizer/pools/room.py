"""Whether a pool's hosts have room for all that runs on them, and the fewest hosts that do.

What a host's failure takes from each role is in `model/failure.py`, and is judged with the role.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from typing import NamedTuple

from sizer.engine.bisection import first_true_near
from sizer.engine.rules.need import ratio
from sizer.model.failure import FailureModel
from sizer.model.pool import HostClass, HostFleet, HostKey, HostSet, NodeGroup, Pool, Room
from sizer.pools.host_sets import Confined, Layout, RoomTest, confined_sets
from sizer.pools.packing import Packing, amounts_of
from sizer.quantity.units import Number, divide, divide_up, scalar

MOST_HOSTS = 10**24  # more than any role has nodes
_NEW_HOST = HostKey(None)


class HostsApart(NamedTuple):
    """The `hosts` that some workloads need in one set, since no two of their `nodes` may share the `cause`.

    That is a port, a workload or `minDomains`. One of the hosts may be `for_rollout`.
    """

    cause: str
    workloads: Sequence[str]
    within: HostSet | None
    nodes: int
    hosts: int
    for_rollout: bool


class PoolShortfall(NamedTuple):
    """Something that a pool's hosts are short of, with the finding that shows it.

    The `constraint` is a resource, or `size` for a node that is larger than any host, or `apart`, or `load`.
    """

    constraint: str
    severity: Callable[[], Number]  # the need divided by what the hosts have, which is NEVER where they have nothing
    finding: RoomTest | HostsApart | NodeGroup | None = None


class PoolRequests:
    """All that takes room on one pool."""

    def __init__(self, pool: Pool, groups: Sequence[NodeGroup]) -> None:
        self.pool, self.groups = pool, groups
        self.on_each_host = [group for group in groups if group.on_each_host]
        self.placed = [group for group in groups if group.nodes and not group.on_each_host]
        self.is_confined = any(
            group.constraints.may_use is not None or group.constraints.is_spread_over_zones for group in self.placed
        )
        self._may_wait = any(group.constraints.may_wait for group in self.placed) or self.is_confined
        self._sets: dict[tuple[HostKey, ...], list[Confined]] = {}
        self._rooms: dict[tuple[Room, HostKey], Room] = {}

    @cached_property
    def packing(self) -> Packing:
        """All the nodes that are placed, wherever they may run."""
        sets = self._sets_among(())
        return sets[0].packing if len(sets) == 1 else Packing(self.placed)

    @cached_property
    def load(self) -> Number:
        return sum(group.load for group in self.groups)

    def _sets_among(self, keys: tuple[HostKey, ...]) -> list[Confined]:
        if keys not in self._sets:
            self._sets[keys] = confined_sets(self.placed, keys)
        return self._sets[keys]

    def daemons_on(self, key: HostKey = _NEW_HOST) -> list[NodeGroup]:
        """Return the DaemonSets that run on some hosts, by default on a new one in any zone."""

        def runs_there(hosts: HostSet | None) -> bool:
            return hosts is None or key in hosts or (key == _NEW_HOST and any(own.like is None for own in hosts))

        return [group for group in self.on_each_host if runs_there(group.constraints.may_use)]

    def room(self, usable: Room, key: HostKey = _NEW_HOST) -> Room:
        """Return what one host has for the nodes that are placed."""
        if (usable, key) not in self._rooms:
            room = usable._replace(vcpu=usable.vcpu * self.pool.overcommit)
            for daemon in self.daemons_on(key):
                room = room.less(daemon.size, 1, daemon.constraints.other)
            self._rooms[usable, key] = room
        return self._rooms[usable, key]

    def largest_node(self, usable: Room, key: HostKey = _NEW_HOST) -> Room:
        """Return the largest node that a host takes. None has more vCPU than its cores, whatever the overcommit."""
        room = self.room(usable, key)
        return room._replace(vcpu=min(room.vcpu, usable.vcpu))

    @cached_property
    def _largest(self) -> list[NodeGroup]:
        """For each set of hosts, the groups that no other beats in both CPU and memory."""
        found = []
        most_memory: dict[HostSet | None, Number] = {}
        for group in sorted(self.placed, key=lambda group: group.size, reverse=True):
            if group.memory > most_memory.get(group.constraints.may_use, -1):
                most_memory[group.constraints.may_use] = group.memory
                found.append(group)
        return found

    def takes_every_node(self, usable: Room) -> bool:
        """Whether a new host with this room takes the largest nodes."""
        return all(_fits(group, self.largest_node(usable)) for group in self._largest)

    def rooms_for(self, group: NodeGroup, fleet: HostFleet) -> list[Room]:
        """Return the largest node that each class of host takes, of those that a group may use."""
        allowed = group.constraints.may_use if fleet.layout else None
        classes = [hosts for hosts in fleet.classes if allowed is None or hosts.key in allowed]
        return [self.largest_node(hosts.usable, hosts.key) for hosts in classes]

    def cores_left(self, fleet: HostFleet) -> Number:
        """Return the cores that are left after the policy's failure, which may take the largest hosts."""
        lost = fleet.hosts.number - FailureModel(self.pool.policy, fleet.zones).still_running(fleet.hosts.number)
        return max(0, fleet.usable.vcpu - lost * max(group.usable.vcpu for group in fleet.groups))

    def shortfalls(self, fleet: HostFleet) -> Iterator[PoolShortfall]:
        """Yield all that these hosts are short of. They pass if there is nothing."""
        for group in self._largest:
            rooms = self.rooms_for(group, fleet)
            if rooms and not any(_fits(group, room) for room in rooms):
                yield PoolShortfall("size", partial(_oversize, group, rooms), group)
        keys = tuple(hosts.key for hosts in fleet.layout if hosts.hosts) if self.is_confined else ()
        layout = Layout(self.pool, fleet, self._sets_among(keys), self._room_of)
        for test in layout.tests():
            for resource in test.packing.short_of(test.rooms, test.shared):
                yield PoolShortfall(resource, partial(test.packing.severity, test.rooms, resource, test.shared), test)
        if self.pool.overcommit > 1:
            allowed = self.pool.policy.max_utilization * self.cores_left(fleet)
            if self.load > allowed:
                yield PoolShortfall("load", partial(_ratio, self.load, allowed))
        for apart in self._hosts_apart:
            has = sum(hosts.hosts for hosts in layout.classes_in(apart.within if fleet.layout else None))
            if apart.hosts > has:
                yield PoolShortfall("apart", partial(_ratio, apart.hosts, has), apart)

    def passes(self, fleet: HostFleet) -> bool:
        return next(self.shortfalls(fleet), None) is None

    def worst_shortfalls(self, fleet: HostFleet) -> list[PoolShortfall]:
        """Return the most severe shortfall of each constraint."""
        by_constraint: dict[str, list[PoolShortfall]] = {}
        for shortfall in self.shortfalls(fleet):
            by_constraint.setdefault(shortfall.constraint, []).append(shortfall)
        return [max(alike, key=lambda shortfall: shortfall.severity()) for alike in by_constraint.values()]

    def _room_of(self, hosts: HostClass) -> Room:
        return self.room(hosts.usable, hosts.key)

    @cached_property
    def _hosts_apart(self) -> list[HostsApart]:
        """What each port and each workload that keeps its nodes apart needs, in each set that its nodes may use."""
        by_cause: dict[tuple[str, str], list[NodeGroup]] = {}
        for group in self.placed:
            for cause in group.constraints.apart:
                by_cause.setdefault((cause, ""), []).append(group)
            if group.constraints.min_domains:
                by_cause.setdefault(("minDomains", group.name), []).append(group)
        found = []
        for (cause, _), groups in by_cause.items():
            for within in dict.fromkeys([*(group.constraints.may_use for group in groups), None]):
                own = [group for group in groups if _is_within(group.constraints.may_use, within)]
                found.append(_apart(cause, own, within))
        return found

    def worth(self, usable: Room) -> dict[str, Number]:
        """Return the requests of each resource as so many hosts' room."""
        has = amounts_of(self.room(usable))
        return {name: divide(total, has[name]) if has.get(name) else 0 for name, total in self.packing.totals.items()}

    def at_least(self, usable: Room) -> int:
        """Return a count under which no hosts with this room can pass."""
        if not self.placed:
            return 1
        spares = 0 if self._may_wait else self.pool.spare_hosts
        return max(1, divide_up(max(self.worth(usable).values()), 1) + spares)


def _fits(group: NodeGroup, room: Room) -> bool:
    return room.pods != 0 and group.vcpu <= room.vcpu and group.memory <= room.memory


def _is_within(inner: HostSet | None, outer: HostSet | None) -> bool:
    return outer is None or (inner is not None and inner <= outer)


def _apart(cause: str, groups: Sequence[NodeGroup], within: HostSet | None) -> HostsApart:
    """A workload whose rollout takes no pod down first needs a host for the first new one."""
    counts: Counter[str] = Counter()
    for group in groups:
        counts[group.name] += group.nodes
    rollouts = ((group.constraints.rollout, counts[group.name]) for group in groups)
    surges = any(rollout and rollout.nodes_left(nodes) == nodes for rollout, nodes in rollouts)
    hosts = without_rollout = counts.total()
    if surges:
        hosts += 1
    if cause == "minDomains" and (spread := groups[0].constraints.min_domains):
        hosts, without_rollout = (min(spread.domains, divide_up(n, spread.max_skew)) for n in (hosts, without_rollout))
    return HostsApart(cause, list(counts), within, counts.total(), hosts, for_rollout=hosts > without_rollout)


def _ratio(need: Number, has: Number) -> Number:
    return scalar(ratio(need, has)) if need else 0


def _oversize(group: NodeGroup, rooms: Sequence[Room]) -> Number:
    """Return one node's size as a multiple of the best room, by whichever of CPU and memory is the larger share."""
    return min(max(_ratio(group.vcpu, room.vcpu), _ratio(group.memory, room.memory)) for room in rooms)


def fewest_hosts(zones: int, passes: Callable[[int], bool], least: int) -> int | None:
    """Return the least count of hosts that passes, among the multiples of the zones from `least` up."""
    first = divide_up(least, zones)
    rounds = first_true_near(lambda rounds: rounds >= first and passes(rounds * zones), first, MOST_HOSTS)
    return rounds * zones if rounds else None
