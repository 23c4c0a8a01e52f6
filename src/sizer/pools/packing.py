"""Whether groups of like nodes can all be placed on some hosts, by a scheduler that spreads them in any likely order.

Such a scheduler fills its hosts evenly, so the free room ends up in pieces that may each be too small for the next
node. docs/reference/calculation.md has the rule, and docs/reference/measurements.md its trials on the real scheduler.
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from sizer.engine.rules.need import NEVER, ratio
from sizer.model.pool import NodeGroup, Room
from sizer.quantity.units import Number, scalar

Amounts = Mapping[str, int]  # by resource: millicores, bytes, pods or whatever it counts
Rooms = Sequence[tuple[Room, int]]  # each kind of host, and how many there are
STRANDED = Fraction(3, 4)  # of the largest node, on each host but one
_NOTHING: Amounts = {}


class _Test(NamedTuple):
    """One condition for room, which holds if the need is no more than what the hosts have."""

    need: int
    has: int

    @property
    def holds(self) -> bool:
        return self.need <= self.has

    @property
    def severity(self) -> Number:
        return scalar(ratio(self.need, self.has)) if self.need else 0


class _Sizes:
    """The nodes' requests of one resource, in whole units.

    Its methods take the `rooms` as pairs of one host's room and a count of hosts. `shared` is what other nodes may
    take of them first.
    """

    def __init__(self, counts: Counter[int]) -> None:
        self.nodes = sum(nodes for size, nodes in counts.items() if size)
        self.total = sum(size * nodes for size, nodes in counts.items())
        self.largest, self.grain = max(counts, default=0), math.gcd(*counts)
        self.stranded = math.ceil(STRANDED * self.largest)
        self.large = sorted(((size, nodes) for size, nodes in counts.items() if size > self.stranded), reverse=True)

    def fit(self, rooms: Sequence[tuple[int, int]], shared: int) -> bool:
        if not self.largest:
            return True
        if self.largest > max((room for room, _ in rooms), default=0):
            return False
        if self._in_any_order(rooms, shared).holds or self._has_a_host_each(rooms, shared):
            return True
        return all(test.holds for test in self._in_a_likely_order(rooms, shared))

    def severity(self, rooms: Sequence[tuple[int, int]], shared: int) -> Number:
        """Return the room that the nodes need, with what is stranded, divided by the room that there is."""
        if not rooms:
            return NEVER
        likely = max(test.severity for test in self._in_a_likely_order(rooms, shared))
        return min(self._in_any_order(rooms, shared).severity, likely)

    def _has_a_host_each(self, rooms: Sequence[tuple[int, int]], shared: int) -> bool:
        """Whether as many hosts as there are nodes take the largest, once each has its part of what is shared."""
        in_all = sum(hosts * room for room, hosts in rooms)
        return self.nodes <= sum(hosts for room, hosts in rooms if room * (in_all - shared) >= self.largest * in_all)

    def _in_any_order(self, rooms: Sequence[tuple[int, int]], shared: int) -> _Test:
        """Return the test that holds in any order: no node is refused until every host has less than its size free.

        Where sizes have a common factor, that bound is tight, and for like nodes it is exact.
        """
        grain = 1 if shared else self.grain
        whole = [(room // grain * grain, hosts) for room, hosts in rooms]
        return self._with_stranded(self.largest - grain, whole, shared)

    def _with_stranded(self, stranded: int, rooms: Sequence[tuple[int, int]], shared: int) -> _Test:
        lost = sum(hosts * min(room, stranded) for room, hosts in rooms) - stranded
        return _Test(self.total + shared + lost, sum(hosts * room for room, hosts in rooms))

    def _in_a_likely_order(self, rooms: Sequence[tuple[int, int]], shared: int) -> Iterator[_Test]:
        """Large nodes may strand more than the allowance. One of over half a host needs a host that is nearly empty."""
        yield self._with_stranded(self.stranded, rooms, shared)
        nodes = requested = 0
        for size, more in self.large:
            nodes, requested = nodes + more, requested + more * size
            yield _Test(nodes, sum(hosts * (room // size) for room, hosts in rooms))
        most, in_all = max(room for room, _ in rooms), sum(hosts * room for room, hosts in rooms)
        if 2 * self.largest > most:
            yield _Test((self.total + shared - requested) * most, (most - self.largest) * in_all)


def requests_of(group: NodeGroup) -> dict[str, int]:
    """Return what one of these nodes requests of each resource, rounded up."""
    other = {name: math.ceil(amount) for name, amount in group.constraints.other}
    return {"cpu": math.ceil(1000 * group.vcpu), "memory": math.ceil(group.memory), "pods": 1, **other}


def amounts_of(room: Room) -> dict[str, int]:
    """Return what a host has of each resource that it has a limit on, rounded down."""
    amounts = {"cpu": math.floor(1000 * room.vcpu), "memory": math.floor(room.memory)}
    if room.pods is not None:
        amounts["pods"] = room.pods
    return amounts | {name: math.floor(amount) for name, amount in room.other}


class Packing:
    """The nodes that are to be placed. It keeps only their sizes, so a million like nodes cost no more than one."""

    def __init__(self, groups: Iterable[NodeGroup]) -> None:
        self.shapes: Counter[tuple[tuple[str, int], ...]] = Counter()
        for group in groups:
            if group.nodes:
                self.shapes[tuple(requests_of(group).items())] += group.nodes
        counts: dict[str, Counter[int]] = {name: Counter() for name in ("cpu", "memory", "pods")}
        for shape, nodes in self.shapes.items():
            for name, size in shape:
                counts.setdefault(name, Counter())[size] += nodes
        self.sizes = {name: _Sizes(sizes) for name, sizes in counts.items()}
        self.nodes = self.shapes.total()

    @property
    def totals(self) -> dict[str, int]:
        return {name: sizes.total for name, sizes in self.sizes.items()}

    def severity(self, rooms: Rooms, resource: str, shared: Amounts = _NOTHING) -> Number:
        """Return what the nodes need of a resource that these hosts are short of, divided by what the hosts have."""
        own = [(amounts_of(room).get(resource, 0), hosts) for room, hosts in rooms if hosts]
        return max(1, self.sizes[resource].severity(own, shared.get(resource, 0)))

    def short_of(self, rooms: Rooms, shared: Amounts = _NOTHING) -> list[str]:
        """Return the resources that these hosts have too little of, once other nodes have taken what is `shared`."""
        kinds = [(amounts_of(room), hosts) for room, hosts in rooms if hosts]
        short = []
        for name, sizes in self.sizes.items():
            has_a_limit = all(name in amounts for amounts, _ in kinds)
            if has_a_limit and not sizes.fit([(amounts[name], hosts) for amounts, hosts in kinds], shared.get(name, 0)):
                short.append(name)
        if not short and len(kinds) > 1:  # each kind of host may run out of something else
            for shape, nodes in self.shapes.items():
                if nodes > sum(hosts * _times(shape, amounts, most=nodes) for amounts, hosts in kinds):
                    return ["cpu"]
        return short


def _times(shape: Iterable[tuple[str, int]], room: Amounts, most: int) -> int:
    """Return how many nodes of one shape an empty host takes."""
    return min((room[name] // size for name, size in shape if size and name in room), default=most)
