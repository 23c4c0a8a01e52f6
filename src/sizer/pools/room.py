"""Whether a pool's hosts have room for all that runs on them, and the fewest hosts that do.

What a host's failure takes from each role is in `model/failure.py`, and is judged with the role.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

from sizer.engine.bisection import first_true_near
from sizer.engine.rules.need import ratio
from sizer.model.failure import FailureModel, Placement
from sizer.model.fleet import Resources, weight
from sizer.model.pool import HostFleet, HostGroup, NodeGroup, Pool, Room
from sizer.pools.packing import Packing, Scarce
from sizer.quantity.units import Number, divide, divide_up, scalar

MOST_HOSTS = 10**24  # more than any role has nodes


class PoolShortfall(NamedTuple):
    """Something that a pool's hosts are short of.

    `blamed` is the group at fault, where one is. A node that is larger than any host is short of `size`.
    """

    constraint: Scarce | Literal["size", "apart", "load"]
    blamed: NodeGroup | None = None


class PoolRequests:
    """All that takes room on one pool."""

    def __init__(self, pool: Pool, groups: Sequence[NodeGroup]) -> None:
        self.pool, self.groups = pool, groups
        self.on_each_host = [group for group in groups if group.on_each_host]
        self.placed = [group for group in groups if group.nodes and not group.on_each_host]
        self.packing = Packing(self.placed)
        self.on_each = Resources(
            sum(group.vcpu for group in self.on_each_host), sum(group.memory for group in self.on_each_host)
        )
        self.apart = max((group for group in self.placed if group.apart), key=lambda group: group.nodes, default=None)
        self.largest = [max(self.placed, key=key) for key in (_vcpu, _memory)] if self.placed else []

    @cached_property
    def load(self) -> Number:
        return sum(group.load for group in self.groups)

    def room(self, usable: Room) -> Room:
        """What one host has for the nodes that are placed."""
        return usable._replace(vcpu=usable.vcpu * self.pool.overcommit).less(self.on_each, len(self.on_each_host))

    def largest_node(self, usable: Room) -> Room:
        """Return the largest node that a host takes.

        None has more vCPU than the host's cores, whatever the overcommit.
        """
        room = self.room(usable)
        return room._replace(vcpu=min(room.vcpu, usable.vcpu))

    def too_large(self, usable: Sequence[Room]) -> NodeGroup | None:
        rooms = [room for room in map(self.largest_node, usable) if room.pods != 0]
        candidates = self.largest if len(usable) == 1 else self.placed
        fits = (
            any(candidate.vcpu <= room.vcpu and candidate.memory <= room.memory for room in rooms)
            for candidate in candidates
        )
        return next((group for group, fit in zip(candidates, fits, strict=True) if not fit), None)

    def without_spares(self, fleet: HostFleet) -> list[tuple[Room, int]]:
        """The hosts that are out may be the largest."""
        rooms, out = [], self.pool.spare_hosts
        for group in sorted(
            fleet.groups, key=lambda host_group: weight(host_group.usable.vcpu, host_group.usable.memory), reverse=True
        ):
            rooms.append((self.room(group.usable), max(0, group.hosts - out)))
            out = max(0, out - group.hosts)
        return rooms

    def cores_left(self, fleet: HostFleet) -> Number:
        """Return the cores that are left after the policy's failure, which may take the largest hosts."""
        lost = fleet.hosts.number - FailureModel(self.pool.policy, fleet.zones).still_running(fleet.hosts.number)
        cores, _ = fleet.usable
        return max(0, cores - lost * max(group.usable.vcpu for group in fleet.groups))

    def shortfalls(self, fleet: HostFleet) -> list[PoolShortfall]:
        """The hosts pass when there are none."""
        missed = [*map(PoolShortfall, self.packing.short_of(self.without_spares(fleet)))]
        if nodes := self.too_large([group.usable for group in fleet.groups]):
            missed.insert(0, PoolShortfall("size", nodes))
        if self.pool.overcommit > 1 and self.load > self.pool.policy.max_utilization * self.cores_left(fleet):
            missed.append(PoolShortfall("load"))
        if self.apart and self.apart.nodes > fleet.hosts.number:
            missed.append(PoolShortfall("apart", self.apart))
        return missed

    def severity(self, fleet: HostFleet, shortfall: PoolShortfall) -> Number:
        """The need divided by what the hosts have. It is NEVER where they have nothing."""
        match shortfall.constraint:
            case "size":
                rooms = [self.largest_node(group.usable) for group in fleet.groups]
                return max(min(_oversize(nodes, room) for room in rooms) for nodes in self.placed)
            case "apart":
                return scalar(ratio(self.apart.nodes if self.apart else 0, fleet.hosts.number))
            case "load":
                return scalar(ratio(self.load, self.pool.policy.max_utilization * self.cores_left(fleet)))
            case scarce:
                return self.packing.severity(self.without_spares(fleet), scarce)

    def worth(self, usable: Room) -> dict[Scarce, Number]:
        """The requests as so many hosts' room. It is for a host that takes the largest node."""
        room, packing = self.room(usable), self.packing
        return {
            "cpu": divide(packing.cpu.total, 1000 * room.vcpu) if room.vcpu else 0,
            "memory": divide(packing.memory.total, room.memory) if room.memory else 0,
            "pods": divide(packing.nodes, room.pods) if room.pods else 0,
        }

    def at_least(self, usable: Room) -> int:
        """Return a count under which no hosts with this room can pass."""
        if not self.placed:
            return 1
        return max(1, divide_up(max(self.worth(usable).values()), 1) + self.pool.spare_hosts)


def _oversize(nodes: NodeGroup, room: Room) -> Number:
    """One node's size as a multiple of the room, by whichever of its CPU and memory is the larger share."""
    pairs = ((nodes.vcpu, room.vcpu), (nodes.memory, room.memory))
    return max(scalar(ratio(size, has)) if size else 0 for size, has in pairs)


def _vcpu(nodes: NodeGroup) -> Number:
    return nodes.vcpu


def _memory(nodes: NodeGroup) -> Number:
    return nodes.memory


def fewest_hosts(like: HostGroup, zones: int, passes: Callable[[HostFleet], bool], least: int) -> HostFleet | None:
    """The least multiple of the zones that passes, from `least` up."""

    def fleet(rounds: int) -> HostFleet:
        return HostFleet([like._replace(hosts=rounds * zones)], Placement(zones))

    first = divide_up(least, zones)
    rounds = first_true_near(lambda rounds: rounds >= first and passes(fleet(rounds)), first, MOST_HOSTS)
    return fleet(rounds) if rounds else None
