"""Pools of hosts, the platforms that run them, and the nodes that take room on them."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from sizer.errors import Diagnostic, Place, Problem
from sizer.formula.parser import Formula, dependencies
from sizer.formula.scope import Fact, Facts, Scope
from sizer.limits import MIB
from sizer.model.failure import Hosts, Placement
from sizer.model.figures import Source
from sizer.model.fleet import Fleet, License, Machine, Machines, Resources, RunsAs, weight
from sizer.model.management import ManagementDisks
from sizer.model.policy import Policy
from sizer.model.proposal import ResourceReference, Rollout
from sizer.quantity.units import MILLICORE, Number, exact

# Resources beside CPU and memory, such as ephemeral storage and GPUs, by Kubernetes' names and in their order.
OtherResources = tuple[tuple[str, Number], ...]
ATTACHED_VOLUMES = "attachable-volumes"


class Room(NamedTuple):
    """What one host has for nodes. It has no known limit on `pods` that are None, or on a resource not in `other`."""

    vcpu: Number
    memory: Number
    pods: int | None
    other: OtherResources = ()

    @property
    def size(self) -> Resources:
        return Resources(self.vcpu, self.memory)

    def less(self, taken: Resources, pods: int = 0, other: OtherResources = ()) -> "Room":
        return Room(
            vcpu=exact(max(0, self.vcpu - taken.vcpu)),
            memory=max(0, self.memory - taken.memory),
            pods=None if self.pods is None else max(0, self.pods - pods),
            other=tuple((name, max(0, amount - dict(other).get(name, 0))) for name, amount in self.other),
        )


class Reservation(NamedTuple):
    """What a platform keeps back on each host for one purpose. With no `source`, it is assumed."""

    name: str
    vcpu: Formula | None
    memory: Formula | None
    source: Source | None


class Platform(NamedTuple):
    """What runs a pool's hosts, such as a managed Kubernetes or a hypervisor.

    `machines` names its own catalogue. Where it `has_system_pods`, every host runs some in a namespace of theirs.
    """

    name: str
    title: str
    runs_pods: bool
    machines: str | None
    pool_labels: Sequence[str]
    has_system_pods: bool
    max_pods: Formula | None
    reserved: Sequence[Reservation]
    least_licensed_cores: int = 0  # that a licence counts for each socket

    @property
    def runs_as(self) -> RunsAs:
        return "pod" if self.runs_pods else "VM"

    @property
    def derives_max_pods(self) -> bool:
        """Whether the most pods on a host depend on its machine."""
        return any(isinstance(definition, Fact) for definition in dependencies([self.max_pods]))

    def kept_back(self, machine: Machine, max_pods: int | None) -> tuple[list[Resources], int | None]:
        """The vCPU and memory of each reservation, and the most nodes that the machine runs."""
        facts: Facts = {
            "host.vcpu": machine.vcpu,
            "host.memory": machine.memory,
            "host.listed_pods": machine.max_pods or 0,
            "host.is_arm": "arm64" in machine.architectures,
            "host.is_burstable": machine.is_burstable,
        }
        if max_pods is None and self.max_pods:
            max_pods = math.floor(self.max_pods.number(Scope({}, {**facts, "host.max_pods": 0})))
        scope = Scope({}, {**facts, "host.max_pods": max_pods or 0})

        def amount(formula: Formula | None) -> Number:
            return formula.number(scope) if formula else 0

        return [
            Resources(amount(reservation.vcpu), amount(reservation.memory)) for reservation in self.reserved
        ], max_pods


class HostGroup(NamedTuple):
    """Like hosts. `usable` is what each has left after all that is reserved, and before its DaemonSets."""

    machine: Machine
    usable: Room
    hosts: int


class HostKey(NamedTuple):
    """Names the hosts of one zone that are `like` a Node to every pod. With no `like`, they are hosts yet to come."""

    zone: str | None
    like: str | None = None


HostSet = frozenset[HostKey]


class HostClass(NamedTuple):
    """Hosts that are alike in their room, their zone and the pods that may use them."""

    key: HostKey
    usable: Room
    hosts: int


class HostFleet(NamedTuple):
    """A pool's hosts. A plan has one group, and today's Nodes may have several, the largest first.

    `layout` has the same hosts by class, where their zones and their labels are known.
    """

    groups: Sequence[HostGroup]
    zones: Placement
    layout: Sequence[HostClass] = ()

    @property
    def classes(self) -> Sequence[HostClass]:
        """Its layout, or else its groups as hosts of no known zone."""
        return self.layout or [HostClass(HostKey(None), group.usable, group.hosts) for group in self.groups]

    @property
    def machine(self) -> Machine:
        return self.groups[0].machine

    @property
    def hosts(self) -> Hosts:
        return Hosts(sum(group.hosts for group in self.groups), self.zones)

    @property
    def usable(self) -> Resources:
        """The vCPU and memory of them all."""
        vcpu = sum(group.hosts * group.usable.vcpu for group in self.groups)
        memory = sum(group.hosts * group.usable.memory for group in self.groups)
        return Resources(vcpu, memory)

    def with_more(self, added: int, new_hosts: Sequence[HostKey], zones: int) -> "HostFleet":
        """Return the fleet with more of its usual hosts. They fill the zones of the `new_hosts`, the smallest first."""
        if not added:
            return self
        usual, *others = self.groups
        groups = [usual._replace(hosts=usual.hosts + added), *others]
        layout = list(self.layout)
        waiting = self._by_size(new_hosts)
        while waiting:  # each zone in turn gets what brings it up to the mean of those that are left
            level = (added + sum(has for has, _ in waiting)) // len(waiting)
            has, key = waiting.pop(0)
            more = min(added, max(0, level - has))
            layout.append(HostClass(key, usual.usable, more))
            added -= more
        return HostFleet(groups, Placement(max(zones, self.zones.zones)), layout if new_hosts else ())

    def _by_size(self, keys: Sequence[HostKey]) -> list[tuple[int, HostKey]]:
        """Return these keys with the hosts in their zones, the largest zone first."""
        counts = [(sum(own.hosts for own in self.layout if own.key.zone == key.zone), key) for key in keys]
        return sorted(counts, key=lambda pair: pair[0], reverse=True)

    @property
    def weight(self) -> Number:
        return sum(group.hosts * weight(group.machine.vcpu, group.machine.memory) for group in self.groups)

    @property
    def price(self) -> Number | None:
        if any(group.machine.price is None for group in self.groups):
            return None
        return sum(group.hosts * (group.machine.price or 0) for group in self.groups)


class ProposedPool(NamedTuple):
    """Today's pool, as a workload gives it: its `hosts`, the `labels` of its Nodes, or a Terraform `resource`."""

    place: Place
    hosts: int | None = None
    machine: Machine | None = None
    zones: Placement | None = None
    labels: Mapping[str, str] | None = None
    resource: ResourceReference | None = None


