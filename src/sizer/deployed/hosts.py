"""Today's pools, from a workload's own words, a cluster's Nodes or a Terraform plan. A fault is a BadValue."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from sizer.codes import AS_DEPLOYED, CAPACITY_AT_RISK
from sizer.deployed.kubernetes.addons import Addons
from sizer.deployed.kubernetes.objects import Host
from sizer.deployed.mappings.attributes import UnknownValue
from sizer.deployed.mappings.sizing import SizeReader, smallest
from sizer.deployed.mappings.zones import place_fleet
from sizer.deployed.resources import ResourceReader
from sizer.errors import BadValue, Diagnostics
from sizer.model.failure import Placement
from sizer.model.fleet import Machine, weight
from sizer.model.pool import HostFleet, HostGroup, Pool, ProposedPool, Room
from sizer.model.proposal import ResourceReference
from sizer.quantity import display, parse
from sizer.quantity.units import GIB
from sizer.reading.catalogues import Catalogues, UnknownMachine
from sizer.reading.nodes import Node
from sizer.reading.validation import Problems


def in_output(pool: Pool, node: Node, catalogues: Catalogues) -> ProposedPool | None:
    """From sizer's own JSON or Terraform variables."""
    if not node.value:
        return None
    problems = Problems()
    hosts = problems.read(parse.count, node.at("hosts"), "hosts")
    # A plan may keep the machine that today's Nodes name, though no list has it.
    has_size = bool(node.at("vcpu").value)
    machine = catalogues.read_machine(node, pool.machines, Problems() if has_size else problems, vcpu=None, memory=None)
    if not machine and has_size:
        vcpu, memory = (
            problems.read(parse.vcpu, node.at("vcpu"), "vcpu"),
            problems.read(parse.mebibytes, node.at("memory_mib"), "memory_mib"),
        )
        machine = _or_its_size(pool, Machine("", vcpu or 0, memory or 0))
    problems.raise_any()
    return ProposedPool(node.key_place, hosts, machine)


def _or_its_size(pool: Pool, machine: Machine) -> Machine:
    """The pool's own `size` has a price."""
    return pool.size if pool.size and pool.size[:3] == machine[:3] else machine


def as_stated(pool: Pool, stated: ProposedPool) -> HostFleet:
    only_allowed = pool.machines.allowed[0] if pool.machines and len(pool.machines.allowed) == 1 else None
    if not (machine := stated.machine or pool.size or pool.pinned_machine or only_allowed):
        raise BadValue("it doesn't say which machine today's hosts are", "add `machine`")
    return HostFleet(
        [HostGroup(machine, pool.usable(machine), stated.hosts or 0)], stated.zones or Placement(pool.policy.zones)
    )


def of_nodes(
    pool: Pool, nodes: Sequence[Host], catalogues: Catalogues, addons: Addons, diagnostics: Diagnostics
) -> HostFleet:
    """Nodes of one type may differ by a few pages of memory, and count as the least of them."""
    ready = [node for node in nodes if node.takes_pods]
    if idle := [node.name for node in nodes if not node.takes_pods and not node.is_control_plane]:
        diagnostics.note(
            AS_DEPLOYED, f"these hosts are cordoned or not ready, and don't count: {display.listed(idle, 3)}"
        )
    if spot := [node.name for node in ready if addons.is_spot(node.labels)]:
        diagnostics.warn(
            CAPACITY_AT_RISK, f"these are spot hosts, which can be taken away at any time: {display.listed(spot, 3)}"
        )
    alike: dict[object, list[Host]] = {}
    for node in ready or nodes:
        alike.setdefault((node.machine, node.capacity[0], round(node.capacity[1] / GIB)), []).append(node)
    groups = []
    for same in alike.values():
        vcpu, memory = (min(amounts) for amounts in zip(*(node.allocatable for node in same), strict=True))
        usable = Room(vcpu, memory, min(node.max_pods for node in same)).less(*pool.reserved)
        groups.append(HostGroup(_machine(pool, same[0], catalogues), usable, len(same) if ready else 0))
    groups.sort(key=lambda group: (-group.hosts, weight(group.machine.vcpu, group.machine.memory)))
    zones = Counter(node.zone for node in ready if node.zone)
    return HostFleet(groups, Placement.of(dict(sorted(zones.items()))) if zones else Placement(pool.policy.zones))


def _machine(pool: Pool, node: Host, catalogues: Catalogues) -> Machine:
    vcpu, memory = node.capacity
    if pool.size and pool.size.vcpu == vcpu and 0.9 * pool.size.memory <= memory <= pool.size.memory:
        return pool.size
    with suppress(UnknownMachine):
        if node.machine:
            return catalogues.find(node.machine, pool.machines)
    return Machine(node.machine or "", vcpu, memory, architectures=tuple(filter(None, [node.architecture])))


def of_resource(
    pool: Pool, reference: ResourceReference, reader: ResourceReader, catalogues: Catalogues, diagnostics: Diagnostics
) -> HostFleet:
    """A group that may run several kinds of host counts as the smallest."""
    stated, groups, placed = reference.stated, list[HostGroup](), []
    for group in reader.groups(reference, diagnostics):
        zones = len(group.zones.zones) if group.zones else stated.zones and stated.zones.zones
        at_ceiling = reference.at_ceiling and not group.scaling.stalled
        is_known = group.instance.inventory.kind_of(group.instance.resource) or reference.attributes
        count = group.count(zones, pool.policy.zones, diagnostics, at_ceiling=at_ceiling).nodes
        if isinstance(count, UnknownValue) or not is_known:
            if stated.nodes is None or groups:
                raise BadValue(f"{group.address}: its count isn't shown", "state `hosts` beside the address")
            count = stated.nodes
        sizes = SizeReader(group, stated, needs_memory=True, may_be_zero=False)
        node = smallest(sizes.nodes(partial(catalogues.find, machines=pool.machines), needs_disk=False))
        machine = (
            node.machine._replace(vcpu=node.vcpu)
            if node.machine
            else _or_its_size(pool, Machine("", node.vcpu, node.memory))
        )
        groups.append(HostGroup(machine, pool.usable(machine), count))
        placed.append((count, group.zones))
    alike: Counter[tuple[Machine, Room]] = Counter()
    for host_group in groups:
        alike[host_group.machine, host_group.usable] += host_group.hosts
    shown = place_fleet(placed, stated.zones.zones if stated.zones else pool.policy.zones).placement
    merged = [HostGroup(machine, usable, hosts) for (machine, usable), hosts in alike.most_common()]
    return HostFleet(merged, shown or stated.zones or Placement(pool.policy.zones))
