"""Whether groups of like nodes can all be placed on some hosts, by a scheduler that spreads them in any likely order.

Such a scheduler fills its hosts evenly, so the free room ends up in pieces that may each be too small for the next
node. docs/calculation.md has the rule, and docs/measurements.md its trials on the real scheduler.
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from typing import Literal, NamedTuple

from sizer.engine.rules.need import NEVER, ratio
from sizer.model.pool import NodeGroup, Room
from sizer.quantity.units import Number, scalar

Scarce = Literal["cpu", "memory", "pods"]
Rooms = Sequence[tuple[Room, int]]  # each kind of host, and how many there are
STRANDED = Fraction(3, 4)  # of the largest node, on each host but one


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
    """The nodes' requests of one resource, in whole millicores or bytes."""

    def __init__(self, counts: Counter[int]) -> None:
        self.nodes, self.total = counts.total(), sum(size * nodes for size, nodes in counts.items())
        self.largest, self.grain = max(counts, default=0), math.gcd(*counts)
        self.stranded = math.ceil(STRANDED * self.largest)
        self.large = sorted(((size, nodes) for size, nodes in counts.items() if size > self.stranded), reverse=True)

    def fit(self, rooms: Sequence[tuple[int, int]]) -> bool:
        if not self.largest:
            return True
        if self.largest > max((room for room, _ in rooms), default=0):
            return False
        if self._in_any_order(rooms).holds:
            return True
        if self.nodes <= sum(hosts for room, hosts in rooms if room >= self.largest):
            return True
        return all(test.holds for test in self._in_a_likely_order(rooms))

    def severity(self, rooms: Sequence[tuple[int, int]]) -> Number:
        """The room that the nodes need, with what is stranded, divided by the room that there is."""
        if not rooms:
            return NEVER
        return min(self._in_any_order(rooms).severity, max(test.severity for test in self._in_a_likely_order(rooms)))

    def _in_any_order(self, rooms: Sequence[tuple[int, int]]) -> _Test:
        """Return the test that holds in whatever order the nodes come.

        No node is refused until every host has less than its size free. Where sizes have a common factor, that bound is
        tight, and for like nodes it is exact.
        """
        whole = [(room // self.grain * self.grain, hosts) for room, hosts in rooms]
        return self._with_stranded(self.largest - self.grain, whole)

    def _with_stranded(self, stranded: int, rooms: Sequence[tuple[int, int]]) -> _Test:
        lost = sum(hosts * min(room, stranded) for room, hosts in rooms) - stranded
        return _Test(self.total + lost, sum(hosts * room for room, hosts in rooms))

    def _in_a_likely_order(self, rooms: Sequence[tuple[int, int]]) -> Iterator[_Test]:
        """Large nodes may strand more than the allowance. One of over half a host needs a host that is nearly empty."""
        yield self._with_stranded(self.stranded, rooms)
        nodes = requested = 0
        for size, more in self.large:
            nodes, requested = nodes + more, requested + more * size
            yield _Test(nodes, sum(hosts * (room // size) for room, hosts in rooms))
        most, in_all = max(room for room, _ in rooms), sum(hosts * room for room, hosts in rooms)
        if 2 * self.largest > most:
            yield _Test((self.total - requested) * most, (most - self.largest) * in_all)


class Packing:
    """The nodes that are to be placed. It keeps only their sizes, so a million like nodes cost no more than one."""

    def __init__(self, groups: Iterable[NodeGroup]) -> None:
        self.shapes: Counter[tuple[int, int]] = Counter()
        for group in groups:
            if group.nodes:
                self.shapes[math.ceil(1000 * group.vcpu), math.ceil(group.memory)] += group.nodes
        by_cpu: Counter[int] = Counter()
        by_memory: Counter[int] = Counter()
        for (cpu, memory), nodes in self.shapes.items():
            by_cpu[cpu] += nodes
            by_memory[memory] += nodes
        self.cpu, self.memory, self.nodes = _Sizes(by_cpu), _Sizes(by_memory), self.shapes.total()

    def severity(self, rooms: Rooms, scarce: Scarce) -> Number:
        """What the nodes need of something that these hosts are short of, divided by what the hosts have."""
        rooms = [(room, hosts) for room, hosts in rooms if hosts]
        if scarce == "pods":
            return _Test(self.nodes, sum(hosts * (room.pods or 0) for room, hosts in rooms)).severity
        if scarce == "cpu":
            return max(1, self.cpu.severity([(math.floor(1000 * room.vcpu), hosts) for room, hosts in rooms]))
        return max(1, self.memory.severity([(math.floor(room.memory), hosts) for room, hosts in rooms]))

    def short_of(self, rooms: Rooms) -> list[Scarce]:
        """What these hosts have too little of."""
        whole = [
            (
                math.floor(1000 * room.vcpu),
                math.floor(room.memory),
                self.nodes if room.pods is None else room.pods,
                hosts,
            )
            for room, hosts in rooms
            if hosts
        ]
        fits: dict[Scarce, bool] = {
            "cpu": self.cpu.fit([(cpu, hosts) for cpu, _, _, hosts in whole]),
            "memory": self.memory.fit([(memory, hosts) for _, memory, _, hosts in whole]),
            "pods": self.nodes <= sum(pods * hosts for _, _, pods, hosts in whole),
        }
        if all(fits.values()) and len(whole) > 1:  # each kind of host may run out of something else
            for (cpu, memory), nodes in self.shapes.items():
                takes = (hosts * min(_times(c, cpu, p), _times(m, memory, p)) for c, m, p, hosts in whole)
                fits["cpu"] &= nodes <= sum(takes)
        return [scarce for scarce, fit in fits.items() if not fit]


def _times(room: int, size: int, most: int) -> int:
    return min(room // size, most) if size else most
