"""A pool's hosts today, from a workload's own words, a cluster's Nodes, a Terraform plan or sizer's own output."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from sizer.codes import AS_DEPLOYED, CAPACITY_AT_RISK, PARTIAL_CLUSTER, PROPOSAL_UNREAD
from sizer.deployed.kubernetes.cluster import Cluster
from sizer.deployed.kubernetes.objects import OS_LABEL, Host
from sizer.deployed.kubernetes.running import RunningPod
from sizer.deployed.mappings.attributes import UnknownValue
from sizer.deployed.mappings.counting import desired_count
from sizer.deployed.mappings.group import Group
from sizer.deployed.mappings.sizing import SizeReader
from sizer.deployed.mappings.zones import Zones, place_fleet
from sizer.deployed.resources import ResourceSource, cluster_in
from sizer.deployed.sizes import SizesFile
from sizer.deployed.source import Source
from sizer.errors import BadValue, Diagnostics, Place, Problem, bad_input
from sizer.model.failure import Placement
from sizer.model.fleet import Machine, smallest, weight
from sizer.model.pool import HostFleet, HostGroup, Pool, ProposedPool, Room
from sizer.model.proposal import ResourceReference
from sizer.model.workload import Workload
from sizer.quantity import display, parse
from sizer.quantity.units import GIB, Number
from sizer.reading.catalogues import Catalogues, UnknownMachine
from sizer.reading.nodes import Node
from sizer.reading.validation import Problems

_SYSTEM_NAMESPACE = "kube-system"
_LEAST_MEMORY_SHOWN = 0.9  # of a machine's, since a Node's kernel keeps some


class TodaysHosts(NamedTuple):
    """A pool's hosts. A `fault` keeps them from being read.

    Where a cluster lists them, `nodes` are all its Nodes, and `kinds` has those that take pods for each of its groups.
    A group in Terraform may run so many hosts `above_minimum`. `max_pods` is the limit on its usual host.
    """

    place: Place
    fleet: HostFleet | None = None
    nodes: Sequence[Host] = ()
    kinds: Sequence[Sequence[Host]] = ()
    above_minimum: int = 0
    max_pods: int | None = None
    fault: Problem | None = None


class HostsReader:
    """Reads one pool's hosts. It adds its warnings and notes to `diagnostics`."""

    def __init__(
        self, pool: Pool, workload: Workload, sources: Sequence[Source], diagnostics: Diagnostics, site: str | None
    ) -> None:
        self.site = site
        self.pool, self.pools, self.sources, self.diagnostics = pool, workload.pools.values(), sources, diagnostics
        self.catalogues = Catalogues(workload.library)

    def read(self) -> TodaysHosts:
        if not (proposed := self._proposed()):
            return TodaysHosts(self.pool.place)
        try:
            if proposed.resource:
                return self._of_resource(proposed.resource, proposed.place)
            if proposed.labels is not None:
                return self._of_nodes(proposed.labels, proposed.place)
            return TodaysHosts(proposed.place, self._as_stated(proposed))
        except (BadValue, UnknownValue) as error:
            fault = error if isinstance(error, BadValue) else BadValue(error.reason)
            self.diagnostics.note(PROPOSAL_UNREAD, str(fault))
            problem = Problem(proposed.place, f"the pool {self.pool.name}: {fault.cause}", fault.advice)
            return TodaysHosts(proposed.place, fault=problem)

    def _proposed(self) -> ProposedPool | None:
        """sizer's own JSON or Terraform variables take the place of the workload's words."""
        for source in self.sources:
            if isinstance(source, SizesFile) and source.pools.at(self.pool.name).value:
                return self._in_output(source.pools.at(self.pool.name))
        proposed = self.pool.proposed
        return (
            proposed._replace(resource=proposed.resource.at_site(self.site))
            if proposed and proposed.resource
            else proposed
        )

    def _in_output(self, node: Node) -> ProposedPool:
        problems = Problems()
        hosts = problems.read(parse.count, node.at("hosts"), "hosts")
        # A plan may keep the machine that today's Nodes name, though no list has it.
        has_size = bool(node.at("vcpu").value)
        of_machine = Problems() if has_size else problems
        machine = self.catalogues.read_machine(node, self.pool.machines, of_machine, vcpu=None, memory=None)
        if not machine and has_size:
            vcpu = problems.read(parse.vcpu, node.at("vcpu"), "vcpu")
            memory = problems.read(parse.mebibytes, node.at("memory_mib"), "memory_mib")
            machine = self._unnamed(Machine("", vcpu or 0, memory or 0))
        problems.raise_any()
        return ProposedPool(node.key_place, hosts, machine)

    def _unnamed(self, machine: Machine) -> Machine:
        """Return the pool's own `size`, which has a price, if that is this machine's size."""
        size = self.pool.size
        return size if size and (size.vcpu, size.memory) == (machine.vcpu, machine.memory) else machine

    def _as_stated(self, stated: ProposedPool) -> HostFleet:
        pool = self.pool
        only_allowed = pool.machines.allowed[0] if pool.machines and len(pool.machines.allowed) == 1 else None
        if not (machine := stated.machine or pool.size or pool.pinned_machine or only_allowed):
            raise BadValue("it doesn't say which machine today's hosts are", "add `machine`")
        group = HostGroup(machine, pool.usable(machine), stated.hosts or 0)
        return HostFleet([group], stated.zones or Placement(pool.policy.zones))

    def _of_nodes(self, labels: Mapping[str, str], place: Place) -> TodaysHosts:
        cluster = cluster_in(self.sources)
        if not (cluster and cluster.running.hosts):
            advice = "pass --against with `kubectl get nodes,pods -A -o yaml`"
            raise BadValue("it is proposed as Nodes, and the files have none", advice)
        every = cluster.running.hosts.values()
        if not (nodes := [node for node in every if labels.items() <= node.labels.items()]):
            key = next(iter(labels))
            values = sorted({node.labels[key] for node in every if key in node.labels})
            advice = f"{key} is one of: {', '.join(values[:20])}" if values else f"none has the label {key}"
            raise bad_input(place, f"the labels of the pool {self.pool.name} match no Node", advice)
        if not (nodes := [node for node in nodes if self._has(node)]):
            cause = f"every Node that has the labels of the pool {self.pool.name} is in another pool"
            raise bad_input(place, cause, "give it labels of its own")
        self._warn_of_missing_pods(nodes, cluster.running.pods)
        self._describe_nodes(nodes, cluster)
        kinds = _by_machine([node for node in nodes if node.takes_pods] or nodes)
        fleet, ready = self._fleet_of(kinds), kinds if kinds[0][0].takes_pods else ()
        return TodaysHosts(place, fleet, nodes, ready, max_pods=fleet.groups[0].usable.pods)

    def _has(self, node: Host) -> bool:
        """Whether a Node is this pool's. One that several pools match is in the first of those with the most labels."""
        labels = {pool.name: pool.proposed.labels for pool in self.pools if pool.proposed}
        matching = {
            name: len(own) for name, own in labels.items() if own is not None and own.items() <= node.labels.items()
        }
        return max(matching, key=matching.__getitem__) == self.pool.name

    def _warn_of_missing_pods(self, nodes: Sequence[Host], pods: Sequence[RunningPod]) -> None:
        names = {node.name for node in nodes}
        namespaces = {pod.owner.namespace for pod in pods}
        advice = "pass `kubectl get pods -A -o yaml` too"
        if not any(pod.host in names for pod in pods):
            message = f"the files have its Nodes but none of their Pods, which may need the room; {advice}"
            self.diagnostics.warn(PARTIAL_CLUSTER, message)
        elif len(namespaces) == 1 and namespaces.isdisjoint((None, _SYSTEM_NAMESPACE)):
            [namespace] = namespaces
            message = f"the files have the Pods of {namespace} alone, and other namespaces may need the room; {advice}"
            if self.pool.platform.has_system_pods:
                self.diagnostics.warn(PARTIAL_CLUSTER, message)
            else:
                self.diagnostics.note(AS_DEPLOYED, message)

    def _describe_nodes(self, nodes: Sequence[Host], cluster: Cluster) -> None:
        if idle := [node.name for node in nodes if not node.takes_pods and not node.is_closed]:
            message = f"these hosts are cordoned or not ready, and don't count: {display.listed(idle, 3)}"
            self.diagnostics.note(AS_DEPLOYED, message)
        if any(_lacks_list_price(self.pool, node) for node in nodes):
            self.diagnostics.note(AS_DEPLOYED, "Windows Nodes have no list price; give the pool `prices` of its own")
        if spot := [node.name for node in nodes if node.takes_pods and cluster.addons.is_spot(node.labels)]:
            message = f"these are spot hosts, which can be taken away at any time: {display.listed(spot, 3)}"
            self.diagnostics.warn(CAPACITY_AT_RISK, message)

    def _fleet_of(self, kinds: Sequence[Sequence[Host]]) -> HostFleet:
        """Nodes of one type may differ by a few pages of memory, and count as the least of them."""
        groups = []
        for same in kinds:
            least = Room(
                vcpu=min(node.allocatable.vcpu for node in same),
                memory=min(node.allocatable.memory for node in same),
                pods=min(node.max_pods for node in same),
            )
            ready = sum(node.takes_pods for node in same)
            groups.append(HostGroup(self._machine_of(same[0]), least.less(self.pool.reserved), ready))
        zones = Counter(node.zone for same in kinds for node in same if node.zone and node.takes_pods)
        placement = Placement.of(dict(sorted(zones.items()))) if zones else Placement(self.pool.policy.zones)
        return HostFleet(groups, placement)

    def _machine_of(self, node: Host) -> Machine:
        size, (vcpu, memory) = self.pool.size, node.capacity
        if size and size.vcpu == vcpu and _LEAST_MEMORY_SHOWN * size.memory <= memory <= size.memory:
            return size
        with suppress(UnknownMachine):
            if node.machine:
                machine = self.catalogues.find(node.machine, self.pool.machines)
                return machine._replace(price=None) if _lacks_list_price(self.pool, node) else machine
        architectures = (node.architecture,) if node.architecture else ()
        return Machine(node.machine or "", vcpu, memory, architectures=architectures)

    def _of_resource(self, reference: ResourceReference, place: Place) -> TodaysHosts:
        source, stated_zones = self._plan_with(reference), reference.stated.zones
        self.diagnostics.add(source.warnings)
        hosts: Counter[tuple[Machine, int | None]] = Counter()
        placed: list[tuple[int, Zones | None]] = []
        above_minimum = 0
        for group in source.groups(reference, self.diagnostics):
            zones = len(group.zones.zones) if group.zones else stated_zones and stated_zones.zones
            count = self._count_of(group, reference, zones, may_be_stated=not placed)
            hosts[self._smallest_machine(group, reference), group.max_pods() or self.pool.max_pods] += count
            placed.append((count, group.zones))
            above_minimum += max(0, desired_count(group.instance, zones) - count)
        shown = place_fleet(placed, stated_zones.zones if stated_zones else self.pool.policy.zones).placement
        groups = [
            HostGroup(machine, self.pool._replace(max_pods=max_pods).usable(machine), count)
            for (machine, max_pods), count in hosts.most_common()
        ]
        fleet = HostFleet(groups, shown or stated_zones or Placement(self.pool.policy.zones))
        [((_, max_pods), _)] = hosts.most_common(1)
        return TodaysHosts(place, fleet, above_minimum=above_minimum, max_pods=max_pods)

    def _plan_with(self, reference: ResourceReference) -> ResourceSource:
        plans = [
            source for source in self.sources if isinstance(source, ResourceSource) and source.key == reference.key
        ]
        for plan in plans:
            if plan.matching(reference):
                return plan
        raise plans[0].why_absent(reference.addresses[0]) if plans else reference.not_given()

    def _count_of(self, group: Group, reference: ResourceReference, zones: int | None, *, may_be_stated: bool) -> int:
        stated = reference.stated
        at_ceiling = reference.at_ceiling and not group.scaling.stalled
        is_mapped = group.instance.inventory.kind_of(group.instance.resource) or reference.attributes
        count = group.count(zones, self.pool.policy.zones, self.diagnostics, at_ceiling=at_ceiling).nodes
        if is_mapped and not isinstance(count, UnknownValue):
            return count
        if stated.nodes is None or not may_be_stated:
            raise BadValue(f"{group.address}: its count isn't shown", "state `hosts` beside the address")
        return stated.nodes

    def _smallest_machine(self, group: Group, reference: ResourceReference) -> Machine:
        """A group that may run several kinds of host counts as the smallest."""
        sizes = SizeReader(group, reference.stated, needs_memory=True, may_be_zero=False)
        node = smallest(sizes.nodes(partial(self.catalogues.find, machines=self.pool.machines), needs_disk=False))
        if node.machine:
            return node.machine._replace(vcpu=node.vcpu)
        return self._unnamed(Machine("", node.vcpu, node.memory))