class Owned(NamedTuple):
    """The hosts in each site that are paid for already. They must be replaced in the month `until`, if there is one."""

    hosts: int
    until: int | None


class Pool(NamedTuple):
    """A pool of hosts, as a workload describes it.

    It has `machines` to choose from, or one `size`, which is a machine with no name, or else keeps today's.
    """

    name: str
    place: Place
    platform: Platform
    policy: Policy
    machines: Machines | None
    size: Machine | None
    reserved: Resources  # beside the platform's
    spare_hosts: int
    overcommit: Number
    max_pods: int | None
    pinned_hosts: int | None
    pinned_machine: Machine | None
    license: License
    accept: tuple[str, ...]
    movable: tuple[str, ...]  # patterns of namespace/kind/name, in lower case
    proposed: ProposedPool | None
    site_count: int = 1  # each site has such a pool
    owned: Owned | None = None

    def licensed_cores(self, groups: Iterable[HostGroup]) -> Number:
        """Return the cores that a licence counts on these hosts."""
        least = self.platform.least_licensed_cores
        return sum(group.hosts * max(group.machine.vcpu, least * group.machine.sockets) for group in groups)

    def usable(self, machine: Machine) -> Room:
        """Return what a host of this machine has for nodes, rounded down to a millicore and a MiB."""
        kept, pods = self.platform.kept_back(machine, self.max_pods)
        room = Room(machine.vcpu, machine.memory, pods)
        for taken in (self.reserved, *kept):
            room = room.less(taken)
        return Room(exact(room.vcpu // MILLICORE * MILLICORE), room.memory // MIB * MIB, pods)


class MinDomains(NamedTuple):
    """A hard spread by host. On fewer hosts than its `domains`, each takes only `max_skew` pods."""

    domains: int
    max_skew: int


class Constraints(NamedTuple):
    """What some like nodes ask of their hosts, beside CPU and memory.

    Each of `apart` names something that no two nodes on one host may share: a port, or a workload. Nodes that
    `may_wait` needn't run elsewhere while their host is out. `rollout` is how those that need a host each are replaced.
    """

    other: OtherResources = ()
    may_use: HostSet | None = None  # None stands for every host
    apart: tuple[str, ...] = ()
    min_domains: MinDomains | None = None
    is_spread_over_zones: bool = False
    may_wait: bool = False
    rollout: Rollout | None = None


class NodeGroup(NamedTuple):
    """Like nodes that take room on a pool. `vcpu` and `memory` are for each, with any sidecars.

    `load` is the vCPU that they all use at their peak. A DaemonSet has one `on_each_host`, whatever `nodes` says.
    `service` is None for a workload that no service covers. One that `survives_zone` needs no lost node back.
    """

    name: str
    nodes: int
    vcpu: Number
    memory: Number
    load: Number = 0
    constraints: Constraints = Constraints()
    on_each_host: bool = False
    service: str | None = None
    survives_zone: bool = False

    @property
    def size(self) -> Resources:
        return Resources(self.vcpu, self.memory)


class Overhead(NamedTuple):
    """What a role's nodes ask of a pool, beside their own size.

    A pod requests so much `beside` its main container, and the `least` in all. `of_pods` has the constraints of each
    Pod that runs today, in order, and any further node has the `constraints`.
    """

    beside: Resources = Resources()
    least: Resources = Resources()
    constraints: Constraints = Constraints()
    of_pods: Sequence[Constraints] = ()
    on_each_host: bool = False

    def hosts_in(self, fleet: HostFleet) -> Hosts | None:
        """Return the hosts that the role's nodes are spread over, or None if that is the whole pool.

        Where no new host could join them, they count as two at least, since no plan could mend a lone one.
        """
        allowed = self.constraints.may_use
        if allowed is None or not fleet.layout:
            return None
        number = sum(hosts.hosts for hosts in fleet.layout if hosts.key in allowed)
        can_grow = any(key.like is None for key in allowed)
        return Hosts(number if can_grow else max(2, number), Placement(fleet.zones.zones))

    def node_groups(self, name: str, fleet: Fleet) -> list[NodeGroup]:
        """Return the room that a fleet takes, with a group for each set of constraints."""
        vcpu = max(fleet.vcpu + self.beside.vcpu, self.least.vcpu)
        memory = max(fleet.memory + self.beside.memory, self.least.memory)
        counts = Counter(self.of_pods[: fleet.nodes])
        if not counts or fleet.nodes > len(self.of_pods):
            counts[self.constraints] += fleet.nodes - counts.total()
        return [
            NodeGroup(name, nodes, vcpu, memory, constraints=constraints, on_each_host=self.on_each_host)
            for constraints, nodes in counts.items()
        ]


class Blocker(NamedTuple):
    """A `cause` for which sizer can't tell that a workload would run on fewer or other hosts.

    One that `is_judged` on today's hosts leaves nothing for a check to doubt.
    """

    cause: str
    workload: str
    advice: str = "list what can move under the pool's `movable`"
    is_judged: bool = False


class AllowedHosts(NamedTuple):
    """What a pool's pods allow a plan to do. Under `blockers`, it keeps its machine and all its hosts.

    `new_hosts` has a key for each zone that a plan may add hosts in, and `other` is what a host of another machine has.
    """

    blockers: Sequence[Blocker] = ()
    keeps_machine: Sequence[Blocker] = ()
    architectures: tuple[str, ...] | None = None  # those that its selectors allow, if not all
    unschedulable: Sequence[str] = ()  # in words
    are_pods_unseen: bool = False  # the files have its node group, but nothing that runs on it
    new_hosts: Sequence[HostKey] = ()
    other: OtherResources = ()


class DeployedPool(NamedTuple):
    """What the files show of a pool. `others` are the workloads on it that no service covers.

    It has no `hosts` where none are proposed, or where a `fault` keeps them from being read. Those are what is
    judged, and a group in Terraform may have more `running`. The `pool` has what carries over from them.
    """

    pool: Pool
    hosts: HostFleet | None
    running: HostFleet | None
    place: Place
    others: Sequence[NodeGroup]
    allowed: AllowedHosts
    warnings: Sequence[Diagnostic]
    notes: Sequence[Diagnostic]
    fault: Problem | None
    management_disks: Sequence[ManagementDisks] = ()
