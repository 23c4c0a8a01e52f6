"""The sets of hosts that pods are confined to, and what each set has left in each outage.

A set needs room for the nodes that may use only it. It also needs room for its even share of the nodes that may run
elsewhere too, since the scheduler may place those first.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from sizer.model.fleet import weight
from sizer.model.policy import Survive
from sizer.model.pool import HostClass, HostFleet, HostKey, HostSet, NodeGroup, Pool, Room
from sizer.pools.packing import Amounts, Packing, Rooms
from sizer.quantity.units import Number, divide


class Outage(NamedTuple):
    """The hosts that are out: so many `spares`, and those of a `zone`, which is empty text where it has no name."""

    spares: int = 0
    zone: str | None = None


class RoomTest(NamedTuple):
    """Whether a set's own nodes fit on what an outage leaves of it, once other nodes have taken what is `shared`."""

    tenants: "Confined"
    outage: Outage
    packing: Packing
    rooms: Rooms
    shared: Amounts


class Confined:
    """The nodes that may use one set of hosts, and no others. `hosts` is None for the whole pool."""

    def __init__(self, hosts: HostSet | None, groups: Sequence[NodeGroup]) -> None:
        self.hosts, self.groups = hosts, groups
        self.may_all_wait = all(group.constraints.may_wait for group in groups)
        self.packing = Packing(groups)
        self.most_apart = max((group.nodes for group in groups if _waits_for_own_host(group)), default=0)
        self._packings: dict[tuple[int, bool], Packing] = {}
        self._survivors: dict[int, Amounts] = {}

    @cached_property
    def must_restart(self) -> bool:
        """Whether some of the nodes must run elsewhere once their zone is lost."""
        return not all(group.survives_zone for group in self.groups)

    def packing_on(self, hosts_left: int, *, loses_zone: bool) -> Packing:
        """Return the nodes that need a place in an outage. Those that need a host each have only the hosts left."""
        if hosts_left >= self.most_apart and not loses_zone:
            return self.packing
        key = min(hosts_left, self.most_apart), loses_zone
        if key not in self._packings:
            groups = [group for group in self.groups if not (loses_zone and group.survives_zone)]
            self._packings[key] = Packing(
                group._replace(nodes=min(group.nodes, hosts_left)) if _waits_for_own_host(group) else group
                for group in groups
            )
        return self._packings[key]

    def displaced(self, *, loses_zone: bool) -> Packing:
        """Return the pods that may take room elsewhere once all these hosts are out, though they could wait.

        A hard spread holds its pods back only until their zone's Nodes are deleted.
        """
        spread = (group for group in self.groups if group.constraints.is_spread_over_zones)
        return Packing(group for group in spread if not (loses_zone and group.survives_zone))

    def survivors(self, zones: int) -> Amounts:
        """Return what the nodes that survive the loss of one of so many zones still request."""
        if zones not in self._survivors:
            left = (group._replace(nodes=group.nodes - group.nodes // zones) for group in self.groups)
            self._survivors[zones] = Packing(group for group in left if group.survives_zone).totals
        return self._survivors[zones]


def _waits_for_own_host(group: NodeGroup) -> bool:
    return group.constraints.may_wait and bool(group.constraints.apart)


def confined_sets(groups: Iterable[NodeGroup], keys: Sequence[HostKey]) -> list[Confined]:
    """Group the nodes by the hosts that they may use, among those that have these keys.

    Pods that have a host to themselves are kept from the rest, since they never move when it is out.
    """
    by_set: dict[tuple[HostSet | None, bool], list[NodeGroup]] = {(None, False): []}
    for group in groups:
        for part in _by_zone(group, keys) if group.constraints.is_spread_over_zones else [group]:
            hosts = part.constraints.may_use
            if hosts is not None:
                hosts = None if hosts.issuperset(keys) else hosts.intersection(keys)
            by_set.setdefault((hosts, _waits_for_own_host(part)), []).append(part)
    return [Confined(hosts, own) for (hosts, _), own in by_set.items() if own]


def _by_zone(group: NodeGroup, keys: Sequence[HostKey]) -> list[NodeGroup]:
    """Split the pods of a hard spread by zone. Each zone has its whole share, and those left over may be in any."""
    allowed = [key for key in keys if group.constraints.may_use is None or key in group.constraints.may_use]
    zones = list(dict.fromkeys(key.zone for key in allowed))
    if len(zones) < 2:
        return [group._replace(constraints=group.constraints._replace(is_spread_over_zones=False))]
    each, left_over = divmod(group.nodes, len(zones))
    parts = [group._replace(nodes=left_over)]
    for zone in zones:
        in_zone = frozenset(key for key in allowed if key.zone == zone)
        parts.append(group._replace(nodes=each, constraints=group.constraints._replace(may_use=in_zone, may_wait=True)))
    return [part for part in parts if part.nodes]


class Layout:
    """One fleet's hosts, with the sets that its pool's nodes are confined to. `room_of` gives what a host has free."""

    def __init__(
        self, pool: Pool, fleet: HostFleet, sets: Sequence[Confined], room_of: Callable[[HostClass], Room]
    ) -> None:
        self.pool, self.fleet, self.sets, self.room_of = pool, fleet, sets, room_of
        largest_first = sorted(fleet.classes, key=lambda hosts: weight(*hosts.usable.size), reverse=True)
        self.classes = [hosts for hosts in largest_first if hosts.hosts]

    def classes_in(self, hosts: HostSet | None) -> list[HostClass]:
        return [own for own in self.classes if hosts is None or own.key in hosts]

    def tests(self) -> Iterator[RoomTest]:
        """Yield each test that the hosts must pass: for every set, in every outage that it must have room in."""
        for tenants in self.sets:
            classes = self.classes_in(tenants.hosts)
            for outage, left in self._outages(tenants, classes):
                loses_zone = outage.zone is not None
                shared = Counter(self._shared(tenants, classes, left, loses_zone=loses_zone))
                if loses_zone:
                    shared.update(tenants.survivors(self._zones_of(classes)))
                rooms: Counter[Room] = Counter()
                for hosts in left:
                    rooms[self.room_of(hosts)] += hosts.hosts
                packing = tenants.packing_on(rooms.total(), loses_zone=loses_zone)
                yield RoomTest(tenants, outage, packing, list(rooms.items()), shared)

    def _outages(self, tenants: Confined, classes: Sequence[HostClass]) -> Iterator[tuple[Outage, list[HostClass]]]:
        """Yield each outage of a set, with the hosts that it leaves there."""
        spares = 0 if tenants.may_all_wait else self.pool.spare_hosts
        # Which zone the spares are in matters only if the pods of a smaller set may then wait.
        has_smaller_sets = spares and len(self.sets) > 1
        for zone in dict.fromkeys(hosts.key.zone for hosts in classes) if has_smaller_sets else ():
            yield Outage(spares), _without(sorted(classes, key=lambda hosts: hosts.key.zone != zone), spares)
        yield Outage(spares), _without(classes, spares)
        if self.pool.policy.survive.loses_zone and self.pool.spare_hosts and tenants.must_restart:
            yield from self._zone_outages(classes)

    def _zones_of(self, classes: Sequence[HostClass]) -> int:
        zones = {hosts.key.zone for hosts in classes}
        return self.fleet.zones.zones if None in zones else len(zones)

    def _zone_outages(self, classes: Sequence[HostClass]) -> Iterator[tuple[Outage, list[HostClass]]]:
        """Nodes that are bound to one zone are lost with it, and need no room elsewhere."""
        if self._zones_of(classes) < 2:
            return
        more = int(self.pool.policy.survive is Survive.ZONE_AND_NODE)
        zones = dict.fromkeys(hosts.key.zone for hosts in classes)
        if None in zones:
            in_a_zone = self.fleet.zones.largest_zone(sum(hosts.hosts for hosts in classes))
            yield Outage(more, zone=""), _without(classes, in_a_zone + more)
            return
        for zone in zones:
            yield Outage(more, zone), _without([hosts for hosts in classes if hosts.key.zone != zone], more)

    @cached_property
    def _weights(self) -> dict[HostKey, Number]:
        weights: dict[HostKey, Number] = {}
        for hosts in self.classes:
            weights[hosts.key] = weights.get(hosts.key, 0) + hosts.hosts * weight(*hosts.usable.size)
        return weights

    @cached_property
    def _keys_and_weight(self) -> Mapping[Confined, tuple[HostSet, Number]]:
        """Each set's hosts in this fleet, and their weight together."""
        keys = {tenants: frozenset(self._weights if tenants.hosts is None else tenants.hosts) for tenants in self.sets}
        return {tenants: (own, self._weight_of(own)) for tenants, own in keys.items()}

    def _weight_of(self, keys: Iterable[HostKey]) -> Number:
        return sum(self._weights.get(key, 0) for key in keys)

    def _shared(
        self, tenants: Confined, classes: Sequence[HostClass], left: Sequence[HostClass], *, loses_zone: bool
    ) -> Amounts:
        """Return what the nodes of the other sets take of this one. Each takes its share by the hosts' room."""
        if len(self.sets) == 1:
            return {}
        here = {hosts.key for hosts in classes}
        gone = here - {hosts.key for hosts in left}
        shared: dict[str, Number] = {}
        for other, (keys, in_all) in self._keys_and_weight.items():
            if other is tenants or keys.isdisjoint(here) or not in_all:
                continue
            if keys <= gone and (loses_zone or other.may_all_wait):
                totals = Counter(other.displaced(loses_zone=loses_zone).totals)
            else:
                hosts_left = _count(self.classes, keys) - _count(classes, keys) + _count(left, keys)
                has_lost_zone = loses_zone and (other.hosts is None or not keys.isdisjoint(gone))
                totals = Counter(other.packing_on(hosts_left, loses_zone=has_lost_zone).totals)
                if has_lost_zone:
                    totals.update(other.survivors(self._zones_of(self.classes_in(other.hosts))))
            share = divide(self._weight_of(keys & here), in_all)
            for name, total in totals.items():
                shared[name] = shared.get(name, 0) + share * total
        return {name: math.ceil(amount) for name, amount in shared.items()}


def _count(classes: Iterable[HostClass], keys: HostSet) -> int:
    return sum(hosts.hosts for hosts in classes if hosts.key in keys)


def _without(classes: Iterable[HostClass], out: int) -> list[HostClass]:
    """Return the hosts that are left when the first so many are out."""
    left = []
    for hosts in classes:
        if hosts.hosts > out:
            left.append(hosts._replace(hosts=hosts.hosts - out))
        out = max(0, out - hosts.hosts)
    return left