def _by_machine(nodes: Sequence[Host]) -> list[list[Host]]:
    """Group Nodes by their machine. The usual one comes first, which is the most common of those with fewest taints."""
    alike: dict[object, list[Host]] = {}
    for node in nodes:
        alike.setdefault(
            (node.machine, node.labels.get(OS_LABEL), node.capacity.vcpu, round(node.capacity.memory / GIB)), []
        ).append(node)

    def rank(same: list[Host]) -> tuple[int, int, Number]:
        return min(len(node.taints) for node in same), -len(same), weight(*same[0].capacity)

    return sorted(alike.values(), key=rank)


def _lacks_list_price(pool: Pool, node: Host) -> bool:
    """List prices are for Linux, and leave out Windows' licence."""
    return bool(pool.machines and pool.machines.price_list) and node.labels.get(OS_LABEL) == "windows"


def as_todays_hosts_show(pool: Pool, today: TodaysHosts) -> Pool:
    """Return the pool with what carries over from today's hosts to another machine."""
    if pool.max_pods is None and not pool.platform.derives_max_pods:
        pool = pool._replace(max_pods=today.max_pods)
    if pool.machines and today.kinds and _lacks_list_price(pool, today.kinds[0][0]):
        unpriced = tuple(machine._replace(price=None) for machine in pool.machines.allowed)
        pinned = pool.pinned_machine and pool.pinned_machine._replace(price=None)
        pool = pool._replace(machines=pool.machines._replace(allowed=unpriced), pinned_machine=pinned)
    return pool
